"""Notes the single rows of other files that a file corrects or omits, once its own rows are stored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from journal import batches, bulk
from journal.domain.log_events import BatchEvent
from journal.domain.time import DAY_US
from journal.models import Batch, Part
from readers.contract import FIX_FORMATS
from readers.options import Covers
from recon.domain.log_events import RowsOmitted, StatementRestated
from recon.domain.statements import corrected_rows, omissions
from recon.domain.statements.omissions import Verdict
from recon.domain.statements.restating import RECORD
from recon.models import ChildFill, ReportedDay, Restatement, Work
from recon.operations import work
from recon.queries import statements
from recon.queries.stored import is_withdrawn

_ROWS_NAMED = 3


@dataclass(frozen=True)
class _Incoming:
    draft: batches.Draft
    reports: pl.DataFrame
    covers: Covers | None
    trades: pl.Series  # A hash of each row, if the load has another file of its kind.

    @property
    def parts(self) -> list[Part]:
        return [Part(part.first_id, part.count) for part in self.draft.parts if part.table == ChildFill.LOG_NAME]


class Correcting:
    """For one load. Its own files replace nothing of each other's, since their order says nothing.

    A feed or a FIX log has its own way to correct a fill, so it neither replaces nor is replaced.
    """

    def __init__(self) -> None:
        self._files: list[_Incoming] = []
        self._trades: list[pl.Series] = []
        self._names: dict[int, str] = {}
        self.events: list[BatchEvent] = []
        self.work: list[Work] = []

    def take(self, fills: pl.DataFrame) -> None:
        """Give it the fills of a file that may overlap another of its load."""
        trade = pl.struct("venue", "source", "symbol", "exec_id", pl.when(pl.col("exec_id").is_null()).then("valid_us"))
        self._trades.append(fills.select(trade.hash()).to_series())

    def add(self, draft: batches.Draft, reports: pl.DataFrame, covers: Covers | None) -> None:
        trades, self._trades = pl.concat([pl.Series(dtype=pl.UInt64), *self._trades]), []
        if reports.height and draft.format not in FIX_FORMATS:
            self._files.append(_Incoming(draft, reports, covers, trades))
            self._names[draft.id] = draft.name

    def finish(self) -> None:
        """Call it once all of the load's rows are written. Only files that overlap are read back."""
        for file in self._files:
            earlier, beside = self._earlier_files(file), self._overlapping_in_load(file)
            if earlier or beside:
                new = _trades_of({file.draft.id: file.parts})
                if earlier:
                    self._restate(file, *omissions.with_identities(new, _trades_of(earlier)))
                if beside:
                    self._contradict(file, *omissions.with_identities(new, _trades_of(beside)))

    def _earlier_files(self, file: _Incoming) -> dict[int, list[Part]]:
        """The files of its sources that reach into its time. A corrected row is a part of the file that it came in."""
        margin_us = DAY_US if file.covers == "whole" else 0
        first_us, last_us = file.reports.select(pl.col("first_us").min(), pl.col("last_us").max()).row(0)
        reports = ReportedDay.objects.filter(
            **{f"{name}__in": file.reports[name].unique().to_list() for name in RECORD},
            live=False,
            first_us__lte=last_us + margin_us,
            last_us__gte=first_us - margin_us,
        )
        found = Batch.objects.filter(id__in=reports.values("batch_id")).exclude(is_withdrawn())
        files: dict[int, list[Part]] = defaultdict(list)
        for batch in found.exclude(format__in=FIX_FORMATS).order_by("seq"):
            file_id = batch.details.get("continues", batch.id)
            files[file_id] += batch.parts.filter(table=ChildFill.LOG_NAME).order_by("first_id")
            self._names.setdefault(file_id, batch.name)
        return files

    def _overlapping_in_load(self, file: _Incoming) -> dict[int, list[Part]]:
        return {
            other.draft.id: other.parts
            for other in self._files
            if other is not file
            and file.covers != "part"
            and other.reports.join(file.reports, on=RECORD, how="semi").height
            and other.trades.is_in(file.trades.implode()).any()
        }

    def _restate(self, file: _Incoming, new: pl.DataFrame, earlier: pl.DataFrame) -> None:
        # Of a file with no order ids, whole stretches may have been replaced already.
        is_left = pl.col("stands") | ~pl.col("no_order_ids")
        is_sent_again = bool(file.covers) or omissions.has_unchanged(new, earlier)
        changed = _not_amended(corrected_rows.replaced(new, earlier.filter(is_left), is_sent_again))
        omitted = earlier.clear().with_columns(verdict=pl.lit(None, pl.String))
        if file.covers != "part":
            omitted = _omitted(new, earlier, file).filter(is_left)
        removed = omitted.filter(verdict=Verdict.TAKEN_OUT.value).drop("verdict")
        is_list = file.covers != "part" and omitted.filter(verdict=Verdict.NOT_COVERED.value).is_empty()
        if is_list and not file.draft.details["quarantined"]:
            removed = pl.concat([removed, _dropped_amendments(new, earlier, file)], how="diagonal")[changed.columns]
        self._note(file, pl.concat([changed, removed]), in_doubt=None)
        self._tell_replaced(file, new, earlier, _latest(changed), _latest(removed))
        self._note_omitted(file, omitted)

    def _contradict(self, file: _Incoming, new: pl.DataFrame, beside: pl.DataFrame) -> None:
        """What it would take out, had it come later, is in doubt. What lies beyond its ends is just more trading."""
        omitted = _not_amended(omissions.judged(new, beside.filter(~pl.col("no_order_ids")), is_whole=False))
        removed = omitted.filter(verdict=Verdict.TAKEN_OUT.value)
        self._note_omitted(file, removed.with_columns(verdict=pl.lit(Verdict.IN_DOUBT.value)))

    def _note(self, file: _Incoming, rows: pl.DataFrame, in_doubt: bool | None) -> None:
        if rows.height:
            noted = rows.with_columns(
                first_us="valid_us",
                last_us="valid_us",
                line=0,
                replaced_batch_id="file_id",
                replaced_row_id="id",
                in_doubt=pl.lit(in_doubt, pl.Boolean),
            )
            file.draft.write_at_once()
            self.work += work.for_restated_rows(file.draft.add(Restatement, noted))

    def _note_omitted(self, file: _Incoming, omitted: pl.DataFrame) -> None:
        self._note(file, omitted.filter(verdict=Verdict.IN_DOUBT.value), in_doubt=True)
        counted = _latest(omitted.filter(pl.col("verdict") != Verdict.TAKEN_OUT.value))
        for rows in counted.partition_by("file_id", "verdict"):
            figures = pl.format("{} {} {}", "side", pl.col("qty").cast(pl.Float64), "symbol").str.replace(r"\.0 ", " ")
            self.events.append(
                RowsOmitted(
                    id=file.draft.id,
                    name=file.draft.name,
                    other_id=rows["file_id"][0],
                    other_name=self._names[rows["file_id"][0]],
                    venues=rows["venue"].unique().sort().to_list(),
                    rows=rows.height,
                    examples=rows.head(_ROWS_NAMED).select(pl.coalesce("exec_id", figures)).to_series().to_list(),
                    in_doubt=rows["verdict"][0] == Verdict.IN_DOUBT,
                )
            )

    def _tell_replaced(
        self, file: _Incoming, new: pl.DataFrame, earlier: pl.DataFrame, changed: pl.DataFrame, removed: pl.DataFrame
    ) -> None:
        added = new.join(earlier, on="same", how="anti")
        for rows in pl.concat([changed, removed]).partition_by("file_id", "venue"):
            own = earlier.filter(file_id=rows["file_id"][0]).join(rows, on=corrected_rows.DAY, how="semi")
            count = changed.join(rows, on="id", how="semi").height
            self.events.append(
                StatementRestated(
                    id=file.draft.id,
                    name=file.draft.name,
                    replaced_id=rows["file_id"][0],
                    replaced_name=self._names[rows["file_id"][0]],
                    venue=rows["venue"][0],
                    dates=rows["trade_date"].unique().sort().to_list(),
                    unchanged=own.join(new, on="same", how="semi")["same"].n_unique() - count,
                    changed=count,
                    removed=rows.height - count,
                    added=added.join(rows, on=corrected_rows.DAY, how="semi").height,
                )
            )


def _trades_of(files: dict[int, list[Part]]) -> pl.DataFrame:
    """Outlined. `stands` is false for a row that has been replaced, by an earlier file or a stretch of a new one."""

    def outlined(file_id: int, parts: Sequence[Part]) -> Iterable[pl.DataFrame]:
        for part in parts:
            rows = bulk.select_parts(ChildFill, [part], "action = 'new'").sort("id")
            rows = rows.with_columns(pl.lit(file_id, pl.Int64).alias(name) for name in ("batch_id", "file_id"))
            rows = statements.with_restatements(rows, _not_withdrawn).with_columns(stands=~pl.col("replaced"))
            yield corrected_rows.outline(rows, "file_id", "stands")

    return pl.concat(rows for file in files.items() for rows in outlined(*file))


def _omitted(new: pl.DataFrame, earlier: pl.DataFrame, file: _Incoming) -> pl.DataFrame:
    omitted = omissions.judged(new, _not_amended_unless_in(new, earlier), file.covers == "whole")
    if file.draft.details["quarantined"]:  # The omitted row may be the one that could not be read.
        return omitted.with_columns(pl.col("verdict").replace(Verdict.TAKEN_OUT.value, Verdict.IN_DOUBT.value))
    return omitted


def _not_amended_unless_in(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """A file that leaves out a busted fill has omitted nothing."""
    absent = earlier.join(new, on="same", how="anti")
    return earlier.join(absent.join(_not_amended(absent), on="id", how="anti"), "id", "anti", maintain_order="left")


def _dropped_amendments(new: pl.DataFrame, earlier: pl.DataFrame, file: _Incoming) -> pl.DataFrame:
    amendments = _amendments(new).with_columns(file_id="batch_id", same=pl.col("id").hash())
    amendments = statements.with_restatements(amendments, _not_withdrawn).with_columns(stands=~pl.col("replaced"))
    rows = corrected_rows.outline(amendments, "file_id", "stands", "same", "action", "ref_exec_id")
    given = rows.filter(pl.col("file_id").is_in(earlier["file_id"].unique().implode()))
    repeated = new.join(earlier, on=["same", "qty", "price"], how="semi")
    return omissions.dropped_amendments(repeated, rows.filter(file_id=file.draft.id), given, file.covers == "whole")


def _not_amended(rows: pl.DataFrame) -> pl.DataFrame:
    return corrected_rows.not_amended(rows, _amendments(rows)) if rows.height else rows


def _amendments(rows: pl.DataFrame) -> pl.DataFrame:
    """The busts and corrections that may mean any of these."""
    since_us = rows.select(pl.col("valid_us").min()).item() - DAY_US
    which = "action <> 'new' AND venue = ANY(%s) AND valid_us >= %s AND source_side = %s"
    found = bulk.select(ChildFill, which, [bulk.array(rows["venue"].unique()), since_us, rows["source_side"][0]])
    return found.filter(pl.col("batch_id").is_in(_not_withdrawn(found["batch_id"].unique()).implode()))


def _not_withdrawn(batch_ids: pl.Series) -> pl.Series:
    """The load's own batches are not yet sealed, so the batches that count cannot be listed."""
    return batch_ids.filter(~batch_ids.is_in(list(Batch.objects.filter(is_withdrawn()).values_list("id", flat=True))))


def _latest(rows: pl.DataFrame) -> pl.DataFrame:
    """Changes are told once, against each row's latest version."""
    return rows.filter("stands").sort("id").unique("same", keep="last", maintain_order=True)
