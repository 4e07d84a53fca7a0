"""Checks that what is stored is what the log says was stored. Run them in one snapshot."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice

import msgspec
import polars as pl
import zstandard
from django.apps import apps

from journal import bulk, originals
from journal.domain import chain
from journal.domain.log_events import BatchStored, PartDigest
from journal.domain.time import iso
from journal.domain.upgrades import MOVED_ROWS, RENAMED_COLUMNS
from journal.models import Batch, Block, Entry, Part, Row

# A live source leaves very many small batches, so they are read in groups.
_BATCHES_AT_ONCE = 2000
_ROWS_AT_ONCE = 200_000

Explain = Callable[[BatchStored, PartDigest, pl.DataFrame], str]


def log_faults() -> Iterator[str]:
    columns = ("seq", "kind", "actor", "subject", "tags")
    previous = (0, chain.GENESIS)
    for payload, digest, at, *values in (
        Entry.objects.order_by("seq").values_list("payload", "hash", "at", *columns).iterator()
    ):
        if fault := chain.first_fault([(values[0], payload, digest)], previous):
            yield fault
            return
        previous = (values[0], digest)
        hashed = msgspec.json.decode(payload)
        if [hashed[column] for column in columns] != values or hashed["at"] != iso(at):
            yield f"Log entry {values[0]} has columns that differ from its hashed bytes."


def batch_faults(explain: Explain = lambda batch, part, rows: "") -> Iterator[str]:
    """`explain` may say which rows of a part are wrong. That takes a reader, which this package does not have."""
    vouched_for: Counter[str] = Counter()
    stored = Entry.objects.filter(kind=BatchStored.KIND).order_by("seq")
    entries = stored.iterator()
    while some := list(islice(entries, _BATCHES_AT_ONCE)):
        owners = [(entry, part) for entry in some for part in parts_of(entry)]
        yield from _description_faults(some, owners)
        yield from _original_faults(some)
        yield from _later_column_faults([part for _, part in owners])
        for (entry, part), csv in zip(owners, stored_bytes([part for _, part in owners]), strict=True):
            vouched_for[_model_of(part).LOG_NAME] += part.count
            if hashlib.sha256(csv).hexdigest() != part.sha256:
                ids = f"{part.first_id} to {part.first_id + part.count - 1}"
                if which := explain(entry.read(BatchStored), part, _rows([part])):
                    yield f"{_label(entry)} has been altered in {part.table}. {which}"
                else:
                    yield f"{_label(entry)} has rows in {part.table} (ids {ids}) that do not match their digest."
    if Batch.objects.count() > stored.count():
        yield "There are batches that the log does not name."
    for piece in (Part, Block):
        if piece.objects.exclude(batch_id__in=Batch.objects.values("id")).exists():
            yield f"{piece._meta.db_table} has rows that belong to no batch."
    for table, model in _row_models().items():
        if (extra := model._default_manager.count() - vouched_for[table]) > 0:
            yield f"{table} has {extra} row(s) that belong to no batch."


def parts_of(entry: Entry) -> list[PartDigest]:
    return entry.read(BatchStored).parts


def stored_bytes(parts: Sequence[PartDigest]) -> Iterator[bytes]:
    """Each part's rows as they are now, in the form that its digest covers."""
    group: list[PartDigest] = []
    rows = 0
    for position, part in enumerate(parts, start=1):
        group.append(part)
        rows += part.count
        if rows >= _ROWS_AT_ONCE or position == len(parts):
            yield from _bytes_of_group(group)
            group, rows = [], 0


def _bytes_of_group(parts: list[PartDigest]) -> Iterator[bytes]:
    alike = defaultdict(list)
    for part in parts:
        alike[part.table, tuple(part.columns)].append(part)
    frames = {shape: _rows(same) for shape, same in alike.items()}
    for part in parts:
        frame = frames[part.table, tuple(part.columns)]
        start, end = (int(frame["id"].search_sorted(id)) for id in (part.first_id, part.first_id + part.count))
        yield bulk.as_csv(frame[start:end])


def _rows(parts: list[PartDigest]) -> pl.DataFrame:
    model = _model_of(parts[0])
    columns = [RENAMED_COLUMNS.get((model.LOG_NAME, column), column) for column in parts[0].columns]
    schema = bulk.schema_of(model)
    # OFFSET keeps the planner to one index scan for each part.
    rows = bulk.read(
        "SELECT stored.* FROM unnest(%s::bigint[], %s::bigint[]) AS part (first_id, size), LATERAL ("
        f"SELECT {bulk.quoted(columns)} FROM {model._meta.db_table} "
        "WHERE id >= part.first_id AND id < part.first_id + part.size OFFSET 0) AS stored",
        [[part.first_id for part in parts], [part.count for part in parts]],
        pl.Schema({column: schema[column] for column in columns}),
    )
    return rows if rows["id"].is_sorted() else rows.sort("id")


def _later_column_faults(parts: list[PartDigest]) -> Iterator[str]:
    """A digest covers the columns that its rows were stored with. Any that were added since must have stayed empty."""
    alike = defaultdict(list)
    for part in parts:
        alike[_model_of(part), tuple(part.columns)].append(part)
    for (model, columns), same in alike.items():
        covered = {RENAMED_COLUMNS.get((model.LOG_NAME, column), column) for column in columns}
        later = [field.attname for field in model._meta.fields if field.null and field.column not in covered]
        if not later:
            continue
        filled = bulk.read(
            f"SELECT id FROM unnest(%s::bigint[], %s::bigint[]) AS part (first_id, size), LATERAL ("
            f"SELECT id FROM {model._meta.db_table} WHERE id >= part.first_id AND id < part.first_id + part.size "
            f"AND num_nonnulls({bulk.quoted(later)}) > 0 OFFSET 0) AS stored LIMIT 1",
            [[part.first_id for part in same], [part.count for part in same]],
            pl.Schema({"id": pl.Int64}),
        )
        for row in model._default_manager.filter(id__in=filled["id"].to_list()).values("id", *later):
            name = next(name for name in later if row[name] is not None)
            yield f"Row {row['id']} of {model.LOG_NAME} was stored with no {name}, and now has {row[name]}."


def _model_of(part: PartDigest) -> type[Row]:
    return _row_models()[MOVED_ROWS.get(part.table, part.table)]


@cache
def _row_models() -> dict[str, type[Row]]:
    return {model.LOG_NAME: model for model in apps.get_models() if issubclass(model, Row)}


def _label(entry: Entry) -> str:
    return f"Batch {entry.body['id']} ({entry.body['name']})"


def _description_faults(entries: list[Entry], owners: list[tuple[Entry, PartDigest]]) -> Iterator[str]:
    ids, fields = [entry.body["id"] for entry in entries], ("name", "format", "fingerprint", "details")
    kept = {id: rest for id, *rest in Batch.objects.filter(id__in=ids).values_list("id", "seq", "at", *fields)}
    told_parts = {(entry.body["id"], part.table, part.first_id, part.count) for entry, part in owners}
    kept_parts = set(Part.objects.filter(batch_id__in=ids).values_list("batch_id", "table", "first_id", "count"))
    with_other_parts = {part[0] for part in told_parts ^ kept_parts}
    for id, entry in zip(ids, entries, strict=True):
        if id in with_other_parts or kept.get(id) != [entry.seq, entry.at, *map(entry.body.get, fields)]:
            yield f"{_label(entry)} differs from log entry {entry.seq}."


class _Original:
    """An original, as its blocks are read back in order."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.is_indexed = True
        self._next = (0, 1)

    def add(self, number: int, first_line: int, data: bytes) -> None:
        block = _unpacked(data)
        self.is_indexed &= bool(block) and (number, first_line) == self._next
        self._next = (number + 1, first_line + block.count(b"\n"))
        self.digest.update(block)


def _unpacked(data: bytes) -> bytes:
    """Nothing, for a block that is damaged or would be larger than any that is written."""
    try:
        fits = 0 < zstandard.frame_content_size(data) <= originals.BLOCK_BYTES
        return zstandard.ZstdDecompressor().decompress(data, allow_extra_data=False) if fits else b""
    except zstandard.ZstdError:
        return b""


def _original_faults(entries: list[Entry]) -> Iterator[str]:
    found = {entry.body["id"]: _Original() for entry in entries}
    blocks = Block.objects.filter(batch_id__in=found).order_by("batch_id", "number")
    for batch_id, number, first_line, data in blocks.values_list("batch_id", "number", "first_line", "data").iterator(
        100
    ):
        found[batch_id].add(number, first_line, bytes(data))
    for entry in entries:
        original = found[entry.body["id"]]
        if original.digest.hexdigest() != entry.body["original_sha256"]:
            yield f"{_label(entry)} has an original that does not match its digest."
        elif not original.is_indexed:
            yield f"{_label(entry)} has an original whose index of lines is wrong."
