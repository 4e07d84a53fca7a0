"""Times every page and endpoint that can be read, on a large day with many open exceptions.

Requests go through the whole Django stack in this process, against the real database, so the figures leave out
only the network and the web server.
"""

import statistics
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib import import_module
from random import Random
from typing import Any
from urllib.parse import urlencode

from benchmarks import incident
from benchmarks.harness import add_seed, loaded_home, timed
from tieout.simulation.scenario import Scenario

TARGET_MS = 100
READER = "reader"
# If every order were broken, there would be about one exception for this many fills.
FILLS_PER_EXCEPTION = 7.8


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--fills", type=int, default=1_000_000)
    parser.add_argument("--exceptions", type=int, default=50_000, help="roughly how many to leave open")
    parser.add_argument("--requests", type=int, default=40, help="for each address")
    parser.add_argument("--only", default="", help="time only the addresses that contain this")
    parser.add_argument("--incident", type=int, default=10_000, help="the size of the incident to decide; 0 for none")
    add_seed(parser)
    options = parser.parse_args()
    break_rate = min(options.exceptions * FILLS_PER_EXCEPTION / options.fills, 1)
    with loaded_home(Scenario(seed=options.seed, fills=options.fills, break_rate=break_rate)) as (home, _):
        home.set_up_django()
        prepare()
        report(options.seed, options.requests, options.only, options.incident)


def prepare() -> None:
    """Makes an account and a proposed change, and says how long the previews take: they are not held to the target."""
    from msgspec.structs import replace

    from access.domain.roles import COMMAND_LINE
    from access.operations.accounts import create_account
    from escalation.domain.policy import Policy
    from escalation.operations.changes import propose
    from recon.domain.settings import Settings, SourceSettings

    create_account(COMMAND_LINE, READER, "supervisor")
    for document in (replace(Policy(), thresholds={}), Settings(sources=(SourceSettings(price_decimals=1),))):
        with timed() as timing:
            propose(COMMAND_LINE, document, "To time its preview")
        print(f"Previewing a change of {type(document).__name__.lower()}: {timing.seconds:.1f} s.")


def report(seed: int, requests: int, only: str, incident_size: int = 0) -> None:
    from django.db import connection
    from django.test import Client

    from access.queries.people import account_named
    from escalation.queries import cases
    from recon.models import ChildFill

    import_module("tieout.wsgi")  # It prepares a web process.
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # As autovacuum would, within a minute of the load.
    client = Client(headers={"Host": "localhost"})
    client.force_login(account_named(READER))
    print(f"Seed {seed}: {ChildFill.objects.count():,} fills, {cases.still_open().count():,} open exceptions.\n")
    print("| Address | p50 ms | p95 ms | Queries |\n|---|--:|--:|--:|")
    slow, left_out = [], []
    for label, urls in addresses([samples(Random(seed + number)) for number in range(requests)]):
        if only not in label:
            continue
        first = client.get(urls[0]) if urls else None
        if first is None or first.status_code not in (200, 302) or first.streaming:
            left_out.append(label)
            continue
        times_ms, counts = zip(*(measure(client, url) for url in urls), strict=True)
        p95 = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
        queries = "-".join(map(str, sorted({min(counts), max(counts)})))
        print(f"| `{label}` | {statistics.median(times_ms):.0f} | {p95:.0f} | {queries} |", flush=True)
        slow += [label] * (p95 >= TARGET_MS)
    print(f"\nAt or over {TARGET_MS} ms at p95: {', '.join(slow) or 'none'}.")
    print(f"Not timed, as this day has nothing there to read or it is a download: {', '.join(left_out) or 'none'}.")
    if incident_size:
        incident.report(client, incident_size)


def measure(client: Any, url: str) -> tuple[float, int]:
    from django.db import connection

    asked = []

    def count(execute: Any, *arguments: Any) -> Any:
        asked.append(arguments[0])
        return execute(*arguments)

    with connection.execute_wrapper(count), timed() as timing:
        response = client.get(url)
    if response.status_code >= 400:
        sys.exit(f"{url} answered {response.status_code}.")
    return timing.seconds * 1000, len(asked)


def samples(random: Random) -> dict[str, Any]:
    """Values for the parts of addresses, by name. Each request gets other ones, so that none is warm by repetition."""
    from django.db.models import Max

    from escalation.models import Case
    from escalation.queries.changes import proposal_entries
    from journal.domain.time import from_us
    from journal.models import Batch

    missing_pairs = Case.objects.filter(kind="missing-pair").order_by("id")
    last_id = missing_pairs.aggregate(last=Max("id"))["last"]
    case = missing_pairs.filter(id__gte=random.randint(1, last_id))[0]
    return {
        "case_id": case.id,
        "fill_id": case.fill_ids[0],
        "fill": case.fill_ids[0],
        "key": case.key,
        "username": READER,
        "proposal_id": proposal_entries()[0].seq,
        "q": case.client_order_id,
        "venue": case.venue,
        "symbol": case.symbol,
        "currency": case.currency,
        "name": "ageing",
        "table": "exceptions",
        "batch_id": Batch.objects.earliest("id").id,
        "seq": case.version,
        "day": from_us(case.first_us).date().isoformat(),
    }


# The filters that people use most, by URL name. A bare name takes a sample's value.
VARIANTS = {
    "fills": ["", "day venue state=matched", "day state=exception", "day state=waiting", "state=closed"],
    "orders": ["", "day venue", "state=exception", "symbol"],
    "exceptions": ["", "queue=size", "queue=overdue", "venue class=missing-pair", "currency", "q", "sort=-value"],
    "api-exceptions": ["", "queue=size"],
    "settings-thresholds-edit": ["name=USD"],
    "settings-venue-edit": ["name=XNAS"],
    "settings-source-edit": ["side=exchange"],
    "search": ["q"],
    "clock": ["venue"],
    "originals": ["fill"],
    "api-fills": ["", "key"],
    "api-search": ["q"],
}


def addresses(sampled: list[dict[str, Any]]) -> Iterator[tuple[str, list[str]]]:
    from django.urls import get_resolver, reverse

    from workbench.kit.guard import PUBLIC

    for route, pattern in routes(get_resolver()):
        needs = getattr(getattr(pattern.callback, "cls", pattern.callback), "needs", {})
        if needs.get("GET", PUBLIC) == PUBLIC or route.startswith("/accounts/"):
            continue
        parts = pattern.pattern.converters
        if not parts.keys() <= sampled[0].keys():
            yield route, []
            continue
        for variant in VARIANTS.get(pattern.name, [""]):
            terms = [term.partition("=") for term in variant.split()]
            urls = [
                reverse(pattern.name, kwargs={part: sample[part] for part in parts})
                + "?"
                + urlencode({name: value or sample[name] for name, _, value in terms})
                for sample in sampled
            ]
            yield route + ("?" + "&".join(variant.split()) if variant else ""), urls


def routes(resolver: Any, prefix: str = "/") -> Iterator[tuple[str, Any]]:
    for entry in resolver.url_patterns:
        if hasattr(entry, "url_patterns"):
            yield from routes(entry, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern), entry


if __name__ == "__main__":
    main()
