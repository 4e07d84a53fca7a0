"""Rows as they came, from the stored input."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from tempfile import TemporaryFile
from typing import BinaryIO

import msgspec

from journal import originals
from journal.errors import Refused
from journal.models import Batch
from readers import tabular
from readers.files import SPECS, original_rows
from readers.options import ReadOptions
from recon.models import ChildFill, OrderEvent

MOST_ROWS = 50
# In the other formats each row names its own fields.
_WITH_HEADERS = ("csv", "xlsx")


@dataclass(frozen=True)
class Original:
    batch: Batch
    rows: list[tuple[int, str]]  # Line and text.

    @cached_property
    def header(self) -> str | None:
        """The names of the columns, separated as the rows' cells are."""
        if self.batch.format not in _WITH_HEADERS or not self.rows:
            return None
        # A text file's header is near its top, but a workbook can only be opened whole.
        with copy_of(self.batch.id, most_blocks=2 if self.batch.format == "csv" else None) as copy:
            try:
                names = tabular.open_table(copy, SPECS[self.batch.details["kind"]], _options(self.batch)).header
            except Refused:
                return None
        return max(",;\t|", key=self.rows[0][1].count).join(names)


def of(fill_ids: Sequence[int], event_ids: Sequence[int] = (), most: int | None = MOST_ROWS) -> list[Original]:
    names: dict[int, dict[int, str | None]] = defaultdict(dict)
    for model, ids, name in ((OrderEvent, event_ids, "client_order_id"), (ChildFill, fill_ids, "exec_id")):
        for batch_id, line, text in model.objects.filter(id__in=ids[:most]).values_list("batch_id", "line", name):
            names[batch_id][line] = text
    batches = Batch.objects.filter(id__in=list(names)).order_by("id")
    return [Original(batch, sorted(_texts(batch, names[batch.id]).items())) for batch in batches]


def _texts(batch: Batch, names: dict[int, str | None]) -> dict[int, str]:
    if batch.format == "csv" and (found := _physical_lines(batch, names)):
        return found
    with copy_of(batch.id) as copy:
        return original_rows(copy, list(names), _options(batch), batch.details["kind"])


@contextmanager
def copy_of(batch_id: int, most_blocks: int | None = None) -> Iterator[BinaryIO]:
    with TemporaryFile() as copy:
        copy.writelines(islice(originals.read(batch_id), most_blocks))
        copy.seek(0)
        yield copy


def _options(batch: Batch) -> ReadOptions:
    return msgspec.convert(batch.details["options"], ReadOptions)


def _physical_lines(batch: Batch, names: dict[int, str | None]) -> dict[int, str] | None:
    """A plain CSV row is one line, which is found without reading the file up to it. None for any other row."""
    found: dict[int, str] = {}
    lines: dict[int, bytes] = {}
    for line, name in sorted(names.items()):
        if line not in lines:
            blocks = list(islice(originals.read_from_line(batch.id, line), 2))
            # The last piece may go on in the next block.
            whole_lines = b"".join(block for _, block in blocks).split(b"\n")[:-1]
            lines = dict(enumerate(whole_lines, start=blocks[0][0]))
        row = lines.get(line, b"").removesuffix(b"\r")
        if not (name and row.isascii() and name.encode() in row and b"\r" not in row and row.count(b'"') % 2 == 0):
            return None
        found[line] = row.decode()
    return found
