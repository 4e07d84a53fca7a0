"""Ours, theirs, what open exceptions explain, and the rest."""

import hashlib
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import polars as pl

from readers.specs import UNNAMED_CLEARER
from recon.domain.fills import Valuation
from recon.domain.instruments import spelling
from recon.domain.numbers import ONE
from recon.domain.positions.frames import KEY
from recon.domain.positions.statements import Scope, is_for

FIGURES = ("opening", "traded", "adjusted", "ours", "theirs", "explained", "rest")
_PRICING = ("price", "currency", "multiplier", "valuation")
_NOTHING = pl.lit(0, pl.Int128)

Key = tuple[str, str]


@dataclass(frozen=True)
class Inputs:
    """See `frames`. They may hold more than any one scope needs."""

    holdings: pl.DataFrame
    flows: pl.DataFrame
    adjustments: pl.DataFrame
    doubts: pl.DataFrame
    clearers: Set[str]


@dataclass(frozen=True)
class Comparison:
    lines: pl.DataFrame  # With the columns of `recon.models.Position`.
    adjustments: pl.DataFrame  # Those that count in them, with their signs.
    # Decisions whose difference the firm's own positions no longer have. They must not hide a later one.
    overtaken: list[int]

    def differing(self) -> list[dict[str, Any]]:
        return self.lines.filter(pl.col("rest") != 0).sort(KEY).to_dicts()


def compare(scope: Scope, inputs: Inputs) -> Comparison:
    theirs, opening = _holdings(scope, inputs)
    flows = _covered(inputs.flows.filter(_is_since_opening(scope)), scope, inputs.clearers)
    flows = _of_one_source(_without_currency_pairs(flows, pl.concat([theirs["symbol"], opening["symbol"]]), scope))
    adjustments = _adjustments(scope, inputs)
    accounts = _Accounts(scope, theirs, opening, flows)
    theirs, opening, flows, adjustments = map(accounts.named, (theirs, opening, flows, adjustments))

    lines = _sums(theirs=theirs, opening=opening, traded=flows)
    adjustments = _signed(adjustments, lines)
    # The firm's own positions hold whatever was adjusted before them, unless it has yet to book that itself.
    is_pending = (
        pl.col("decision").is_not_null() & (pl.col("date") <= scope.opening_date) & (scope.firms_date is not None)
    )
    pending, adjustments = adjustments.filter(is_pending), adjustments.filter(_is_since_opening(scope))
    lines = _with_totals(_sums(theirs=theirs, opening=opening, traded=flows, adjusted=adjustments))

    doubts = inputs.doubts.filter(
        pl.col("date") <= scope.date, (scope.firms_date is not None) | _is_since_opening(scope)
    )
    differences = {(a, s): d for a, s, d in lines.filter(pl.col("rest") != 0).select(*KEY, "rest").iter_rows()}
    explained = _explained(accounts.of_doubts(doubts, differences), differences, scope.clearer)
    rests = {key: difference - explained.get(key, (0, []))[0] for key, difference in differences.items()}
    held, overtaken = _still_needed(pending, rests)
    if held.height:
        adjustments = pl.concat([adjustments, held])
        lines = _sums(theirs=theirs, opening=opening, traded=flows, adjusted=adjustments)
    lines = _priced(_with_totals(lines, explained), theirs, opening, flows).with_columns(
        clearer=pl.lit(scope.clearer),
        date=pl.lit(scope.date),
        opening_date=pl.lit(scope.opening_date),
        from_firm=scope.firms_date is not None,
    )
    ids = pl.Series([position_id(scope.clearer, *key) for key in lines.select(KEY).iter_rows()], dtype=pl.Int64)
    return Comparison(lines.with_columns(id=ids), adjustments, overtaken)


def position_id(clearer: str, account: str, symbol: str) -> int:
    """Small enough for JavaScript to hold exactly."""
    digest = hashlib.blake2b("\x1f".join([clearer, account, symbol]).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 11


def _is_since_opening(scope: Scope) -> pl.Expr:
    return pl.col("date").is_between(scope.opening_date, scope.date, closed="right")


def _holdings(scope: Scope, inputs: Inputs) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The clearer's latest, and those from which the firm's are rolled forward."""
    named = pl.col("account").is_in(list(scope.accounts))
    theirs = inputs.holdings.filter(
        ~pl.col("firm"), pl.col("venue") == scope.clearer, named.fill_null(not scope.accounts)
    )
    if scope.firms_date is None:
        opening = theirs.filter(pl.col("date") == scope.first_date)
    else:
        ours = inputs.holdings.filter("firm", pl.col("date") == scope.firms_date)
        origins = ours.select("venue", "account").unique()
        wanted = pl.Series(
            [is_for(scope, venue, account, set(inputs.clearers)) for venue, account in origins.rows()], dtype=pl.Boolean
        )
        opening = ours.join(origins.filter(wanted), on=origins.columns, how="semi", nulls_equal=True)
    return theirs.filter(pl.col("date") == scope.date), opening


def covers(scope: Scope, named_clearer: str | None, account: str | None, clearers: Set[str]) -> bool:
    """Whether a fill or adjustment counts in this scope."""
    by_name = {clearer.casefold(): clearer for clearer in clearers}
    if named_clearer and named_clearer.casefold() in by_name:
        is_named = by_name[named_clearer.casefold()] == scope.clearer
        return is_named and (account in scope.accounts or (scope.takes_the_rest and account not in scope.others))
    if account not in scope.accounts and named_clearer and scope.clearer != UNNAMED_CLEARER:
        return False
    return scope.covers(account, is_own_position=False)


def _covered(rows: pl.DataFrame, scope: Scope, clearers: Set[str]) -> pl.DataFrame:
    origins = rows.select("clearer", "account").unique()
    wanted = pl.Series(
        [covers(scope, clearer, account, clearers) for clearer, account in origins.rows()], dtype=pl.Boolean
    )
    return rows.join(origins.filter(wanted), on=origins.columns, how="semi", nulls_equal=True)


def _without_currency_pairs(flows: pl.DataFrame, held: pl.Series, scope: Scope) -> pl.DataFrame:
    """An exchange of currencies moves cash. It is a position only where a statement lists it as one."""
    unheld = flows["symbol"].filter(flows["symbol"].str.contains("/", literal=True)).unique()
    pairs = [name for name in unheld if spelling.of_symbol(name, scope.date.year).looks_like == "fx"]
    return flows.filter(~pl.col("symbol").is_in(pairs) | pl.col("symbol").is_in(held.implode())) if pairs else flows


def _of_one_source(flows: pl.DataFrame) -> pl.DataFrame:
    """The firm may keep several records of a venue, and they are never added up."""
    return flows.filter(pl.col("source") == pl.col("source").min().over("venue", "date", "symbol", "account"))


def _adjustments(scope: Scope, inputs: Inputs) -> pl.DataFrame:
    """Files overlap, and both sides may list one event. So each counts as often as any one file or person has it."""
    rows = _covered(inputs.adjustments.filter(pl.col("date") <= scope.date), scope, inputs.clearers)
    event = ["date", *KEY, "size"]
    return (
        rows.with_columns(size=pl.col("qty").abs())
        .with_columns(nth=pl.int_range(pl.len()).over(*event, "batch_id"))
        .sort("closes", "batch_id", "decision", nulls_last=True)
        .unique([*event, "nth"], keep="first", maintain_order=True)
        .drop("size", "nth")
    )


class _Accounts:
    """Where a record names no accounts, all are taken together, under the one name if there is only one."""

    def __init__(self, scope: Scope, *records: pl.DataFrame) -> None:
        self._scope = scope
        self._only: str | None = None
        if not scope.accounts or any(rows["account"].has_nulls() for rows in records):
            self._only = min(scope.accounts) if len(scope.accounts) == 1 else ""

    def named(self, rows: pl.DataFrame) -> pl.DataFrame:
        sole = min(self._scope.accounts) if len(self._scope.accounts) == 1 else ""
        account = pl.col("account").fill_null(sole) if self._only is None else pl.lit(self._only)
        return rows.drop_nulls("symbol").with_columns(account=account)

    def of_doubts(self, doubts: pl.DataFrame, differences: dict[Key, int]) -> pl.DataFrame:
        """An exception that names no account is taken to be in the only one whose position in it differs."""
        differing = defaultdict(list)
        for account, symbol in differences:
            differing[symbol].append(account)
        only = {symbol: accounts[0] for symbol, accounts in differing.items() if len(accounts) == 1}
        elsewhere = pl.col("account").is_in(list(self._scope.others)).fill_null(False)
        guessed = pl.col("account").fill_null(
            pl.col("symbol").replace_strict(only, default=None, return_dtype=pl.String)
        )
        return self.named(doubts.filter(~elsewhere).with_columns(guessed))


def _sums(**parts: pl.DataFrame) -> pl.DataFrame:
    names = ("theirs", "opening", "traded", "adjusted")
    long = pl.concat(
        rows.select(*KEY, *((pl.col("qty") if name == part else _NOTHING).alias(name) for name in names))
        for part, rows in parts.items()
    )
    return long.group_by(KEY).agg(pl.col(names).sum())


def _with_totals(lines: pl.DataFrame, explained: dict[Key, tuple[int, list[int]]] | None = None) -> pl.DataFrame:
    found = pl.DataFrame(
        [(*key, qty, " ".join(map(str, ids))) for key, (qty, ids) in (explained or {}).items()],
        {"account": pl.String, "symbol": pl.String, "explained": pl.Int128, "explained_by": pl.String},
        orient="row",
    )
    ours = pl.col("opening") + pl.col("traded") + pl.col("adjusted")
    return (
        lines.select(*KEY, "theirs", "opening", "traded", "adjusted")
        .join(found, on=KEY, how="left")
        .with_columns(pl.col("explained").fill_null(0), ours=ours)
        .with_columns(rest=pl.col("theirs") - pl.col("ours") - pl.col("explained"))
    )


def _signed(adjustments: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """An expiry, exercise or assignment that has no sign closes what is held."""
    held = lines.select(*KEY, held=pl.col("opening") + pl.col("traded"))
    reverses = pl.col("closes") & (pl.col("held") > 0).fill_null(False)
    return (
        adjustments.join(held, on=KEY, how="left")
        .with_columns(qty=pl.when(reverses).then(_NOTHING - pl.col("qty")).otherwise("qty"))
        .drop("held")
    )


def _explained(doubts: pl.DataFrame, differences: dict[Key, int], clearer: str) -> dict[Key, tuple[int, list[int]]]:
    """What this clearer's own trades differ by is in its positions. What only a venue's do may or may not be."""
    own: dict[Key, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    others: dict[Key, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for case_id, sources, account, symbol, qty in doubts.select("case_id", "sources", *KEY, "qty").iter_rows():
        if (account, symbol) in differences:
            (own if clearer in sources else others)[account, symbol][case_id] += qty
    explained = {}
    for key in own.keys() | others.keys():
        rest = differences[key] - sum(own[key].values())
        # An unknown key and its missing pair cancel out, and then neither of them explains anything.
        net = sum(others[key].values())
        singly = [{case_id: qty} for case_id, qty in others[key].items() if qty == rest and net]
        choices: list[dict[int, int]] = [{}, others[key], *singly]
        chosen = min(choices, key=lambda some: abs(rest - sum(some.values())))
        counted = {case_id: qty for case_id, qty in (own[key] | chosen).items() if qty}
        if counted:
            explained[key] = sum(counted.values()), sorted(counted)
    return explained


def _still_needed(pending: pl.DataFrame, rests: dict[Key, int]) -> tuple[pl.DataFrame, list[int]]:
    needed = []
    for account, symbol, qty in pending.select(*KEY, "qty").iter_rows():
        rest = rests.get((account, symbol), 0)
        needed.append(abs(rest - qty) < abs(rest))
        if needed[-1]:
            rests[account, symbol] = rest - qty
    held = pending.filter(pl.Series(needed, dtype=pl.Boolean))
    return held, sorted(set(pending["decision"]) - set(held["decision"]))


def _priced(lines: pl.DataFrame, theirs: pl.DataFrame, opening: pl.DataFrame, flows: pl.DataFrame) -> pl.DataFrame:
    """By the clearer's latest price for the instrument in any account; else the last one traded, or the opening one."""
    known = pl.concat(
        rows.select("symbol", *_PRICING) for rows in (theirs, flows.sort("date", descending=True), opening)
    )
    best = known.sort(pl.col("price").is_null(), maintain_order=True).group_by("symbol")
    prices = best.agg(pl.col("price", "multiplier", "valuation").first(), pl.col("currency").first(ignore_nulls=True))
    earlier = opening.group_by("symbol").agg(opening_price=pl.col("price").first(ignore_nulls=True))
    return (
        lines.join(prices, on="symbol", how="left")
        .join(earlier, on="symbol", how="left")
        .with_columns(
            pl.col("multiplier").fill_null(pl.lit(ONE, pl.Int128)),
            pl.col("valuation")
            .replace(Valuation.STATED.value, Valuation.PRICED.value)
            .fill_null(Valuation.PRICED.value),
        )
    )
