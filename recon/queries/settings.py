"""The log is the only store of settings: each change carries the whole new document."""

from journal.models import Entry
from recon.domain.log_events import SettingsChanged
from recon.domain.settings import Settings

CHANGED = SettingsChanged.KIND


def in_force(as_of: int | None = None) -> Settings:
    return versioned(as_of)[1]


def versioned(as_of: int | None = None) -> tuple[int, Settings]:
    """The settings and their version: the sequence number of the change that made them, or 0 for the defaults."""
    entries = Entry.objects.filter(kind=CHANGED)
    entry = (entries if as_of is None else entries.filter(seq__lte=as_of)).order_by("-seq").first()
    return (entry.seq, entry.read(SettingsChanged).settings) if entry else (0, Settings())
