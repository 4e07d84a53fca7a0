"""Proposals live on the log alone: one entry makes each, and a later one ends it."""

from collections.abc import Iterable

from django.contrib.postgres.fields import ArrayField
from django.db.models import Func, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat

from access.domain.log_events import ENDINGS
from access.domain.proposals import P, Proposal, Proposed, Status
from journal.errors import Missing
from journal.models import Entry

_STATUS_OF = {ending.KIND: status for status, ending in ENDINGS.items()}
_TAGS = ArrayField(TextField())


def entries(*kinds: type[Proposed], pending: bool = False) -> QuerySet[Entry]:
    """The entries that made proposals of these kinds, newest first. Filter or page them, then `read` them."""
    own_number = Cast(OuterRef("seq"), TextField())
    own_tag = Func(Concat(Value("proposal:"), own_number), template="ARRAY[%(expressions)s]", output_field=_TAGS)
    other_endings = [ending for kind in kinds for ending in kind.ENDED_BY]
    later = Entry.objects.filter(seq__gt=OuterRef("seq")).order_by("seq").values("seq")
    beside = later.filter(subject=OuterRef("subject"))
    # The first release gave the outcome of a change to settings a subject of its own.
    apart = later.filter(subject=Concat(Value("change:"), own_number, output_field=TextField()))
    found = Entry.objects.filter(kind__in=[kind.KIND for kind in kinds]).order_by("-seq")
    endings = (beside.filter(tags__contains=own_tag), beside.filter(kind__in=other_endings), apart)
    found = found.annotate(ended_in=Coalesce(*(Subquery(each[:1]) for each in endings)))
    return found.filter(ended_in=None) if pending else found


def read(made: Iterable[Entry], *kinds: type[P]) -> list[Proposal[P]]:
    """`made` comes from `entries`."""
    by_name = {kind.KIND: kind for kind in kinds}
    ended_in = {entry: entry.ended_in for entry in made}  # type: ignore[attr-defined]
    ending_at = Entry.objects.in_bulk([seq for seq in ended_in.values() if seq])
    found = []
    for entry, seq in ended_in.items():
        content = entry.read(by_name[entry.kind])
        proposed = (entry.seq, content, entry.actor, entry.at)
        if ending := ending_at.get(seq):
            status = _STATUS_OF.get(ending.kind) or content.ENDED_BY[ending.kind]
            found.append(Proposal(*proposed, status, ending.actor, ending.at, ending.body.get("reason", "")))
        else:
            found.append(Proposal(*proposed, Status.PENDING))
    return found


def one(proposal_id: int, *kinds: type[P]) -> Proposal[P]:
    for found in read(entries(*kinds).filter(seq=proposal_id), *kinds):
        return found
    raise Missing(f"There is no such proposal as {proposal_id}.")


def pending(*kinds: type[P], subject: str | None = None) -> list[Proposal[P]]:
    """Newest first."""
    waiting = entries(*kinds, pending=True)
    return read(waiting if subject is None else waiting.filter(subject=subject), *kinds)
