"""Each venue's clock samples, and how far its times really are from the firm's."""

from dataclasses import dataclass

import polars as pl
from django.db.models import Count, Max, OuterRef, Subquery

from journal.domain.time import DAY_US, SECOND_US
from recon.domain import caches, clocks, states
from recon.models import Book, Tally
from recon.queries import books
from recon.queries import settings as stored_settings
from recon.queries.clocks import latest_samples
from recon.queries.stored import View, no_ids

MOMENTS = 150
PAIRS_PER_BOOK = 4
# Orders from across a stretch of time, found through the index however many there are.
_SPREAD = """id IN (
    SELECT found.id FROM generate_series(%s::bigint, %s, %s) AS moment, LATERAL (
        SELECT id FROM recon_book WHERE venue = %s AND last_us >= moment AND states LIKE '%%1%%'
        AND length(states) < 2000 ORDER BY last_us LIMIT 2
    ) AS found
)"""


@dataclass(frozen=True)
class ClockState:
    venue: str
    state: str  # measured, assumed, stale or above-ceiling
    sampled_us: int | None
    dispersion_us: int

    @property
    def is_flagged(self) -> bool:
        return self.state in ("stale", "above-ceiling")


def latest() -> list[ClockState]:
    """A sample is stale against the venue's latest activity, so a closed market or an old day is not flagged."""
    settings, found = stored_settings.in_force(), []
    last_fill = Book.objects.filter(venue=OuterRef("venue")).order_by("-last_us").values("last_us")[:1]
    venues = Tally.objects.values("venue").annotate(Count("state"), last_us=Subquery(last_fill)).order_by("venue")
    activity = {row["venue"]: row["last_us"] or 0 for row in venues}
    samples = latest_samples(list(activity))
    for name, last_us in activity.items():
        venue, sample = settings.venue(name), samples.get(name)
        if sample is None:
            found.append(ClockState(name, "assumed", None, round(venue.assumed_dispersion_s * SECOND_US)))
            continue
        state = "measured"
        if sample.dispersion_us > venue.dispersion_ceiling_s * SECOND_US:
            state = "above-ceiling"
        elif last_us - sample.valid_us > venue.clock_stale_after_s * SECOND_US:
            state = "stale"
        found.append(ClockState(name, state, sample.valid_us, sample.dispersion_us))
    return found


def skew(venue: str) -> list[tuple[int, int, int]]:
    """Time, the venue's time less the firm's, and the window: for one-to-one pairs across its last day."""
    last_us = _last_activity_us(venue)
    recent = Book.objects.filter(venue=venue, last_us__gte=last_us - DAY_US).order_by("last_us")
    first_us = recent.values_list("last_us", flat=True).first() or last_us
    sampled = books.frame(_SPREAD, [first_us, last_us, (last_us - first_us) // MOMENTS + 1, venue])
    paired = caches.placements(sampled).filter(
        pl.col("state") == states.ONE_TO_ONE, pl.col("match_id").rank("dense").over("book") <= PAIRS_PER_BOOK
    )
    view = View.at()
    rows = view.events(paired["id"], no_ids())
    # A correction bears its own time, not that of the fill it is matched at.
    fills = rows.fills.filter(pl.col("action") == "new")
    fills = clocks.with_windows(fills, view.context(rows).clock, view.settings).join(paired, on="id")
    pairs = fills.group_by("match_id").agg(
        at_us=pl.col("valid_us").min(),
        skew_us=pl.col("valid_us").filter(~pl.col("firm")).first() - pl.col("valid_us").filter("firm").first(),
        window_us=pl.col("slack_us").max() + pl.col("resolution_us").max(),
    )
    return pairs.drop_nulls().sort("at_us").select("at_us", "skew_us", "window_us").rows()


def _last_activity_us(venue: str) -> int:
    return int(Book.objects.filter(venue=venue).aggregate(last=Max("last_us", default=0))["last"])
