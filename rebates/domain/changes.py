"""Which lines of a file of terms say something new, and from when."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

from journal.domain.time import from_us
from journal.domain.words import exact
from journal.errors import Refused
from rebates.domain.periods import ALWAYS_US
from rebates.domain.programmes import FIXED, Programme
from rebates.domain.terms import Dated, Held, Membership, Terms, Version, in_force

UNDATED = -1


@dataclass
class Sorted(Generic[Dated]):
    news: list[Dated] = field(default_factory=list)  # Each with its date.
    # They were loaded before, and a later change has overtaken them.
    overtaken: list[Dated] = field(default_factory=list)


def sort_out(
    terms: Terms, lines: Sequence[Dated], now_us: int, *, deliberate: bool = False, keeps_masters: bool = False
) -> Sorted[Dated]:
    """A line that was loaded before changes nothing, so an old list cannot undo a later change.

    A `deliberate` line, from a form, may bring old terms back. With `keeps_masters`, no master means the same master.
    """
    dated = {line.name for line in lines if line.effective_us != UNDATED}
    timelines: dict[str, list[Dated]] = {}
    found = Sorted[Dated]()
    for line in sorted(lines, key=lambda line: line.effective_us):
        own = timelines.setdefault(line.name, list(history_of(terms, line)))
        start_us = line.effective_us
        if start_us == UNDATED:
            # A first record, or one that is listed with its later changes, holds from the beginning.
            start_us = ALWAYS_US if not own or line.name in dated else _undated_start(terms, line, now_us)
        current = in_force(own, start_us)
        if current and _says_the_same(line, current, keeps_masters):
            continue
        same_date = (old for old in own if line.effective_us in (UNDATED, old.effective_us))
        if not deliberate and any(_says_the_same(line, old, keeps_masters) for old in same_date):
            found.overtaken.append(line)
            continue
        record = _in_full(line, current or next(iter(own), None), keeps_masters)
        found.news.append(replace(record, effective_us=start_us))
        own.append(found.news[-1])
        own.sort(key=lambda record: record.effective_us)
    return found


def history_of(terms: Terms, record: Dated) -> Sequence[Dated]:
    if isinstance(record, Version):
        return terms.programmes.get(record.name, ())
    return terms.partners.get(record.name, ())


def _undated_start(terms: Terms, line: Dated, now_us: int) -> int:
    """Now, unless it mends terms under which no deal could ever accrue, as with a misspelt programme."""
    current = in_force(terms.partners.get(line.name, ()), now_us) if isinstance(line, Membership) else None
    if current and all(isinstance(terms.credit(line.name, at_us), Held) for at_us in (current.effective_us, now_us)):
        return current.effective_us
    return now_us


def _in_full(line: Dated, beside: Dated | None, keeps_masters: bool) -> Dated:
    if keeps_masters and isinstance(line, Membership) and isinstance(beside, Membership):
        return replace(line, master=line.master or beside.master)
    return line


def _says_the_same(line: Dated, old: Dated, keeps_masters: bool) -> bool:
    return replace(_in_full(line, old, keeps_masters), id=old.id, effective_us=old.effective_us) == old


def check_fixed(earlier: Sequence[Version], programme: Programme) -> None:
    for name in FIXED:
        if any(getattr(version.programme, name) != getattr(programme, name) for version in earlier):
            raise Refused(f"a programme's {name} cannot change; start another programme and move partners to it")


def faults_of(terms: Terms, partner: str, at_us: int) -> list[str]:
    """What is amiss with a partner's terms, though they can be stored."""
    member = in_force(terms.partners.get(partner, ()), at_us)
    if member is None:
        return []
    faults = []
    if member.programme not in terms.programmes:
        faults.append(f"{partner} is on {member.programme}, but there is no such programme.")
    if member.master and member.master not in terms.partners:
        faults.append(f"{partner}'s master is {member.master}, but there is no such partner.")
    if partner in (chain := terms.chain(partner, at_us))[1:]:
        faults.append(f"The masters of {partner} form a loop: {' → '.join(chain)}.")
    return faults


def moment(at_us: int) -> str:
    return "the beginning" if at_us == ALWAYS_US else f"{from_us(at_us):%Y-%m-%d %H:%M} UTC"


def in_words(record: Version | Membership) -> str:
    if isinstance(record, Membership):
        return f"programme {record.programme}, " + (f"master {record.master}" if record.master else "no master")
    programme = record.programme
    rates = ", ".join(f"{exact(tier.per_lot)} from {exact(tier.from_lots)} lots" for tier in programme.tiers)
    return f"{programme.currency} a lot: {rates}; credits the {programme.attribute_to} partner"


def described(before: Terms, record: Dated, now_us: int) -> str:
    history = history_of(before, record)
    start = "now" if record.effective_us == now_us else moment(record.effective_us)
    text = f"{record.name}, from {start}: {in_words(record)}."
    if was := in_force(history, record.effective_us):
        text += f" It was {in_words(was)}."
    if later := next((each for each in history if each.effective_us > record.effective_us), None):
        text += f" The change from {moment(later.effective_us)} still follows it."
    return text
