"""Reads a table of instruments from a file. A bad row refuses the whole file, since half a table misleads."""

from typing import Any, BinaryIO, get_args

import msgspec

from journal.errors import Refused
from readers.files import read_table
from readers.options import ReadOptions
from readers.spec import Column, Spec
from recon.domain.instruments import table
from recon.domain.instruments.spelling import InstrumentType
from recon.domain.instruments.table import Instrument, NameClash

_OTHER_WORDS = {
    "stock": "share, shares, equity, stk, etf, fund",
    "future": "futures, fut",
    "option": "options, opt, fop",
    "fx": "forex, cash",
    "crypto": "coin",
}
INSTRUMENTS = Spec(
    "instruments",
    (
        Column("symbol", required=True, spellings="ticker, instrument", loose_spellings="contract, product, root"),
        Column(
            "type",
            "choice",
            spellings="instrument type, asset class, security type",
            choices={name: _OTHER_WORDS.get(name, name) for name in get_args(InstrumentType)},
        ),
        Column("multiplier", "number", spellings="contract size, contract multiplier, point value, mult"),
        Column("tick_size", "number", spellings="tick, min tick"),
        Column("currency", "currency", spellings="ccy"),
        Column("isin"),
        Column("cusip"),
        Column("sedol"),
        Column("aliases", spellings="alias, other names"),
    ),
    titles="(?i)instrument|securit|contract",
)
_FAULTS_SHOWN = 10
_CODE_LENGTHS = {"isin": 12, "cusip": 9, "sedol": 7}


def read(stream: BinaryIO, name: str, options: ReadOptions, saved: dict[str, Instrument]) -> dict[str, Instrument]:
    """The file's instruments, checked against one another and against the `saved` ones that they leave in place."""
    found: dict[str, Instrument] = {}
    lines: dict[str, int] = {}
    faults: list[tuple[int, str]] = []
    for rows, rejects in read_table(stream, name, INSTRUMENTS, options).chunks():
        faults += rejects.select("line", "reason").iter_rows()
        for row in rows.iter_rows(named=True):
            try:
                instrument = of_row(row)
            except Refused as refusal:
                faults.append((row["line"], str(refusal)))
                continue
            first_line = lines.setdefault(row["symbol"], row["line"])
            if found.setdefault(row["symbol"], instrument) != instrument:
                faults.append((row["line"], f"line {first_line} says something else about {row['symbol']}"))
        if len(found) > table.MOST_INSTRUMENTS:
            raise Refused(f"{name}: the table may have up to {table.MOST_INSTRUMENTS:,} instruments.")
    if not faults:
        try:
            table.check(saved | found)
        except NameClash as clash:
            places = (f"line {lines[each]}" if each in lines else "the saved table" for each in clash.symbols)
            raise Refused(f"{name}: {clash} ({' and '.join(places)}).") from None
        except ValueError as error:
            raise Refused(f"{name}: {error}.") from None
    if faults:
        shown = "; ".join(f"line {line}: {reason}" for line, reason in sorted(faults)[:_FAULTS_SHOWN])
        more = f"; and {len(faults) - _FAULTS_SHOWN:,} more" if len(faults) > _FAULTS_SHOWN else ""
        raise Refused(f"{name}: {shown}{more}.")
    if not found:
        raise Refused(f"{name}: it holds no instrument.")
    return found


def of_row(row: dict[str, Any]) -> Instrument:
    values = {name: row[name] for name in Instrument.__struct_fields__ if row.get(name) not in (None, "")}
    for kind in _CODE_LENGTHS.keys() & values:
        # A spreadsheet drops the zeros that a code starts with.
        code = values[kind].replace(" ", "").upper()
        values[kind] = code.zfill(_CODE_LENGTHS[kind]) if code.isdigit() else code
    values["aliases"] = list(dict.fromkeys(filter(None, map(str.strip, values.get("aliases", "").split(";")))))
    try:
        return msgspec.convert(values, Instrument, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(str(error).replace("$.", "")) from None
