"""The files that have been loaded, and how the books stand where they fall."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet, Subquery, Sum

from access.domain.proposals import Proposal
from access.queries import proposals
from escalation.queries import cases
from intake.domain.proposed_acts import WithdrawalProposed
from journal.domain.time import HOUR_US
from journal.errors import Missing, Refused
from journal.models import Batch, Entry
from recon.domain import states
from recon.models import BatchStatus, ReportedDay, Tally


@dataclass(frozen=True)
class Standing:
    """Both sides' fills over the hours that some files cover, and all that is open at their venues."""

    venues: list[str]
    fills: dict[str, int]
    exceptions: dict[str, int]


def files() -> QuerySet[Batch]:
    return (
        Batch.objects.filter(details__has_key="kind")
        .exclude(details__contains={"live": True})
        .annotate(
            withdrawn=Exists(BatchStatus.objects.filter(batch=OuterRef("id"), kind=BatchStatus.Kind.WITHDRAWN)),
            loaded_by=Subquery(Entry.objects.filter(seq=OuterRef("seq")).values("actor")),
        )
        .order_by("-id")
    )


def file(batch_id: int) -> Batch:
    if found := files().filter(id=batch_id).first():
        return found
    raise Missing(f"There is no loaded file {batch_id}.")


def file_called(name_or_number: str) -> Batch:
    standing = list(files().filter(name=name_or_number, withdrawn=False))  # type: ignore[misc]
    if len(standing) > 1:
        numbers = ", ".join(str(batch.id) for batch in standing[:10])
        raise Refused(f"Several files are called {name_or_number!r}. Give one's number: {numbers}.")
    if not standing and not (name_or_number.isascii() and name_or_number.isdigit()):
        raise Missing(f"No loaded file is called {name_or_number!r}. `tieout files` lists them.")
    return standing[0] if standing else file(int(name_or_number))


def history(batch: Batch) -> list[Entry]:
    return list(Entry.objects.filter(subject=f"batch:{batch.id}").order_by("seq"))


def proposed_withdrawal(batch: Batch) -> Proposal[WithdrawalProposed] | None:
    return next(iter(proposals.pending(WithdrawalProposed, subject=f"batch:{batch.id}")), None)


def standing(batch_ids: Iterable[int]) -> Standing:
    covered, venues = Q(venue__in=[]), set()
    spans = (
        ReportedDay.objects.filter(batch_id__in=batch_ids)
        .values("venue")
        .annotate(first=Min("first_us"), last=Max("last_us"))
    )
    for span in spans:
        covered |= Q(venue=span["venue"], hour_us__gt=span["first"] - HOUR_US, hour_us__lte=span["last"])
        venues.add(span["venue"])
    fills = Counter[str]()
    for state, count in Tally.objects.filter(covered).values_list("state").annotate(Sum("count")):
        fills[states.NAMES[state]] += count
    still_open = cases.still_open().filter(venue__in=venues).values_list("kind").annotate(Count("id")).order_by("kind")
    return Standing(sorted(venues), dict(fills), dict(still_open))
