"""Keeps what a load says about instruments and accounts, and has the books that this changes folded again."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from journal import batches, bulk, locks, queries
from journal.models import Batch
from recon.domain import charges, identifying
from recon.domain.instruments.directory import Directory
from recon.domain.settings import FIRM
from recon.models import AccountNote, InstrumentNote, Work
from recon.models.notes import Note
from recon.operations import folding, work
from recon.queries import reference
from recon.queries.stored import LATEST, View

_ACCOUNT = ("venue", "source_side", "source", "account")
_SEARCHED_BY: dict[type[Note], str] = {InstrumentNote: "symbol", AccountNote: "account"}
_FROM_A_FEED = "(SELECT details->>'live' FROM journal_batch b WHERE b.id = batch_id) = 'true'"


class Notes:
    """Those of one load."""

    def __init__(self, live: bool) -> None:
        self._live = live
        self._rows: dict[tuple[batches.Draft, type[Note]], list[pl.DataFrame]] = defaultdict(list)
        self._fee_columns: dict[batches.Draft, set[str]] = defaultdict(set)

    def take(self, draft: batches.Draft, fills: pl.DataFrame, orders: pl.DataFrame) -> None:
        if orders.height:
            described = identifying.notes(orders.with_columns(source_side=pl.lit(FIRM), source=pl.lit("")))
            self._rows[draft, InstrumentNote].append(described)
        if not fills.height:
            return
        self._rows[draft, InstrumentNote].append(identifying.notes(fills))
        if fills["account"].null_count() < fills.height:
            self._rows[draft, AccountNote].append(fills[list(_ACCOUNT)].unique().drop_nulls())
        # How a feed's rows fall into requests is chance, so there each row stands alone.
        if not self._live:
            self._fee_columns[draft] |= charges.columns_in_use(fills)

    def store(self, drafts: Sequence[batches.Draft]) -> None:
        """Call it last, since loads that tell of instruments take turns from here on."""
        for draft in drafts:
            draft.write_at_once()
            draft.details["fee_columns"] = sorted(self._fee_columns[draft])
        noted = {key: pl.concat(pieces) for key, pieces in self._rows.items()}
        found = {key: self._unheard(key[1], rows.unique()) for key, rows in noted.items() if rows.height}
        if described := [rows for (_, model), rows in found.items() if model is InstrumentNote and rows.height]:
            locks.hold("instruments")
            view = View.at()
            every_note = pl.concat([reference.notes(LATEST), *described]).unique()
            refold_changed(view.reference.directory, identifying.directory_of(every_note, view.settings))
        for (draft, model), rows in found.items():
            if rows.height:
                draft.add(model, rows.sort(rows.columns).with_columns(line=pl.lit(0, pl.Int64)))

    def _unheard(self, model: type[Note], rows: pl.DataFrame) -> pl.DataFrame:
        """A file says everything again, since the one that said it first may be withdrawn. A feed never is."""
        if not self._live:
            return rows
        heard = bulk.select_among(model, _SEARCHED_BY[model], rows[_SEARCHED_BY[model]], _FROM_A_FEED)
        return rows.join(heard, on=rows.columns, how="anti", nulls_equal=True)


def forget(batch: Batch) -> None:
    """For a batch that is about to be withdrawn."""
    if batch.parts.filter(table=InstrumentNote.LOG_NAME).exists():
        locks.hold("instruments")
        view = View.at()
        remaining = reference.notes(LATEST, without_batch=batch.id)
        refold_changed(view.reference.directory, identifying.directory_of(remaining, view.settings))


def refold_changed(before: Directory, after: Directory) -> None:
    if symbols := after.changed_since(before, queries.now().year):
        Work.objects.bulk_create(work.for_instruments(folding.all_venues(), symbols))
