"""All that loading some programmes and partners would do. The preview and the load itself both work from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from journal.domain.time import to_us
from journal.queries import now
from readers.content import naming
from rebates.domain import changes
from rebates.domain.files import partners
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.programmes import ProgrammeFile
from rebates.domain.periods import NEVER_US
from rebates.domain.terms import Membership, Terms, Version
from rebates.models import Posting
from rebates.queries import effects
from rebates.queries.terms import all_terms

# Until it is stored, a record needs only to sort after every stored one.
_FIRST_UNSTORED_ID = NEVER_US
LINES_SHOWN = 50
NEEDS_TWO = "This corrects what deals have already earned, so a second supervisor must approve it."


@dataclass(frozen=True)
class FilePlan:
    file: ProgrammeFile | ParsedFile
    news: Sequence[tuple[int, Version | Membership]]  # Each with its line.
    changes: Sequence[str]  # The same, in words.
    warnings: Sequence[str]


@dataclass(frozen=True)
class Plan:
    files: Sequence[FilePlan]  # In the order in which they were given: programmes, then partners.
    effect: effects.Effect
    now_us: int

    @property
    def is_correction(self) -> bool:
        """It changes what deals that have been done have earned."""
        return bool((self.effect.altered["valid_us"] < self.now_us).any())

    @property
    def has_news(self) -> bool:
        return any(file.news for file in self.files)

    def warnings(self) -> list[str]:
        return _shortened([line for file in self.files for line in file.warnings])

    def lines(self) -> list[str]:
        made = _shortened([line for file in self.files for line in file.changes])
        return [*made, *self.effect.lines()] if made else ["Nothing is new or changed."]


def plan(programmes: Sequence[ProgrammeFile], partner_files: Sequence[ParsedFile], *, deliberate: bool = False) -> Plan:
    stored, now_us, ids = all_terms(), to_us(now()), count(_FIRST_UNSTORED_ID)
    terms, by_place = stored, {}
    # Undated first, so that a programme's first version and its changes may be named in any order.
    for place, programme in sorted(enumerate(programmes), key=lambda pair: pair[1].effective_us or 0):
        by_place[place] = _of_programme(terms, programme, next(ids), now_us, deliberate)
        terms = terms.plus([record for _, record in by_place[place].news])
    files = [by_place[place] for place in sorted(by_place)]
    for file in partner_files:
        files.append(_of_partners(terms, file, ids, now_us, deliberate))
        terms = terms.plus([record for _, record in files[-1].news])
    return Plan(files, effects.of_terms(terms, earliest_change(stored, [r for f in files for _, r in f.news])), now_us)


def earliest_change(stored: Terms, records: Sequence[Version | Membership]) -> int:
    """A new name can only release deals that were held."""
    return min(
        (
            record.effective_us
            for record in records
            if record.name in (stored.programmes if isinstance(record, Version) else stored.partners)
        ),
        default=NEVER_US,
    )


def check_fixed(terms: Terms, version: Version) -> None:
    """A programme that was withdrawn before any deal accrued may come back as anything."""
    standing = terms.programmes.get(version.name, [])
    withdrawn = [each for each in terms.versions.values() if each.name == version.name and each not in standing]
    is_used = not standing and Posting.objects.filter(version_id__in=[each.id for each in withdrawn]).exists()
    changes.check_fixed(withdrawn[-1:] if is_used else standing, version.programme)


def _of_programme(terms: Terms, file: ProgrammeFile, new_id: int, now_us: int, deliberate: bool) -> FilePlan:
    line = Version(new_id, changes.UNDATED if file.effective_us is None else file.effective_us, file.programme)
    with naming(file.name):
        check_fixed(terms, line)
    found = changes.sort_out(terms, [line], now_us, deliberate=deliberate)
    said = [changes.described(terms, record, now_us) for record in found.news]
    return FilePlan(file, [(1, record) for record in found.news], said, list(map(_overtaken, found.overtaken)))


def _of_partners(terms: Terms, file: ParsedFile, ids: Iterator[int], now_us: int, deliberate: bool) -> FilePlan:
    file, by_line = partners.memberships(file, terms)
    lines = {line: replace(member, id=next(ids)) for line, member in by_line.items()}
    line_of = {member.id: line for line, member in lines.items()}
    found = changes.sort_out(
        terms, list(lines.values()), now_us, deliberate=deliberate, keeps_masters=file.keeps_masters
    )
    after = terms.plus(found.news)
    faults = (f for m in lines.values() for f in changes.faults_of(after, m.name, max(m.effective_us, now_us)))
    return FilePlan(
        file,
        [(line_of[record.id], record) for record in found.news],
        [changes.described(terms, record, now_us) for record in found.news],
        [*dict.fromkeys(faults), *map(_overtaken, found.overtaken)],
    )


def _overtaken(line: Version | Membership) -> str:
    return (
        f"{line.name} stays as it is: this line ({changes.in_words(line)}) was loaded before, and another change has "
        "been made since. To bring it back, give it a new date."
    )


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - LINES_SHOWN
    return lines[:LINES_SHOWN] + [f"And {more:,} more."] * (more > 0)
