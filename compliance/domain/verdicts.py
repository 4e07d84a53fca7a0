from datetime import datetime

import msgspec

_FINDING_CHARACTERS = 400


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """The outcome of one full verification."""

    at: datetime
    seconds: float
    fault: str | None = None
    entries: int = 0
    hash: str = ""
    signed_entries: int = 0
    signer: str | None = None
    venues_behind: list[str] = []

    @property
    def whole(self) -> bool:
        return self.fault is None

    @property
    def caveats(self) -> list[str]:
        """What a verdict of whole does not cover."""
        found = []
        if self.entries > self.signed_entries:
            found.append(f"No checkpoint covers entry {self.signed_entries + 1:,} or later yet.")
        if self.venues_behind:
            venues = one_line(", ".join(self.venues_behind))
            found.append(f"Work was pending for {venues}, so those matches were not compared with a replay.")
        return found


def one_line(finding: str) -> str:
    """A finding may quote what a tamperer wrote."""
    return "".join(c if c.isprintable() else " " for c in finding[:_FINDING_CHARACTERS])
