"""The log is the only store of settings: each change carries the whole new document."""

from functools import lru_cache

from journal import queries
from journal.models import Entry
from recon.domain.log_events import SettingsChanged
from recon.domain.settings import Settings

CHANGED = SettingsChanged.KIND


def in_force(as_of: int | None = None) -> Settings:
    return versioned(as_of)[1]


def versioned(as_of: int | None = None) -> tuple[int, Settings]:
    """The settings and their version: the sequence number of the change that made them, or 0 for the defaults."""
    latest = queries.latest_of_kind(CHANGED, as_of)
    return (latest[0], _read(*latest)) if latest else (0, Settings())


@lru_cache(maxsize=4)
def _read(seq: int, digest: str) -> Settings:
    """The table of instruments may be long."""
    return Entry.objects.get(seq=seq).read(SettingsChanged).settings
