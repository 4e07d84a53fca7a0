"""Statements and payout lists as files. Read them in one snapshot."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

import polars as pl

from journal import writers
from journal.domain.words import MINUS, exact
from journal.errors import Missing, Refused
from rebates.domain.documents import statements, workbook
from rebates.domain.documents.sections import Column, Document, Row, Section
from rebates.models import Statement
from rebates.queries import figures

FORMATS = {"pdf": "application/pdf", "xlsx": writers.FORMATS["xlsx"], "csv": writers.FORMATS["csv"]}


def statement_file(statement: Statement, format: str) -> tuple[str, bytes]:
    """Its name and its bytes. The CSV is one table, whose amounts add up to what is payable."""
    found = figures.of(statement)
    document = statements.statement(found)
    if format != "csv":
        return _written(document, format)
    deals = statements.deals_section(found)
    blank = [None] * (len(deals.columns) - 1)
    rows = chain(
        (("Deal", *row) for row in deals.rows()),
        ((label, *blank, amount) for label, amount in found.balance.beyond_deals()),
    )
    return f"{document.file_name}.csv", _csv([Column("Item"), *deals.columns], [(deals, rows)])


def payout_file(chosen: Sequence[Statement], format: str) -> tuple[str, bytes]:
    document = statements.payout_list(figures.payments(_worth_sending(chosen)), name_of("payouts", chosen))
    if format != "csv":
        return _written(document, format)
    parts = [(each, [*each.rows(), each.total or ()]) for each in document.overview]
    return f"{document.file_name}.csv", _csv(document.overview[0].columns, parts)


def all_files(chosen: Sequence[Statement]) -> Iterator[tuple[str, bytes]]:
    """The payout list, and each partner's statement as a PDF and a workbook. No two have one name, in any case."""
    yield from (payout_file(chosen, format) for format in ("xlsx", "pdf"))
    taken = set()
    for statement in _worth_sending(chosen):
        document = statements.statement(figures.of(statement))
        if document.file_name.casefold() in taken:
            document = replace(document, file_name=f"{document.file_name}-{statement.id}")
        taken.add(document.file_name.casefold())
        yield from (_written(document, format) for format in ("pdf", "xlsx"))


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """A piece for each file, so that a download starts at once."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, written in files:
            archive.writestr(name, written)
            yield pipe.drain()
    yield pipe.drain()


def name_of(what: str, chosen: Sequence[Statement]) -> str:
    """With the partner, programme and period, where all of the statements have the same."""
    shared = ({getattr(each, name) for each in chosen} for name in ("partner", "programme", "period"))
    return statements.file_name(what, *(own.pop() for own in shared if len(own) == 1))


def _worth_sending(chosen: Sequence[Statement]) -> list[Statement]:
    found = [s for s in chosen if s.deals or s.total or s.carried or s.brought_forward or s.carried_forward]
    if not found:
        raise Missing("No statement there has anything on it.")
    return found


def _written(document: Document, format: str) -> tuple[str, bytes]:
    if format == "xlsx":
        return f"{document.file_name}.xlsx", workbook.write(document)
    if format != "pdf":
        raise Refused(f"A document can be had as {', '.join(FORMATS)}.")
    from rebates.domain.documents import pdf

    return f"{document.file_name}.pdf", pdf.write(document)


def _csv(columns: Sequence[Column], parts: Iterable[tuple[Section, Iterable[Row]]]) -> bytes:
    def cells(section: Section, row: Row) -> list[str | None]:
        return [
            _padded(cell, section.least_places(column))
            if isinstance(cell, Decimal)
            else None
            if cell is None
            else str(cell)
            for cell, column in zip(row, columns, strict=True)
        ]

    rows = (cells(section, row) for section, own in parts for row in own)
    frames = writers.frames_of(rows, {column.name: pl.String for column in columns})
    return b"".join(
        writers.write(writers.Table(frames, [column.name for column in columns if column.is_number]), "csv")
    )


def _padded(number: Decimal, least_places: int) -> str:
    return exact(number, least_places).replace(",", "").replace(MINUS, "-")


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self._pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
