"""Rows as they came, from the stored input."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from tempfile import TemporaryFile

import msgspec

from journal import originals
from journal.models import Batch
from readers.files import original_rows
from readers.options import ReadOptions
from recon.models import ChildFill, OrderEvent

MOST_ROWS = 50


@dataclass(frozen=True)
class Original:
    batch: Batch
    rows: list[tuple[int, str]]  # Line and text.


def of(fill_ids: Sequence[int], event_ids: Sequence[int] = ()) -> list[Original]:
    names: dict[int, dict[int, str | None]] = defaultdict(dict)
    for model, ids, name in ((OrderEvent, event_ids, "client_order_id"), (ChildFill, fill_ids, "exec_id")):
        for batch_id, line, text in model.objects.filter(id__in=ids[:MOST_ROWS]).values_list("batch_id", "line", name):
            names[batch_id][line] = text
    batches = Batch.objects.filter(id__in=list(names)).order_by("id")
    return [Original(batch, sorted(_texts(batch, names[batch.id]).items())) for batch in batches]


def _texts(batch: Batch, names: dict[int, str | None]) -> dict[int, str]:
    if batch.format == "csv" and (found := _physical_lines(batch, names)):
        return found
    options = msgspec.convert(batch.details["options"], ReadOptions)
    with TemporaryFile() as copy:
        copy.writelines(originals.read(batch.id))
        copy.seek(0)
        return original_rows(copy, list(names), options, batch.details["kind"])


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
