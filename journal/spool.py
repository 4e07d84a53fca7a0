import io
import tempfile
import threading
from collections.abc import Hashable

import polars as pl

_IN_MEMORY_BYTES = 16 << 20


class Spool:
    """Rows that this process has just stored, in columns, which saves it from reading them back from PostgreSQL."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (it lasts as long as this does)
        self._places: dict[Hashable, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __del__(self) -> None:
        self._file.close()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._places

    def keep(self, key: Hashable, rows: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        rows.write_ipc_stream(buffer)
        self._places[key] = self._file.seek(0, 2), buffer.tell()
        self._file.write(buffer.getbuffer())

    def read(self, key: Hashable) -> pl.DataFrame:
        offset, length = self._places[key]
        with self._lock:
            self._file.seek(offset)
            content = self._file.read(length)
        return pl.read_ipc_stream(content)
