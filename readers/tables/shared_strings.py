"""A workbook stores a text once, however many cells show it. Reading the sheet copies it into each of them."""

import zipfile
from array import array
from collections.abc import Callable
from xml.parsers import expat

from journal.errors import Refused
from readers import content
from readers.tables.xml import refuse_doctype

# No cell that shows a shared text is written in fewer bytes.
SMALLEST_CELL_BYTES = len('<c t="s"><v>0</v></c>')


def check_expansion(archive: zipfile.ZipFile, most_bytes: int) -> None:
    tables = [part for part in archive.infolist() if part.filename.lower().endswith("sharedstrings.xml")]
    sheets = [part for part in archive.infolist() if part not in tables]
    most_cells = sum(part.file_size for part in sheets) // SMALLEST_CELL_BYTES
    for table in tables:
        lengths = _lengths(archive, table)
        if max(lengths, default=0) * most_cells > most_bytes:
            _count_cells(archive, sheets, lengths, most_bytes)


def _lengths(archive: zipfile.ZipFile, table: zipfile.ZipInfo) -> "array[int]":
    lengths = array("q")

    def start(name: str, attributes: dict[str, str]) -> None:
        if name.rpartition(":")[2] == "si":
            lengths.append(0)

    def text(characters: str) -> None:
        if lengths:
            lengths[-1] += len(characters.encode())

    _parse(archive, table, start, text)
    return lengths


def _count_cells(
    archive: zipfile.ZipFile, sheets: list[zipfile.ZipInfo], lengths: "array[int]", most_bytes: int
) -> None:
    total, is_shared, longest = 0, False, max(lengths)

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal is_shared
        if name.rpartition(":")[2] == "c":
            is_shared = attributes.get("t") == "s"

    def text(characters: str) -> None:
        nonlocal total
        if is_shared and (number := characters.strip()):
            is_listed = number.isdecimal() and len(number) < 10 and int(number) < len(lengths)
            total += lengths[int(number)] if is_listed else longest
            if total > most_bytes:
                raise Refused(f"its cells hold more than {most_bytes // content.MIB} MiB of text; save it as CSV")

    for sheet in sheets:
        with archive.open(sheet) as opened:
            is_xml = b"<" in opened.read(8)
        if is_xml:
            _parse(archive, sheet, start, text)


def _parse(
    archive: zipfile.ZipFile,
    part: zipfile.ZipInfo,
    start: Callable[[str, dict[str, str]], None],
    text: Callable[[str], None],
) -> None:
    parser = expat.ParserCreate()
    parser.buffer_text, parser.StartElementHandler, parser.CharacterDataHandler = True, start, text
    parser.StartDoctypeDeclHandler = refuse_doctype
    with archive.open(part) as opened:
        parser.ParseFile(opened)
