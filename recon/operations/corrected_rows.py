"""Notes the rows of earlier files that a venue's file with order ids corrects, as it is stored."""

from collections import defaultdict

import polars as pl

from journal import batches, bulk
from journal.domain.time import DAY_US
from journal.models import Batch, Part
from readers.contract import FIX_FORMATS
from recon.domain.log_events import StatementRestated
from recon.domain.settings import EXCHANGE
from recon.domain.statements import corrected_rows
from recon.models import ChildFill, ReportedDay, Restatement
from recon.queries.stored import is_withdrawn


class Correcting:
    """For one load. Its own files are not yet stored, so none replaces another: their order says nothing."""

    def __init__(self) -> None:
        self._rows: list[pl.DataFrame] = []
        self.restated: list[StatementRestated] = []

    def take(self, draft: batches.Draft, fills: pl.DataFrame) -> None:
        """Give it a venue's fills before they are stored. It keeps none of a day's first file."""
        if draft.format not in FIX_FORMATS and not fills["no_order_ids"].fill_null(False).all():
            first_us, last_us = _span(fills)
            if _earlier_files(fills, first_us // DAY_US * DAY_US, (last_us // DAY_US + 1) * DAY_US - 1):
                self._rows.append(corrected_rows.outline(fills))

    def finish(self, draft: batches.Draft) -> None:
        pieces, self._rows = [rows for rows in self._rows if rows.height], []
        if not pieces:
            return
        new = pl.concat(pieces)
        for file_id, batch_ids in _earlier_files(new, *_span(new)).items():
            parts = Part.objects.filter(batch_id__in=batch_ids, table=ChildFill.LOG_NAME).order_by("first_id")
            earlier = pl.concat(corrected_rows.outline(bulk.select_parts(ChildFill, [part]), "id") for part in parts)
            replaced = _not_amended(corrected_rows.replaced(new, earlier))
            if replaced.height:
                self._tell(draft, file_id, new, earlier, _still_standing(replaced, file_id))
                span = {"first_us": "valid_us", "last_us": "valid_us"}
                rows = replaced.with_columns(**span, line=0, replaced_batch_id=file_id, replaced_row_id="id")
                draft.add(Restatement, rows)

    def _tell(
        self, draft: batches.Draft, file_id: int, new: pl.DataFrame, earlier: pl.DataFrame, changed: pl.DataFrame
    ) -> None:
        self.restated += [
            StatementRestated(
                id=draft.id,
                name=draft.name,
                replaced_id=file_id,
                replaced_name=Batch.objects.get(id=file_id).name,
                venue=rows["venue"][0],
                dates=rows["trade_date"].unique().sort().to_list(),
                **corrected_rows.changes(new, earlier, rows),
            )
            for rows in changed.partition_by("venue")
        ]


def _span(rows: pl.DataFrame) -> tuple[int, int]:
    return rows.select(first=pl.col("valid_us").min(), last=pl.col("valid_us").max()).row(0)


def _earlier_files(rows: pl.DataFrame, first_us: int, last_us: int) -> dict[int, list[int]]:
    """The files of these rows' sources that reach into this time, each with its batches: a corrected row has its own.

    A feed or a FIX log has its own way to correct a fill, so it is never among them.
    """
    reports = ReportedDay.objects.filter(
        venue__in=rows["venue"].unique().to_list(),
        source__in=rows["source"].unique().to_list(),
        source_side=EXCHANGE,
        live=False,
        first_us__lte=last_us,
        last_us__gte=first_us,
    )
    found = Batch.objects.filter(id__in=reports.values("batch_id")).exclude(is_withdrawn())
    files = defaultdict(list)
    for batch in found.exclude(format__in=FIX_FORMATS).order_by("seq"):
        files[batch.details.get("continues", batch.id)].append(batch.id)
    return files


def _not_amended(rows: pl.DataFrame) -> pl.DataFrame:
    """A bust or correction of the earlier row would pass to the new one, and so hide what the new one says."""
    if rows.is_empty():
        return rows
    amendments = ChildFill.objects.exclude(action="new").filter(
        venue__in=rows["venue"].unique().to_list(), source_side=EXCHANGE, valid_us__gte=_span(rows)[0] - DAY_US
    )
    named = {name for names in amendments.values_list("ref_exec_id", "supersedes", "exec_id") for name in names if name}
    return rows.filter(~pl.col("exec_id").is_in(list(named)))


def _still_standing(rows: pl.DataFrame, file_id: int) -> pl.DataFrame:
    """Changes are told against each row's latest version."""
    counted = Batch.objects.exclude(is_withdrawn()).values("id")
    before = Restatement.objects.filter(replaced_batch_id=file_id, batch_id__in=counted).exclude(replaced_row_id=None)
    return rows.filter(~pl.col("id").is_in(list(before.values_list("replaced_row_id", flat=True))))
