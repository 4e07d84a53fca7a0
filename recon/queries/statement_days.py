"""Finds the books that must be folded together because a statement's day holds fills of each."""

from datetime import date, timedelta

import polars as pl

from journal import bulk
from recon.domain.statements import index
from recon.domain.statements.places import Places
from recon.models import Book, Tally
from recon.queries.stored import View, no_ids

_KEYED = "SELECT id, day_keys FROM recon_book WHERE venue = ANY(%s) AND last_us >= %s AND day_keys IS NOT NULL"
_WITH_ANY = " AND string_to_array(day_keys, %s) && %s::text[]"
_SCHEMA = pl.Schema({"id": pl.Int64, "day_keys": pl.String})
_FEW_KEYS = 20  # PostgreSQL compares each book with every key, so more than this are sought in Polars.


class Finder:
    def __init__(self, view: View, changed: pl.DataFrame) -> None:
        """Any of the `changed` fills may turn out to be left over. Of other books, their keys say so."""
        self._days = view.statements.days
        self._asked: set[str] = set()
        self._keys: set[str] = set()
        dates, last_day = changed["trade_date"], max(self._days, default=date.min)
        if (dates <= last_day + timedelta(days=1)).any() and Book.objects.exists():
            places = Places(changed, view.statements, view.reports(changed["venue"].unique()))
            self._keys = set(places.keys(left_over=pl.col("firm").is_not_null())["key"])

    def sought(self, books: pl.DataFrame) -> set[str]:
        """Empty if no statement's day holds any of the changed fills, or of these books'."""
        kept = books["day_keys"].drop_nulls().unique().str.split(index.BETWEEN_KEYS).explode(empty_as_null=False)
        return index.sought(self._keys.union(kept.unique()), self._days)

    def more_books(self, books: pl.DataFrame) -> pl.Series:
        sought = self.sought(books) - self._asked
        if not sought:
            return no_ids()
        self._asked |= sought
        venues = bulk.array(pl.Series(list(Tally.objects.values_list("venue", flat=True).distinct()), dtype=pl.String))
        query, params, keys = _KEYED, [venues, index.earliest_us(sought)], pl.Series(sorted(sought))
        if len(keys) <= _FEW_KEYS:
            query, params = query + _WITH_ANY, [*params, index.BETWEEN_KEYS, bulk.array(keys)]
        keyed = bulk.read(query, params, _SCHEMA).join(books, on="id", how="anti")
        each = keyed.with_columns(pl.col("day_keys").str.split(index.BETWEEN_KEYS)).explode(
            "day_keys", empty_as_null=False
        )
        return each.filter(pl.col("day_keys").is_in(keys.implode()))["id"].unique()
