from typing import Any

from django.db import transaction

from journal import locks, log
from recon.domain.log_events import SettingsChanged
from recon.domain.settings import Settings, check_id_rules
from recon.models import Work
from recon.operations import folding, notes, positions, work
from recon.queries import settings as stored
from recon.queries import statements
from recon.queries.stored import View


@transaction.atomic
def change(settings: Settings, actor: str, **particulars: Any) -> int:
    """Puts these settings in force, for the past too, and returns their version. Venues that they alter are refolded.

    Whoever makes them from the ones in force takes the lock "settings" before reading those.
    """
    for source in settings.sources:
        check_id_rules(source.id_rules)
    locks.hold("settings")
    version, current = stored.versioned()
    if settings == current:
        return version
    # A fold that had read the old settings must finish first, or its books would be missed.
    folding.lock_all()
    altered = altered_venues(current, settings)
    if _only_adds_instruments(current, settings):
        notes.refold_changed(View(current).reference.directory, View(settings).reference.directory)
    else:
        caused = work.for_venues(altered)
        if not set(statements.clearers()).isdisjoint(altered):
            caused[0].every_venue = True
        Work.objects.bulk_create(caused)
    positions.ask_to_compare()
    changed = SettingsChanged(settings=settings, previous=version, altered_venues=tuple(altered), **particulars)
    return log.record(actor, changed).seq


def _only_adds_instruments(old: Settings, new: Settings) -> bool:
    """A desk may add new contracts every day, and that must not cost a fold of all its history."""
    compares_values = any(source.tariff or source.fee_tolerance or source.price_tolerance for source in new.sources)
    keeps_rows = all(new.instruments.get(symbol) == row for symbol, row in old.instruments.items())
    return (old.venues, old.sources) == (new.venues, new.sources) and keeps_rows and not compares_values


def altered_venues(old: Settings, new: Settings) -> list[str]:
    return [venue for venue in folding.all_venues() if old.bearing_on(venue) != new.bearing_on(venue)]
