import io
import os
import tempfile
from collections.abc import Hashable
from functools import cached_property
from typing import IO

import polars as pl

Places = dict[Hashable, tuple[int, int]]  # Each frame's offset in the file, and its length.


class Spool:
    """Rows that have just been stored, in columns, which saves reading them back from PostgreSQL."""

    def __init__(self) -> None:
        self.places: Places = {}

    @classmethod
    def of_another_process(cls, descriptor: int, places: Places) -> "Spool":
        spool = cls()
        spool.file, spool.places = os.fdopen(descriptor, "rb"), places
        return spool

    @cached_property
    def file(self) -> IO[bytes]:
        """It has no name, so no trade is left in the temporary folder however the process ends."""
        return tempfile.TemporaryFile()

    def __del__(self) -> None:
        if "file" in vars(self):
            self.file.close()

    def __contains__(self, key: Hashable) -> bool:
        return key in self.places

    def keep(self, key: Hashable, rows: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        rows.write_ipc_stream(buffer)
        self.places[key] = self.file.tell(), buffer.tell()
        self.file.write(buffer.getbuffer())
        self.file.flush()

    def read(self, key: Hashable) -> pl.DataFrame:
        offset, length = self.places[key]
        return pl.read_ipc_stream(os.pread(self.file.fileno(), length, offset))
