from datetime import datetime

import msgspec

_FINDING_CHARACTERS = 600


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
    failures: list[tuple[datetime, str]] = []  # When each finding was first made, until it is on the log.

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


def with_failures_of(last: Verdict | None, verdict: Verdict) -> Verdict:
    """Putting a value back must not erase the finding that it was once altered."""
    failures = list(last.failures) if last else []
    for each in filter(None, (last, verdict)):
        if each.fault and each.fault not in [finding for _, finding in failures]:
            failures.append((each.at, each.fault))
    return msgspec.structs.replace(verdict, failures=failures)


def one_line(finding: str) -> str:
    """A finding may quote what a tamperer wrote."""
    return "".join(c if c.isprintable() else " " for c in finding[:_FINDING_CHARACTERS])
