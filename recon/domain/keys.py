"""Resolves each fill to exactly one order, or to none."""

from itertools import permutations

import polars as pl

from journal.domain.time import DAY_US, HOUR_US
from recon.domain.events import SEPARATOR, IdKind, day
from recon.domain.registry import Registry

AMBIGUOUS = -1
_IDS = ("key_name", "client", "venue_name")
_ASKED = ("row", *_IDS, "linked", "symbol", "side", "leg", "seen_us", "slack_us", "resolution_us")
# What one fill teaches may place another, which teaches in turn.
_TEACHING_ROUNDS = 4


def resolve(fills: pl.DataFrame, registry: Registry) -> pl.Series:
    """Each fill's order: null where its ids are unknown, AMBIGUOUS where they leave no single answer."""
    fills = fills.with_row_index("row")
    directory = _Directory(registry.aliases, registry.orders)
    ids_given = pl.sum_horizontal(pl.col(*_IDS, "linked").is_not_null())
    may_teach = (ids_given > 1) & (pl.col("action") == "new") & (pl.col("linked").is_null() | pl.col("teaches"))
    teachers = fills.filter(may_teach).select(*_ASKED, "firm")
    books = pl.repeat(None, fills.height, dtype=pl.Int64, eager=True)
    for round_number in range(_TEACHING_ROUNDS):
        # The firm's record of its own orders is heard first, so a venue's fill that contradicts it shows.
        asked = teachers if round_number else teachers.filter("firm")
        if asked.is_empty():
            continue
        placed = directory.answer(asked).filter(pl.col("book") >= 0)
        books.scatter(placed["row"], placed["book"])
        teachers = teachers.join(placed, on="row", how="anti")
        lessons = pl.concat(
            placed.filter(pl.col(column).is_not_null() & pl.col(f"{column}_book").ne_missing(pl.col("book")))
            .select("book", name=column)
            .unique()
            for column in _IDS
        )
        if lessons.height:
            directory = _Directory(pl.concat([directory.aliases, lessons]).unique(), registry.orders)
        if teachers.is_empty() or (round_number and lessons.is_empty()):
            break
    rest = directory.answer(fills.select(_ASKED).filter(books.is_null()))
    books.scatter(rest["row"], rest["book"])
    if fills["borrows_key"].any():
        books = _borrowed(fills.with_columns(book=books))
    looped = registry.orders.filter("looped")["book"]
    return books.replace(looped, AMBIGUOUS) if len(looped) else books


class _Directory:
    def __init__(self, aliases: pl.DataFrame, orders: pl.DataFrame) -> None:
        self.aliases = aliases
        self._orders = orders.select("book", "symbol", "side", "opened_us", "last_day")
        self._named = aliases.join(self._orders, on="book").sort("opened_us", "book")
        is_first = self._named["name"].is_first_distinct()
        second = self._named.filter(~is_first).group_by("name").agg(second_us=pl.col("opened_us").min())
        self._first = self._named.filter(is_first).select("name", "book", "opened_us").join(second, "name", "left")

    def answer(self, fills: pl.DataFrame) -> pl.DataFrame:
        fills = fills.with_columns(self._look_up(fills, column).alias(f"{column}_book") for column in (*_IDS, "linked"))
        answers = [pl.col(f"{column}_book") for column in _IDS]
        highest = pl.max_horizontal(answers)
        disagree = pl.any_horizontal((answer >= 0) & (answer != highest) for answer in answers).fill_null(False)
        fills = fills.with_columns(book=highest, disputed=disagree)
        if fills["disputed"].any():
            disputed = fills.filter("disputed")
            fills = fills.with_columns(fills["book"].scatter(fills["disputed"].arg_true(), self._settle(disputed)))
        return fills.with_columns(book=pl.coalesce("linked_book", "book"))

    def _look_up(self, fills: pl.DataFrame, column: str) -> pl.Series:
        if fills[column].null_count() == fills.height:
            return pl.repeat(None, fills.height, dtype=pl.Int64, eager=True)
        # An order placed over a day after a fill is not its order, whatever id it reuses.
        horizon_us = pl.col("seen_us") + DAY_US
        found = (
            fills.select("seen_us", name=column)
            .join(self._first, on="name", how="left", maintain_order="left")
            .select(
                book=pl.when(pl.col("opened_us") <= horizon_us).then("book"), many=pl.col("second_us") <= horizon_us
            )
        )
        if not found["many"].any():
            return found["book"]
        return found["book"].scatter(found["many"].arg_true(), self._latest(fills.filter(found["many"]), column))

    def _latest(self, fills: pl.DataFrame, column: str) -> pl.Series:
        """Among the orders that share an id, the latest of the fill's symbol that existed at its time."""
        named = self._named.join(fills.select(name=column), on="name", how="semi")
        asked = fills.with_row_index().with_columns(name=column)
        found = _in_force(asked, named, ["name", "symbol"])
        if named.select((pl.col("side").n_unique().over("name", "symbol", day("opened_us")) > 1).any()).item():
            # A quote may use one id for both of its sides.
            sided = _in_force(asked, named, ["name", "symbol", "side"])
            found = found.with_columns(book=pl.when(sided["day"] == found["day"]).then(sided["book"]).otherwise("book"))
        if fills["leg"].any():
            # A leg does not bear its spread's symbol, unless the firm registered each leg as an order.
            spread = _in_force(asked, named, ["name"])
            is_of_spread = fills["leg"] & found["day"].ne_missing(spread["day"])
            found = found.with_columns(book=pl.when(is_of_spread).then(spread["book"]).otherwise("book"))
        return found["book"].fill_null(AMBIGUOUS)

    def _settle(self, fills: pl.DataFrame) -> pl.Series:
        """Where ids point to different orders, the one order that the other ids do not speak against."""
        objections: dict[str, list[pl.Series]] = {column: [] for column in _IDS}
        named = pl.concat(fills[f"{column}_book"] for column in _IDS).to_frame("book")
        aliases = self.aliases.join(named, on="book", how="semi")
        for mine, theirs in permutations(_IDS, 2):
            asked = fills.select("symbol", book=f"{mine}_book", name=theirs, rival=f"{theirs}_book")
            objections[mine].append(self._objects(asked, aliases, may_be_reused=theirs == "venue_name"))
        unopposed = [
            pl.when((pl.col(f"{column}_book") >= 0) & ~pl.any_horizontal(against)).then(f"{column}_book")
            for column, against in objections.items()
        ]
        only = pl.when(pl.min_horizontal(unopposed) == pl.max_horizontal(unopposed)).then(pl.max_horizontal(unopposed))
        return fills.select(only.otherwise(AMBIGUOUS)).to_series()

    def _objects(self, asked: pl.DataFrame, aliases: pl.DataFrame, may_be_reused: bool) -> pl.Series:
        """Whether the id `name`, which points to the order `rival`, speaks against the order `book`."""
        asked = asked.join(aliases.with_columns(shared=True), ["name", "book"], "left", maintain_order="left")
        objects = (pl.col("rival") >= 0) & (pl.col("rival") != pl.col("book")) & pl.col("shared").is_null()
        if may_be_reused:
            # An order that has no venue id yet may be given one that served another day or another symbol.
            has_own = aliases.filter(pl.col("name").str.contains(SEPARATOR + IdKind.VENUE_ORDER, literal=True))["book"]
            asked = asked.join(self._orders, "book", "left", suffix="_own", maintain_order="left").join(
                self._orders, left_on="rival", right_on="book", how="left", suffix="_rival", maintain_order="left"
            )
            elsewhere = (pl.col("symbol_own") == pl.col("symbol")) & (pl.col("symbol_rival") != pl.col("symbol"))
            reused = (pl.col("last_day_rival") < day("opened_us")) | (day("opened_us_rival") > pl.col("last_day"))
            objects &= pl.col("book").is_in(has_own.implode()) | ~(reused | elsewhere.fill_null(False))
        return asked.select(objects.fill_null(False)).to_series()


def _in_force(asked: pl.DataFrame, named: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """For each fill, the `book` that last took its id, and the `day` on which it did."""
    timeline = (
        named.group_by(*by, "opened_us")
        .agg(book=pl.when(pl.len() == 1).then(pl.col("book").first()).otherwise(AMBIGUOUS))
        .sort("opened_us")
    )
    then, soon = (
        asked.select("index", *by, at=at)
        .sort("at")
        .join_asof(timeline, left_on="at", right_on="opened_us", by=by, check_sortedness=False)
        .sort("index")
        for at in (pl.col("seen_us"), pl.col("seen_us") + pl.col("slack_us") + pl.col("resolution_us"))
    )
    # An order that opens within the window is a likelier owner than one that used the id on an earlier day.
    bygone = (day("opened_us") < day("soon_us")) & (pl.col("soon_us") - pl.col("opened_us") > HOUR_US)
    return then.with_columns(soon=soon["book"], soon_us=soon["opened_us"]).select(
        book=pl.when(~bygone).then("book").otherwise("soon"),
        day=pl.when(~bygone).then(day("opened_us")).otherwise(day("soon_us")),
    )


def _borrowed(fills: pl.DataFrame) -> pl.Series:
    """Gives a source with no order ids the order of the other side's fill that has the same exec id."""
    lenders = fills.filter(pl.col("book") >= 0, pl.col("action") == "new").select(
        "venue", "exec_id", "symbol", "side", "seen_us", "book", firm=~pl.col("firm")
    )
    borrowers = fills.filter("borrows_key", pl.col("book").is_null()).select(
        "row", "venue", "exec_id", "firm", "symbol", "side", "seen_us"
    )
    distance = (
        4 * pl.col("symbol").ne_missing(pl.col("symbol_right")).cast(pl.Int8)
        + 2 * (day("seen_us") != day("seen_us_right")).cast(pl.Int8)
        + pl.col("side").ne_missing(pl.col("side_right")).cast(pl.Int8)
    )
    found = (
        borrowers.join(lenders, on=["venue", "exec_id", "firm"])
        .filter((pl.col("seen_us") - pl.col("seen_us_right")).abs() <= DAY_US)
        .filter(distance == distance.min().over("row"))
        .group_by("row")
        .agg(book=pl.when(pl.col("book").n_unique() == 1).then(pl.col("book").first()).otherwise(AMBIGUOUS))
    )
    return fills["book"].scatter(found["row"], found["book"])
