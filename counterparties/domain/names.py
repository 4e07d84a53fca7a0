"""Who the other side of a break is."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from recon.domain.sources import source_label


@dataclass(frozen=True)
class Directory:
    """A counterparty is a venue or a clearer. Where a venue has several sources, each may be another firm's."""

    records: Mapping[str, Set[str]]  # By venue or clearer, the names of the other side's records.
    clearers: Set[str]

    def of_record(self, venue: str, record: str) -> str:
        """`record` is as an exception's `sources` name it."""
        if record in self.clearers:
            return record
        is_alone = self.records.get(venue, {record}) == {record}
        return venue if is_alone or record == venue else f"{venue} ({record})"

    def of_row(self, venue: str, source: str) -> str:
        return self.of_record(venue, source_label(venue, source))

    def venue_of(self) -> dict[str, str]:
        """Every counterparty, with the venue or clearer whose calendar it keeps."""
        named = {venue: venue for venue in self.records}
        named |= {self.of_record(venue, record): venue for venue, records in self.records.items() for record in records}
        return dict(sorted((named | {name: name for name in self.clearers}).items()))
