from dataclasses import dataclass

from django.db.models import QuerySet

from journal.domain.time import SECOND_US
from recon.domain.book import FOREVER_US
from recon.domain.settings import VenueSettings
from recon.models import BatchStatus, ClockSample

_LATEST = """
SELECT latest.* FROM unnest(%s::text[]) AS asked (venue), LATERAL (
    SELECT * FROM recon_clocksample sample WHERE sample.venue = asked.venue AND valid_us <= %s
    AND NOT EXISTS (SELECT FROM recon_mark WHERE batch_id = sample.batch_id AND kind = 'withdrawn')
    ORDER BY valid_us DESC, dispersion_us DESC LIMIT 1
) AS latest
"""


@dataclass(frozen=True)
class Window:
    """The clock's share of the window. The resolution of the coarser timestamp is added to it."""

    width_us: int
    is_assumed: bool


def samples(venue: str) -> QuerySet[ClockSample]:
    withdrawn = BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN).values("batch_id")
    return ClockSample.objects.filter(venue=venue).exclude(batch_id__in=withdrawn).order_by("-valid_us", "-id")


def window(sample: ClockSample | None, venue: VenueSettings) -> Window:
    if sample is None:
        return Window(round(venue.window_multiple * venue.assumed_dispersion_s * SECOND_US), is_assumed=True)
    return Window(
        round(venue.window_multiple * min(sample.dispersion_us, venue.dispersion_ceiling_s * SECOND_US)), False
    )


def latest_samples(venues: list[str], valid_us: int = FOREVER_US) -> dict[str, ClockSample]:
    """Each venue's latest sample at or before this time, if it has one."""
    return {sample.venue: sample for sample in ClockSample.objects.raw(_LATEST, [venues, valid_us])}
