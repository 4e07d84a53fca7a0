"""Folds stored rows again without keeping the result: for the past, and for what-ifs."""

from collections.abc import Iterable

import polars as pl

from recon.domain.book import Grace
from recon.domain.book_set import BookSet
from recon.domain.fold import Fold, fold
from recon.queries import neighbourhood
from recon.queries.stored import View


def book_set(book_ids: Iterable[int], view: View | None = None) -> BookSet:
    """These books, and any that bear on them, ready to be tied out."""
    return neighbourhood.of_books(view or View.at(), pl.Series(list(book_ids), dtype=pl.Int64)).book_set()


def replay(book_ids: Iterable[int], view: View | None = None, grace: Grace | None = None) -> Fold:
    """By default, as things stand and with all grace over."""
    return fold(book_set(book_ids, view), grace or Grace())
