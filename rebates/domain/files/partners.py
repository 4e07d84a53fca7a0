import re
from collections import defaultdict
from dataclasses import replace
from typing import BinaryIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, schemas, tabular
from readers.files import read_table
from readers.options import ReadOptions
from readers.preview import Preview
from readers.spec import Column, Spec
from rebates.domain.changes import UNDATED
from rebates.domain.files.parsed import USUAL, ParsedFile, parse, preview_of
from rebates.domain.programmes import effective_us
from rebates.domain.terms import Membership, Terms

PARTNERS = Spec(
    "partners",
    (
        Column("partner", required=True, spellings="partner id, ib, introducing broker", loose_spellings="name"),
        Column("programme", required=True, spellings="program", loose_spellings="plan, scheme"),
        Column("master", spellings="master ib, master partner, parent"),
        Column("effective_from", spellings="effective, effective date, valid from, from, since, start date"),
    ),
)
SCHEMA = pl.Schema({"line": pl.Int64, **{column.name: pl.String for column in PARTNERS.columns}})


def read_partners(stream: BinaryIO, name: str, options: ReadOptions = USUAL) -> ParsedFile:
    file = parse(name, "partners", read_table(stream, name, PARTNERS, options), SCHEMA, options)
    mapped = tabular.MappedTable(tabular.open_table(content.unpacked(stream), PARTNERS, options), PARTNERS, options)
    return replace(file, keeps_masters="master" not in mapped.places)


def preview(stream: BinaryIO, name: str, options: ReadOptions) -> Preview:
    return preview_of(stream, name, PARTNERS, options, lambda: read_partners(stream, name, options))


def _as_iso(written: str, date_order: str | None) -> str:
    """Spreadsheets write 16/11/2026, whose order only the file's setting can make sure of."""
    if not (found := re.fullmatch(r"([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})( .*)?", written)):
        return written
    if date_order not in ("dmy", "mdy"):
        raise Refused(
            f'effective_from {written!r} needs the order of its day and month; set `date_order` to "dmy" or "mdy"'
        )
    day, month = (found[1], found[2]) if date_order == "dmy" else (found[2], found[1])
    return f"{found[3]}-{month:0>2}-{day:0>2}{found[4] or ''}"


def memberships(file: ParsedFile, terms: Terms) -> tuple[ParsedFile, dict[int, Membership]]:
    """What each line says, and the file with the lines that cannot be dated, or that disagree, quarantined."""
    found, faults = {}, {}
    for line, partner, programme, master, start in file.rows.iter_rows():
        zone = history[0].programme.timezone if (history := terms.programmes.get(programme)) else None
        try:
            start_us = UNDATED if start is None else effective_us(_as_iso(start, file.options.date_order), zone)
            found[line] = Membership(0, start_us, partner, programme, master)
        except Refused as refusal:
            faults[line] = str(refusal)
    statements = defaultdict(set)
    for member in found.values():
        statements[member.name, member.effective_us].add(member)
    for line, member in list(found.items()):
        if len(statements[member.name, member.effective_us]) > 1:
            faults[line] = f"another row gives {member.name} other terms from the same date"
            del found[line]
    unread = [
        (line, faults[line], ",".join(cell or "" for cell in cells.values()), msgspec.json.encode(cells).decode())
        for cells in file.rows.iter_rows(named=True)
        if (line := cells.pop("line")) in faults
    ]
    rejects = pl.concat([file.rejects, pl.DataFrame(unread, schemas.REJECTS, orient="row")])
    return replace(file, rejects=rejects), found
