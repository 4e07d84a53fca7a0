"""The counterparties, their contacts, and whose each open exception is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q

from counterparties.domain.log_events import ContactsSet, subject_of
from counterparties.domain.names import Directory
from escalation.models import Case
from escalation.queries import cases
from journal.errors import Missing
from journal.models import Entry
from recon.domain.findings import Cause
from recon.domain.settings import EXCHANGE
from recon.domain.sources import source_label
from recon.models import ReportedDay
from recon.queries import positions, statements


@dataclass
class Standing:
    contacts: ContactsSet
    open: int = 0
    awaiting_answer: int = 0
    to_chase: int = 0

    @property
    def name(self) -> str:
        return self.contacts.counterparty


def current() -> Directory:
    records: dict[str, set[str]] = defaultdict(set)
    for venue, side, source in ReportedDay.objects.values_list("venue", "source_side", "source").distinct():
        records[venue] |= {source_label(venue, source)} if side == EXCHANGE else set()
    return Directory(
        {venue: names or {venue} for venue, names in records.items()}, {*statements.clearers(), *positions.clearers()}
    )


def contacts_of(counterparty: str) -> ContactsSet:
    last = Entry.objects.filter(subject=subject_of(counterparty), kind=ContactsSet.KIND).order_by("-seq").first()
    return last.read(ContactsSet) if last else ContactsSet(counterparty=counterparty)


def venue_of(counterparty: str) -> str:
    if (venue := current().venue_of().get(counterparty)) is None:
        raise Missing(f"No venue or clearer is called {counterparty}.")
    return venue


def concerned(directory: Directory, venue: str, sources: list[str] | None, causes: list[str]) -> list[str]:
    """Whom an exception can be put to. An over-fill that only our own record shows is nobody else's business."""
    if causes == [Cause.FIRM_OVER]:
        return []
    # The first release named no sources, and a record that has sent nothing yet is called by its venue's name.
    return sorted({directory.of_record(venue, record) for record in sources or [venue]})


def by_counterparty(among: Iterable[Case]) -> dict[str, list[Case]]:
    """The open ones of these exceptions."""
    directory, found = current(), defaultdict(list)
    for case in sorted(among, key=lambda case: case.id):
        if case.status == Case.Status.OPEN:
            for name in concerned(directory, case.venue, case.sources, case.causes):
                found[name].append(case)
    return dict(sorted(found.items()))


def open_for(counterparty: str) -> Q:
    """A filter on exceptions. However many are open, they have few venues, sources and causes between them."""
    directory, found = current(), Q(pk__in=())
    for venue, sources, causes in cases.still_open().values_list("venue", "sources", "causes").distinct():
        if counterparty in concerned(directory, venue, sources, causes):
            found |= Q(venue=venue, sources=sources, causes=causes)
    return found & Q(status=Case.Status.OPEN)


def open_ids(counterparty: str) -> list[int]:
    return list(Case.objects.filter(open_for(counterparty)).order_by("id").values_list("id", flat=True))


def standings(now: datetime) -> list[Standing]:
    directory = current()
    found = {name: Standing(contacts_of(name)) for name in directory.venue_of()}

    def standing(name: str) -> Standing:
        return found.get(name) or found.setdefault(name, Standing(contacts_of(name)))

    for *about, count in cases.still_open().values_list("venue", "sources", "causes").annotate(Count("id")):
        for name in concerned(directory, *about):
            standing(name).open += count
    for awaited in cases.still_open().exclude(answer_due_at=None).values_list("answers_due", flat=True):
        for name, due in awaited.items():
            standing(name).awaiting_answer += 1
            standing(name).to_chase += datetime.fromisoformat(due) < now
    return list(found.values())
