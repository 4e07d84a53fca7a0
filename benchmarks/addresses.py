"""Every address that a person can read, with real values in it. Import it once Django is set up."""

from collections.abc import Iterator
from random import Random
from typing import Any
from urllib.parse import urlencode

from django.db.models import Max, QuerySet
from django.urls import get_resolver, reverse

from agents.queries.drafts import drafts
from compliance.queries import days
from compliance.queries.reports import REPORTS
from counterparties.domain.log_events import BreaksSent
from escalation.queries import cases, changes
from intake.models import UploadedFile
from intake.queries import quarantine
from journal.domain.time import from_us, iso
from journal.models import Entry
from journal.queries import head_seq
from rebates.models import Deal, Statement
from recon.models import ChildFill, Position
from workbench.kit.guard import PUBLIC

READER = "supervisor"
# Only an agent that holds the lease may read these. `benchmarks.agents` times the making of case files.
_NOT_FOR_PEOPLE = ("api-lease", "api-lease-look-up")

_SEARCHES = ["q=$order", "q=$exec_id", "q=$symbol", "q=$prefix", "q=$nothing"]
_FILLS = ["", "day venue state=matched", "day state=exception", "day state=waiting", "state=closed", "day=2001-01-01"]
_ORDERS = ["", "day venue", "state=exception", "state=waiting", "symbol", "symbol=$nothing"]
_QUEUES = ["", "queue=size", "queue=overdue", "queue=mine", "venue class=missing-pair", "currency", "sort=-value"]
_TRAILS = ["", "venue class=missing-pair", "order", "by=operator", "action=exception.raised"]
_AS_OF = ["seq", "seq=$head", "seq venue"]
# What people most often ask of each address, by URL name. `$name` is a sample's value, and `name` is `name=$name`.
VARIANTS = {
    "fills": _FILLS,
    "api-fills": [*_FILLS, "key"],
    "orders": _ORDERS,
    "api-orders": _ORDERS,
    "exceptions": [*_QUEUES, *_SEARCHES, "cause=price", "suggested=match", "status=resolved", "counterparty=$venue"],
    "api-exceptions": [*_QUEUES, "class=over-fill sort=-id limit=3"],
    "exceptions-news": ["version=$head"],
    "search": _SEARCHES,
    "api-search": _SEARCHES,
    "trail": _TRAILS,
    "api-trail": _TRAILS,
    "as-of": _AS_OF,
    "as-of-risk": _AS_OF,
    "as-of-fills": [*_AS_OF, "seq valid_from"],
    "api-as-of": ["table=exceptions seq", "table=risk seq", "table=fills seq venue valid_from valid_to"],
    "report": [f"name={name}" for name in REPORTS],
    "api-report": [f"name={name}" for name in REPORTS],
    "sign-off": ["", "venue=$signed_venue day=$signed_day"],
    "api-sign-off": ["", "venue=$signed_venue day=$signed_day"],
    "rule-for-list": ["venue class=missing-pair"],
    "settings-thresholds-edit": ["name=USD"],
    "settings-venue-edit": ["name=$venue"],
    "settings-source-edit": ["side=exchange"],
    "settings-instrument-edit": ["symbol=ES"],
    "clock": ["venue"],
    "originals": ["fill=$fill_id"],
    "rebate-partner": ["name=$partner"],
    "rebate-payouts": ["period"],
    "api-rebate-payouts": ["period"],
    "rebate-deal": ["id=$deal_id"],
    "api-rebate-deals": ["deal_id"],
}


def addresses(random: Random, requests: int) -> Iterator[tuple[str, list[str]]]:
    """A label, and an address for each request. They ask about different things, so none is warm by repetition."""
    fixed = _fixed_values()
    samples = [fixed | _sample(random) for _ in range(requests)]
    for route, pattern in _routes(get_resolver()):
        needs = getattr(getattr(pattern.callback, "cls", pattern.callback), "needs", {})
        if needs.get("GET", PUBLIC) == PUBLIC or route.startswith("/accounts/") or pattern.name in _NOT_FOR_PEOPLE:
            continue
        for variant in VARIANTS.get(pattern.name, [""]):
            label = route + ("?" + "&".join(variant.split()) if variant else "")
            yield label, [_address(pattern, variant, sample) for sample in samples]


def _address(pattern: Any, variant: str, sample: dict[str, Any]) -> str:
    terms = {name: value or f"${name}" for name, _, value in (term.partition("=") for term in variant.split())}
    query = {name: sample[value[1:]] if value[0] == "$" else value for name, value in terms.items()}
    parts = {part: query.pop(part) if part in query else sample[part] for part in pattern.pattern.converters}
    return f"{reverse(pattern.name, kwargs=parts)}?{urlencode(query)}"


def _fixed_values() -> dict[str, Any]:
    statement, uploaded = Statement.objects.earliest("id"), UploadedFile.objects.earliest("id")
    signed = max(days.recent()[0], key=lambda day: len(day.carried))
    return {
        "deal_id": Deal.objects.earliest("id").deal_id,
        "draft_id": drafts()[0].habit.id,
        "file_id": uploaded.id,
        "file_seq": Entry.objects.filter(kind=BreaksSent.KIND).earliest("seq").seq,
        "head": head_seq(),
        "partner": statement.partner,
        "period": statement.period,
        "position_id": Position.objects.earliest("id").id,
        "proposal_id": changes.proposal_entries(pending=True)[0].seq,
        "row_id": quarantine.still_quarantined().earliest("id").id,
        "signed_day": signed.day.isoformat(),
        "signed_venue": signed.venue,
        "statement_id": statement.id,
        "upload_id": uploaded.upload_id,
        "username": "operator",
    }


def _sample(random: Random) -> dict[str, Any]:
    case = _any_of(cases.still_open().filter(kind="missing-pair", key__isnull=False, statement=None), random)
    fill = ChildFill.objects.get(id=case.fill_ids[0])
    return {
        "batch_id": fill.batch_id,
        "case_id": case.id,
        "currency": case.currency,
        "day": from_us(case.first_us).date().isoformat(),
        "exec_id": fill.exec_id,
        "fill_id": fill.id,
        "key": case.key,
        "nothing": f"NONE{random.randrange(10**6)}",
        "order": case.client_order_id,
        "prefix": case.client_order_id[:-2],
        "seq": case.version,
        "symbol": case.symbol,
        "valid_from": iso(from_us(case.first_us)),
        "valid_to": iso(from_us(case.first_us + 600_000_000)),
        "venue": case.venue,
    }


def _any_of(rows: QuerySet[Any], random: Random) -> Any:
    return rows.filter(id__gte=random.randint(1, rows.aggregate(last=Max("id"))["last"])).earliest("id")


def _routes(resolver: Any, prefix: str = "/") -> Iterator[tuple[str, Any]]:
    for entry in resolver.url_patterns:
        if hasattr(entry, "url_patterns"):
            yield from _routes(entry, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern), entry
