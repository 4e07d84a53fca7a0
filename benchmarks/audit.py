"""Times a full verification beside the load that it checks, a pack, and the audit pages."""

import statistics
from argparse import ArgumentParser
from random import Random
from urllib.parse import urlencode

from benchmarks.harness import Home, add_seed, scratch_folder, scratch_home, simulated
from benchmarks.pages import measure
from tieout.simulation.scenario import Scenario


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--fills", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=40, help="for each page")
    add_seed(parser)
    options = parser.parse_args()
    print(f"Seed {options.seed}, {options.fills:,} fills.\n\n| Command | Seconds | Peak MB |\n|---|--:|--:|")
    with scratch_home() as home, scratch_folder() as folder:
        with simulated(Scenario(seed=options.seed, fills=options.fills)) as (day, _):
            runs = {"reconcile": home.reconcile(day)}
        runs["verify"] = home.tieout("verify")
        runs["pack"] = home.tieout("pack", "--output", folder / "pack.zip")
        runs["verify PACK"] = home.tieout("verify", folder / "pack.zip")
        for name, run in runs.items():
            print(f"| `tieout {name}` | {run.seconds:.1f} | {run.peak_mb:.0f} |")
        print(f"\nA full verification takes {runs['verify'].seconds / runs['reconcile'].seconds:.2f} times the load.\n")
        time_pages(home, Random(options.seed), options.requests)


def time_pages(home: Home, random: Random, requests: int) -> None:
    home.set_up_django()
    from django.db import connection
    from django.test import Client

    from access.domain.roles import COMMAND_LINE
    from access.operations.accounts import create_account

    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # As autovacuum would, within a minute of the load.
    client = Client(headers={"Host": "localhost"})
    client.force_login(create_account(COMMAND_LINE, f"officer-{random.randrange(10**9)}", "compliance")[0])
    rounds = [pages(random) for _ in range(requests + 1)]
    print("| Page | p50 ms | p95 ms |\n|---|--:|--:|")
    for name in rounds[0]:
        # The first request also compiles the page's templates.
        times_ms = [measure(client, urls[name])[0] for urls in rounds][1:]
        p95 = statistics.quantiles(times_ms, n=20, method="inclusive")[-1]
        print(f"| {name} | {statistics.median(times_ms):.0f} | {p95:.0f} |", flush=True)


def pages(random: Random) -> dict[str, str]:
    """Each request asks about another entry, order and time, so that none is warm by repetition."""
    from compliance.queries import reports
    from escalation.models import Case
    from journal import queries
    from journal.domain.time import from_us, iso

    cases = Case.objects.exclude(key=None).order_by("id")
    case = cases[random.randrange(cases.count())]
    seq, traded = random.randint(4, queries.head_seq()), from_us(case.first_us)
    return {
        "Audit": "/audit/",
        "Trail": "/trail/",
        "Trail, by venue and class": "/trail/?" + urlencode({"venue": case.venue, "class": case.kind}),
        "Trail, by order": "/trail/?" + urlencode({"order": case.client_order_id}),
        "One entry": f"/trail/{seq}/",
        "An order's story": f"/trail/order/{case.key}/",
        "As of: exceptions": f"/as-of/?seq={seq}",
        "As of: risk": f"/as-of/risk/?seq={seq}",
        "As of: fills": "/as-of/fills/?" + urlencode({"seq": seq, "venue": case.venue}),
        "As of: fills from a valid time": "/as-of/fills/?" + urlencode({"seq": seq, "valid_from": iso(traded)}),
        "Sign-off": "/sign-off/",
        "Sign-off: one day": f"/sign-off/{traded.date()}/{case.venue}/",
        **{f"Report: {report.title.lower()}": f"/reports/{name}/" for name, report in reports.REPORTS.items()},
    }


if __name__ == "__main__":
    main()
