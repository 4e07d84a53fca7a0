"""Fills that have matched must also agree in whatever else both records state."""

from collections import Counter, defaultdict
from collections.abc import Set
from itertools import combinations, pairwise
from operator import attrgetter

import polars as pl

from recon.domain import fees
from recon.domain.allowances import FeeTolerance
from recon.domain.conventions import FEE_COLUMNS
from recon.domain.fills import VARIANT_SEPARATOR, Fill, Valuation, coincide, window
from recon.domain.findings import Cause, Disagreement
from recon.domain.groups import Group
from recon.domain.numbers import same
from recon.domain.settings import Settings, SourceSettings
from recon.domain.sources import Venue

CAUSES = frozenset([Cause.ACCOUNT, Cause.FEE, Cause.SETTLE_DATE, Cause.OMITTED])
# The columns of a prepared fill that are compared only here.
_EQUAL = ("variant", "account", "settle_date", "fee_currency")
_TERMS = attrgetter(*_EQUAL, *FEE_COLUMNS, "multiplier")
_MOST_SWAPS_TRIED = 64


def disagreements(
    groups: list[Group], firm: SourceSettings, exchange: SourceSettings, *, has_others: bool = False
) -> list[Disagreement]:
    """Those of an order's groups, between these two sources, whose terms differ. It may have others, not given."""
    if not any(any(map(_states_terms, group.exchange)) or is_omitted(group) for group in groups):
        return []
    rules = _Rules(firm, exchange, is_whole_order=len(groups) == 1 and not has_others)
    found = [each for group in groups if (each := rules.compare(group))]
    return _after_swapping_twins(found, rules) if len(found) > 1 else found


def at_venue(groups: list[Group], venue: Venue) -> list[Disagreement]:
    """The same, by the settings of the two sources that these groups are from."""
    if not groups:
        return []
    ours, theirs = groups[0].firm[0].source, groups[0].exchange[0].source
    return disagreements(groups, venue.source(True, ours).settings, venue.source(False, theirs).settings)


def _states_terms(fill: Fill) -> bool:
    return bool(
        fill.account or fill.fee is not None or fill.settle_date or fill.variant or fill.valuation == Valuation.STATED
    )


def is_omitted(group: Group) -> bool:
    """Where both sides' later files omit the same trading, the two agree whether it was taken out or not."""
    ours, theirs = (sum([fill.qty for fill in side if fill.omitted]) for side in (group.firm, group.exchange))
    return ours != theirs


class _Rules:
    def __init__(self, firm: SourceSettings, exchange: SourceSettings, is_whole_order: bool) -> None:
        self._unchecked = {*firm.unchecked, *exchange.unchecked}
        self._fee_tolerance = exchange.fee_tolerance or firm.fee_tolerance or FeeTolerance()
        self._tariff = exchange.tariff
        self._settle_days = max(firm.settle_date_tolerance_days, exchange.settle_date_tolerance_days)
        self._is_whole_order = is_whole_order

    def compare(self, group: Group) -> Disagreement | None:
        is_pair = len(group.firm) == 1 == len(group.exchange)
        if is_pair and _TERMS(group.firm[0]) == _TERMS(group.exchange[0]) and not is_omitted(group):
            return None
        fee_gap = None
        if Cause.FEE not in self._unchecked:
            fee_gap = fees.gap(group, self._fee_tolerance, self._tariff, self._is_whole_order)
        differs = {
            Cause.INSTRUMENT: _instruments_differ(group),
            Cause.ACCOUNT: _accounts_differ(group),
            Cause.FEE: fee_gap is not None,
            Cause.SETTLE_DATE: _settle_dates_differ(group, self._settle_days),
            Cause.OMITTED: is_omitted(group),
        }
        causes = [cause for cause, found in differs.items() if found and cause not in self._unchecked]
        return Disagreement(group, causes, fee_gap) if causes else None


def _instruments_differ(group: Group) -> bool:
    """In what one name leaves open: a code, the day of expiry, or the size of a contract."""
    ours, theirs = (
        {fill.multiplier for fill in side if fill.valuation == Valuation.STATED}
        for side in (group.firm, group.exchange)
    )
    if ours and theirs and ours != theirs:
        return True
    variants = {fill.variant for fill in group.fills if fill.variant}
    return any(_contradict(a, b) for a, b in combinations(variants, 2))


def _contradict(variant: str, other: str) -> bool:
    parts = zip(variant.split(VARIANT_SEPARATOR), other.split(VARIANT_SEPARATOR), strict=True)
    # A contract month does not contradict a day in it.
    return any(a and b and a != b and not (a.startswith(b + "-") or b.startswith(a + "-")) for a, b in parts)


def _accounts_differ(group: Group) -> bool:
    ours, theirs = _qty_by_account(group.firm), _qty_by_account(group.exchange)
    if len(ours) == len(theirs) == 1:
        return None not in (*ours, *theirs) and ours.keys() != theirs.keys()
    # A fill that names no account may be in any.
    return any(
        account is not None and qty > (room := other[account] + other[None]) and not same(qty, room)
        for mine, other in ((ours, theirs), (theirs, ours))
        for account, qty in mine.items()
    )


def _qty_by_account(fills: list[Fill]) -> Counter[str | None]:
    totals: Counter[str | None] = Counter()
    for fill in fills:
        totals[fill.account] += fill.qty
    return totals


def _settle_dates_differ(group: Group, tolerance_days: int) -> bool:
    ours, theirs = ({fill.settle_date for fill in side if fill.settle_date} for side in (group.firm, group.exchange))
    if not ours or not theirs or ours == theirs:
        return False
    return any(abs(end(ours) - end(theirs)).days > tolerance_days for end in (min, max))


def _after_swapping_twins(found: list[Disagreement], rules: _Rules) -> list[Disagreement]:
    """The matcher pairs equal fills at one moment in any order, which may cross their accounts or fees."""
    pairs = [each.group for each in found if len(each.group.firm) == len(each.group.exchange) == 1]
    free: dict[tuple[str, str, int, int], list[Fill]] = defaultdict(list)
    for pair in pairs:
        free[_twin_key(pair.exchange[0])].append(pair.exchange[0])
    left = []
    for pair in pairs:
        ours, candidates = pair.firm[0], free[_twin_key(pair.exchange[0])]
        fitting = (
            theirs
            for theirs in candidates[:_MOST_SWAPS_TRIED]
            if coincide(ours, theirs) and not rules.compare(Group([ours], [theirs]))
        )
        if partner := next(fitting, None):
            candidates.remove(partner)
        else:
            left.append(pair)
    if len(left) == len(pairs):
        return found
    remade = (Group(pair.firm, [free[_twin_key(pair.exchange[0])].pop(0)]) for pair in left)
    larger = [each for each in found if len(each.group.fills) > 2]
    return larger + [rules.compare(group) or Disagreement(group, [Cause.TIME]) for group in remade]


def may_swap_across(fills: list[Fill], some: Set[Fill]) -> bool:
    """Whether one of `some` could be a twin to swap with one of the other fills, which are in order of time."""
    twins = defaultdict(list)
    for fill in fills:
        twins[fill.firm, *_twin_key(fill)].append(fill)
    return any(
        (a in some) != (b in some) and b.valid_us - a.valid_us <= 2 * window(a, b)
        for alike in twins.values()
        if len(set(map(_TERMS, alike))) > 1
        for a, b in pairwise(alike)
    )


def _twin_key(fill: Fill) -> tuple[str, str, int, int]:
    return fill.symbol, fill.side, fill.qty, fill.price


def stated_columns(fills: pl.DataFrame) -> list[str]:
    """The columns that `books_that_may_disagree` has to look at. On a day without terms there are none."""
    stated = [column for column in _EQUAL if not _is_uniform(fills[column])]
    if fills["fee"].null_count() < fills.height:
        stated += [*FEE_COLUMNS, "currency", "fee_currency"]
    if not _is_uniform(fills["multiplier"]):
        stated += ["multiplier", "valuation"]
    if fills["omitted"].any():
        stated.append("omitted")
    return list(dict.fromkeys(stated))


def books_that_may_disagree(fills: pl.DataFrame, settings: Settings) -> pl.Series:
    """Takes fills with `book`, `firm`, `match_id` and the stated columns. In any other book all terms agree."""

    equal = {column: pl.col(column) for column in _EQUAL if column in fills}
    if "multiplier" in fills:
        equal["multiplier"] = pl.when(pl.col("valuation") == Valuation.STATED.value).then("multiplier")
    # Row by row, then plain totals, then the verdict: an expression within a group's total is several times slower.
    hashes = {f"{name}_hash": pl.when(values.is_not_null()).then(values.hash()) for name, values in equal.items()}
    rows = fills.lazy().drop_nulls("match_id").with_columns(**hashes)
    totals = [(pl.col(name).min() != pl.col(name).max()).alias(name) for name in hashes]
    doubts = [pl.col(name) for name in hashes]
    if "omitted" in fills:
        totals.append(pl.col("omitted").any())
        doubts.append(pl.col("omitted"))
    if "fee" in fills:
        codes = {*fills["currency"].unique(), *fills["fee_currency"].unique()} - {None}
        roundings, usual = {code: fees.rounding(code) for code in codes}, fees.rounding(None)
        # The finer of the two, since a fee of nothing does not say which currency the group is charged in.
        each = [
            pl.col(column).replace_strict(roundings, default=None, return_dtype=pl.Int64)
            for column in ("currency", "fee_currency")
        ]
        rows = rows.with_columns(rounding=pl.min_horizontal(each[0].fill_null(usual), each[1]))
        by_side = {
            f"{side}_{column}": pl.when(is_of_side).then(column)
            for side, is_of_side in (("our", pl.col("firm")), ("their", ~pl.col("firm")))
            for column in ("fee", "commission", "other_fees")
        }
        rows = rows.with_columns(**by_side)
        totals += [pl.col(list(by_side)).sum(), pl.col(list(by_side)).count().name.suffix("_count")]
        totals += [pl.col("rounding").min(), pl.col("firm").sum().alias("our_fills"), pl.len().alias("fills")]
        doubts.append(_fees_may_differ(has_tariff=any(source.tariff for source in settings.sources)))
    if not doubts:
        return pl.Series("book", dtype=pl.Int64)
    judged = rows.group_by("match_id").agg(pl.col("book").first(), *totals)
    return judged.filter(pl.any_horizontal(doubts)).select(pl.col("book").unique()).collect().to_series()


def _is_uniform(values: pl.Series) -> bool:
    return values.null_count() == len(values) or bool((values == values.drop_nulls().head(1)).all())


def _fees_may_differ(has_tariff: bool) -> pl.Expr:
    """Judges each group by its totals."""

    def given(column: str) -> pl.Expr:
        return pl.col(f"{column}_count") > 0

    def gap(column: str) -> pl.Expr:
        return pl.col(f"our_{column}") - pl.col(f"their_{column}")

    one_lists_others = given("our_other_fees") != given("their_other_fees")
    by_commission = one_lists_others & given("our_commission") & given("their_commission")
    difference = pl.when(by_commission).then(gap("commission")).otherwise(gap("fee"))
    slack = pl.col("rounding").cast(pl.Int128) * pl.max_horizontal("our_fills", pl.col("fills") - pl.col("our_fills"))
    beyond_rounding = (difference > slack) | (difference + slack < 0)
    return given("their_fee") & pl.when(given("our_fee")).then(beyond_rounding).otherwise(has_tariff)
