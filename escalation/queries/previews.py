"""What a change would have done to the last days. Nothing is written.

A preview is plain data, as it goes on the log: `scope` says what was looked at, `figures` are counts before and
after, and `examples` are some of the orders or exceptions that would differ.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import polars as pl
from django.db.models import Max
from django.db.models.functions import Length

from escalation.domain import policy as rules
from escalation.domain.policy import Policy
from escalation.domain.second_person import why_two_people
from escalation.models import Case
from escalation.queries import cases
from escalation.queries import policy as stored_policy
from journal import queries
from journal.domain.time import DAY_US
from journal.domain.words import exact
from recon.domain import states
from recon.domain.findings import Finding, Worth
from recon.domain.fold import Fold
from recon.domain.settings import Settings
from recon.models import Book
from recon.operations.settings import altered_venues
from recon.queries import replay
from recon.queries.stored import View

DAYS = 5
# A person is waiting for the answer, so it is bounded. The scope says so when a bound was reached.
MOST_FILLS = 100_000
MOST_EXCEPTIONS = 50_000
MOST_EXAMPLES = 20


def of(document: Policy | Settings) -> dict[str, Any]:
    with queries.snapshot():
        return _of_policy(document) if isinstance(document, Policy) else _of_settings(document)


def _of_policy(proposed: Policy) -> dict[str, Any]:
    current = stored_policy.in_force()
    latest = Case.objects.order_by("-id").values_list("raised_at", flat=True).first() or queries.now()
    recent = Case.objects.filter(raised_at__gt=latest - timedelta(days=DAYS)).order_by("-id")
    needed = ("kind", "venue", "client_order_id", "unknown_id", "firm_fill_ids", "exchange_fill_ids", "took_over_from")
    looked_at = list(recent.only(*needed, *Worth.__struct_fields__)[:MOST_EXCEPTIONS])
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    examples = []
    for case in looked_at:
        old, new = _treatment(current, case), _treatment(proposed, case)
        before.update(old)
        after.update(new)
        if old != new:
            examples.append(_example(case.venue, case.client_order_id or case.unknown_id, old, new))
    which = "The latest" if len(looked_at) == MOST_EXCEPTIONS else "All"
    scope = f"{which} {len(looked_at):,} exceptions of the last {DAYS} days of activity, routed again."
    return _preview(scope, before, after, examples)


def _treatment(policy: Policy, case: Case) -> list[str]:
    routing = rules.route(policy, case.kind, case.worth, len(case.fill_ids))  # type: ignore[arg-type]
    limits = policy.thresholds.get(case.currency or "")
    is_over_fill = case.kind == "over-fill"
    facts = {
        f"{routing.queue} queue": True,
        f"{routing.route.tier} tier": True,
        "needs a second person": policy.second_person
        and why_two_people(policy, case.as_state, was_confirmed_break=False),
        "within the agent's limit": not is_over_fill and limits and case.value < limits.unilateral,
    }
    return [fact for fact, holds in facts.items() if holds]


def _of_settings(proposed: Settings) -> dict[str, Any]:
    current = View.at()
    book_ids, is_whole = _recent_books(altered_venues(current.settings, proposed))
    if not book_ids:
        return _preview("No stored fill is affected.", Counter(), Counter(), [])
    old, new = replay.replay(book_ids, current), replay.replay(book_ids, View(proposed))
    was, would_be = _findings(old), _findings(new)
    worth_before, worth_after = _values(old), _values(new)
    for book in was:
        if was[book] == would_be.get(book):
            was[book], would_be[book] = worth_before[book], worth_after[book]
    examples = [
        _example(venue, name, was.get(book, ["no exception"]), would_be.get(book, ["no exception"]))
        for book in sorted(was | would_be, key=lambda book: (book not in would_be, book[:2]))
        for venue, _subject, name in [book]
        if was.get(book) != would_be.get(book)
    ]
    count = (
        f"All {old.fills.height:,} fills"
        if is_whole
        else f"{old.fills.height:,} fills, the latest and those in open exceptions,"
    )
    scope = f"{count} of the last {DAYS} days of trading at the venues affected, matched again with grace over."
    return _preview(scope, _counts(old), _counts(new), examples)


def _recent_books(venues: list[str]) -> tuple[list[int], bool]:
    books = Book.objects.filter(venue__in=venues).exclude(states="")
    latest_us = books.aggregate(latest=Max("last_us"))["latest"] or 0
    recent = (
        books.filter(last_us__gt=latest_us - DAYS * DAY_US)
        .order_by("-last_us", "id")
        .values_list("id", Length("states"))
    )
    # Books with exceptions show what a change settles, and the others what it breaks, so each kind gets its share.
    troubled = cases.still_open().values("book_id")
    chosen: list[int] = []
    fills, is_whole = 0, True
    for kind, limit in (
        (recent.filter(id__in=troubled), MOST_FILLS // 2),
        (recent.exclude(id__in=troubled), MOST_FILLS),
    ):
        for book_id, size in kind[: limit + 1]:
            if fills >= limit:
                is_whole = False
                break
            chosen.append(book_id)
            fills += size
    return chosen, is_whole


def _findings(fold: Fold) -> dict[tuple[str, str, str | None], list[str]]:
    return _by_book(fold, lambda finding: f"{finding.kind} ({', '.join(finding.causes)})")


def _values(fold: Fold) -> dict[tuple[str, str, str | None], list[str]]:
    def worth(finding: Finding) -> str:
        amount = f"worth {exact(finding.worth.value)} {finding.worth.currency or ''}".strip()
        return amount if finding.worth.is_known else "of unknown size"

    return _by_book(fold, worth)


def _by_book(fold: Fold, described: Callable[[Finding], str]) -> dict[tuple[str, str, str | None], list[str]]:
    found: dict[tuple[str, str, str | None], list[str]] = {}
    for finding in fold.findings:
        book = (finding.venue, finding.subject, finding.client_order_id or finding.unknown_id)
        found.setdefault(book, []).append(described(finding))
    return found


def _counts(fold: Fold) -> Counter[str]:
    matched = fold.fills.filter(pl.col("state").is_in(list(states.OF_SHAPE.values()))).height
    return Counter({"fills matched": matched}) + Counter(f"{finding.kind} exceptions" for finding in fold.findings)


def _example(venue: str, name: str | None, old: Iterable[str], new: Iterable[str]) -> dict[str, Any]:
    before, after = (
        ", ".join(fact for fact in mine if fact not in theirs) for mine, theirs in ((old, new), (new, old))
    )
    return {"venue": venue, "order": name, "before": before, "after": after}


def _preview(scope: str, before: Counter[str], after: Counter[str], examples: list[dict[str, Any]]) -> dict[str, Any]:
    figures = [
        {"name": name, "before": before[name], "after": after[name], "change": after[name] - before[name]}
        for name in sorted(before + after)
    ]
    return {"scope": scope, "figures": figures, "differing": len(examples), "examples": examples[:MOST_EXAMPLES]}
