"""Ties out the orders that leave nothing over, which is nearly all of them, without making a `Book` of any.

The screen confirms the evident stretches, and the matcher searches only the rest. An order in which anything is
left is dropped from the result, for `book.tie_out` to go through whole.
"""

from itertools import groupby
from operator import itemgetter

import msgspec
import polars as pl

from recon.domain import matching, screen, states, terms
from recon.domain.book_set import BookSet
from recon.domain.fills import Fill
from recon.domain.groups import Tolerance
from recon.domain.sources import Pairing

_FIELDS = [field.name for field in msgspec.structs.fields(Fill) if field.required]  # All that grouping reads.
MATCHED = pl.Schema({"id": pl.Int64, "book": pl.Int64, "match_id": pl.Int64, "state": pl.String})
_GROUPED = pl.Schema({"row": pl.UInt32, "match_id": pl.Int64, "state": pl.String})


def tie_out(book_set: BookSet, besides: pl.Series) -> pl.DataFrame:
    """The id, book, match_id and state of each live fill of those orders, leaving out the books `besides`."""
    live = book_set.live.with_row_index("row")
    found, dropped = [_GROUPED.to_frame()], [besides]
    pairings = {name: list(venue.pairings.items()) for name, venue in book_set.venues.items()}
    for turn in range(max(map(len, pairings.values()), default=0)):
        in_turn = {name: of_venue[turn] for name, of_venue in pairings.items() if turn < len(of_venue)}
        books = book_set.heads.filter(pl.col("venue").is_in(list(in_turn)), ~pl.col("book").is_in(besides.implode()))
        if books.is_empty():
            continue
        shown = live.filter(pl.col("book").is_in(books["book"].implode()))
        if any(len(pairings[name]) > 1 for name in in_turn):
            shown = _of_pairings(shown, books, {name: pairing for name, (pairing, _) in in_turn.items()})
        screened = screen.screen(shown)
        # A tolerance on price depends on all of an order's fills, so there only `book.tie_out` may search.
        tolerances = {
            name: tolerance for name, (_, tolerance) in in_turn.items() if not book_set.venues[name].tolerates_prices
        }
        searched, unfinished = _search(live, screened.knotted, books, tolerances)
        found += [screened.matched, searched]
        dropped += [screened.doubtful, unfinished, _may_disagree(book_set, pl.concat(found[-2:]))]
    matched = pl.concat(found)
    if len(found) > 3:
        matched = matched.unique("row", keep="first")  # A fill shows the group of its first pairing.
    placed = live.select("id", "book")[matched["row"]].hstack(matched.drop("row"))
    return placed.filter(~pl.col("book").is_in(pl.concat(dropped).implode()))


def _may_disagree(book_set: BookSet, matched: pl.DataFrame) -> pl.Series:
    stated = terms.stated_columns(book_set.live)
    if not stated:
        return pl.Series(dtype=pl.Int64)
    fills = book_set.live.select("book", "firm", *stated)[matched["row"]].with_columns(matched["match_id"])
    return terms.books_that_may_disagree(fills, book_set.settings)


def _of_pairings(fills: pl.DataFrame, books: pl.DataFrame, pairings: dict[str, Pairing]) -> pl.DataFrame:
    names = [(venue, *pairing) for venue, pairing in pairings.items()]
    sources = pl.DataFrame(names, ["venue", "firm_source", "exchange_source"], orient="row")
    fills = fills.join(books.select("book", "venue").join(sources, on="venue"), on="book", maintain_order="left")
    return fills.filter(pl.col("source") == pl.when("firm").then("firm_source").otherwise("exchange_source"))


def _search(
    live: pl.DataFrame, knotted: pl.DataFrame, books: pl.DataFrame, tolerances: dict[str, Tolerance]
) -> tuple[pl.DataFrame, pl.Series]:
    """The fills of these stretches that the matcher groups, and the books in which it leaves any."""
    if knotted.is_empty():
        return _GROUPED.to_frame(), pl.Series(dtype=pl.Int64)
    rows = live.select("row", "book", *_FIELDS)[knotted["row"]]
    venues = dict(books.join(rows, on="book", how="semi").select("book", "venue").iter_rows())
    fills = list(map(Fill, *(rows[field].to_list() for field in _FIELDS)))
    row_of = dict(zip(fills, rows["row"].to_list(), strict=True))
    grouped, unfinished = [], []
    labelled = zip(knotted["stretch"].to_list(), rows["book"].to_list(), fills, strict=True)
    for (_, book_id), members in groupby(labelled, itemgetter(0, 1)):
        sides: matching.Stretch = [], []
        for _, _, fill in members:
            sides[not fill.firm].append(fill)
        tolerance = tolerances.get(venues[book_id])
        try:
            pieces = list(matching.pieces(*sides, tolerance)) if tolerance else []
        except Exception:
            pieces = []  # `book.tie_out` will meet the same fault, and the fold sets that book aside.
        if not pieces or not all(piece.is_whole for piece in pieces):
            unfinished.append(book_id)
            continue
        for group in (group for piece in pieces for group in piece.groups):
            match_id, state = group.firm[0].id, states.OF_SHAPE[group.shape]
            grouped += [(row_of[fill], match_id, state) for fill in group.fills]
    return pl.DataFrame(grouped, _GROUPED, orient="row"), pl.Series(unfinished, dtype=pl.Int64)
