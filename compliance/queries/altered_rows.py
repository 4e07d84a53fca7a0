"""Names the rows behind a digest that no longer matches, by reading the stored original again."""

import msgspec
import polars as pl

from compliance.domain import alterations
from journal import bulk
from journal.domain.log_events import BatchStored, PartDigest
from journal.errors import Refused
from readers import files
from readers.options import ReadOptions
from recon.models import ChildFill, ClockSample, OrderEvent, QuarantinedRow
from recon.operations.ingest import SIDE_OF
from recon.queries import originals

_READ_AS = {
    ChildFill.LOG_NAME: "fills",
    OrderEvent.LOG_NAME: "orders",
    ClockSample.LOG_NAME: "clock",
    QuarantinedRow.LOG_NAME: "rejects",
}


def explain(batch: BatchStored, part: PartDigest, stored: pl.DataFrame) -> str:
    """Says nothing where the original cannot tell, as for rows that Tieout itself made."""
    if missing := alterations.missing(stored, part.first_id, part.count):
        return missing
    if part.table not in _READ_AS or batch.details.get("kind") not in SIDE_OF:
        return ""
    if "inferred" in stored.columns:
        stored = stored.filter(~pl.col("inferred"))
    try:
        read = _read_again(batch, _READ_AS[part.table], stored["line"])
    except Refused:
        return ""
    # Through the form in which rows are stored, so that both sides spell their values alike.
    shared = pl.Schema({name: stored.schema[name] for name in stored.columns if name in read.columns})
    original = bulk.from_csv(bytes(bulk.as_csv(read.select(shared.names()))), shared)
    original = original.with_columns(batch_id=pl.lit(batch.id, pl.Int64))
    if "source_side" in stored.columns:
        original = original.with_columns(source_side=pl.lit(SIDE_OF[batch.details["kind"]]))
    return alterations.between(stored, original)


def _read_again(batch: BatchStored, what: str, lines: pl.Series) -> pl.DataFrame:
    options = msgspec.convert(batch.details["options"], ReadOptions)
    with originals.copy_of(batch.id) as copy:
        chunks = files.read(copy, batch.name, batch.details["kind"], options).chunks()
        return pl.concat(getattr(chunk, what).filter(pl.col("line").is_in(lines.implode())) for chunk in chunks)
