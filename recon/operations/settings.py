from typing import Any

import msgspec
from django.db import transaction

from journal import locks, log
from recon.domain.log_events import SettingsChanged
from recon.domain.settings import Settings, SourceSettings
from recon.models import Work
from recon.operations import folding, work
from recon.queries import settings as stored


@transaction.atomic
def change(settings: Settings, actor: str, **particulars: Any) -> int:
    """Puts these settings in force, for the past too, and returns their version. Venues that they alter are refolded.

    Whoever makes them from the ones in force takes the lock "settings" before reading those.
    """
    locks.hold("settings")
    version, current = stored.versioned()
    if settings == current:
        return version
    # A fold that had read the old settings must finish first, or its books would be missed.
    folding.lock_all()
    altered = altered_venues(current, settings)
    Work.objects.bulk_create(work.for_venues(altered))
    changed = SettingsChanged(settings=settings, previous=version, altered_venues=tuple(altered), **particulars)
    return log.record(actor, changed).seq


def altered_venues(old: Settings, new: Settings) -> list[str]:
    return [venue for venue in folding.all_venues() if _bearing(old, venue) != _bearing(new, venue)]


def _bearing(settings: Settings, venue: str) -> object:
    """All that the fold of a venue reads. How files are read only matters to the next load."""
    plain = SourceSettings()
    entries = [msgspec.structs.replace(entry, reading=plain.reading) for entry in settings.sources]
    return settings.venue(venue), [
        entry
        for entry in entries
        if entry.venue in (None, venue) and entry != SourceSettings(side=entry.side, name=entry.name, venue=entry.venue)
    ]
