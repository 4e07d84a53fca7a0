"""The hot path: each deal earns the tier that its worker can see. The boundary check puts right what it could not."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

import polars as pl

from journal.domain.time import DAY_US
from rebates.domain.exact import exactly, plain
from rebates.domain.tallies import Tally, lots_of
from rebates.domain.terms import Cause, Credit, Held, StatementKey, Terms, Version

# No clock or zone is this far out, so the date was mistyped or misread.
MOST_DAYS_AHEAD = 31
FAR_FUTURE = Held(Cause.FAR_FUTURE, f"It is dated more than {MOST_DAYS_AHEAD} days after it came.")

_STRETCH = pl.Schema(
    {
        "statement": pl.Int64,
        "partner": pl.String,
        "period": pl.String,
        "version_id": pl.Int64,
        "tier": pl.Int64,
        "rate": pl.String,
        "deals": pl.Int64,
    }
)


def with_outcomes(
    deals: pl.DataFrame, terms: Terms, accepted: Collection[int] = ()
) -> tuple[pl.DataFrame, list[Credit | Held]]:
    """Adds `outcome`: the place of each deal's credit, or of why it is held, in the list that comes with them.

    `received_us` is when a deal was stored. One that a person `accepted` may have any date.
    """
    places, outcomes = terms.credit_all(deals)
    is_far_ahead = (pl.col("valid_us") > pl.col("received_us") + MOST_DAYS_AHEAD * DAY_US) & ~pl.col("id").is_in(
        accepted
    )
    outcome = pl.when(is_far_ahead).then(len(outcomes)).otherwise(places).cast(pl.Int64)
    return deals.with_columns(outcome=outcome), [*outcomes, FAR_FUTURE]


def held_of(deals: pl.DataFrame, outcomes: Sequence[Credit | Held]) -> pl.DataFrame:
    """The `id`, `cause` and `detail` of each of these deals whose outcome is to be held."""
    held = [(place, *outcome) for place, outcome in enumerate(outcomes) if isinstance(outcome, Held)]
    causes = pl.DataFrame(held, {"outcome": pl.Int64, "cause": pl.String, "detail": pl.String}, orient="row")
    return deals.join(causes, "outcome").select("id", "cause", "detail")


@exactly
def accrue(
    deals: pl.DataFrame, outcomes: Sequence[Credit | Held], terms: Terms, seen: Mapping[int, Sequence[Tally]]
) -> tuple[pl.DataFrame, dict[StatementKey, list[Tally]]]:
    """The accruals of these deals, and their tallies. Each deal's `outcome` is the place of its credit."""
    credits = {place: outcome for place, outcome in enumerate(outcomes) if isinstance(outcome, Credit)}
    order = sorted(credits, key=lambda place: terms.versions[credits[place].version_id].effective_us)
    rank = pl.col("outcome").replace_strict(order, range(len(order)))
    deals = deals.sort(rank, "valid_us", "deal_id")
    numbers = {text: Decimal(text) for text in deals["lots"].unique()}
    all_lots, all_times = list(map(numbers.__getitem__, deals["lots"].to_list())), deals["valid_us"].to_list()

    made: dict[StatementKey, list[Tally]] = {}
    stretches, start = [], 0
    for count, place in deals["outcome"].rle().struct.unnest().iter_rows():
        key, version = credits[place].statement, terms.versions[credits[place].version_id]
        statement, own = key.id, made.setdefault(key, [])
        lots, times = all_lots[start : start + count], all_times[start : start + count]
        for tally in _tallies(lots, times, version, [*seen.get(statement, ()), *own], terms):
            own.append(tally)
            rate = plain(version.programme.tiers[tally.tier].per_lot)
            stretches.append((statement, key.partner, key.period, version.id, tally.tier, rate, tally.deals))
        start += count

    each = pl.DataFrame(stretches, _STRETCH, orient="row")
    each = each[each.select(pl.int_range(pl.len()).repeat_by("deals").explode(empty_as_null=False)).to_series()]
    accruals = deals.select("deal_id", "valid_us", "lots", deal_row="id").hstack(each)
    # Polars would round a product past 38 digits, and few pairs of size and rate are distinct.
    prices = accruals.select("lots", "rate").unique()
    amounts = pl.Series("amount", [plain(numbers[lots] * Decimal(rate)) for lots, rate in prices.iter_rows()])
    return accruals.join(prices.with_columns(amounts), on=["lots", "rate"], maintain_order="left"), made


def _tallies(
    lots: list[Decimal], times: list[int], version: Version, seen: Sequence[Tally], terms: Terms
) -> Iterator[Tally]:
    """Cuts deals, which are in true order, into tiers."""
    opening = lots_of(t for t in seen if terms.versions[t.version_id].effective_us < version.effective_us)
    alongside = [tally for tally in seen if tally.version_id == version.id]
    volumes = list(accumulate(lots, initial=opening + lots_of(alongside)))
    cuts = [0]
    for number, tier in enumerate(version.programme.tiers[1:], 1):
        cut = bisect_left(volumes, tier.from_lots, cuts[-1], len(lots))
        begun_us = min((tally.first_us for tally in alongside if tally.tier >= number), default=None)
        if begun_us is not None and opening < tier.from_lots:
            # A late deal cannot earn a tier that began after it.
            cut = max(cut, bisect_left(times, begun_us))
        cuts.append(cut)
    for number, (start, end) in enumerate(pairwise([*cuts, len(lots)])):
        if end > start:
            yield Tally(version.id, number, end - start, volumes[end] - volumes[start], times[start], times[end - 1])
