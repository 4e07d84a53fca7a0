"""ISINs, CUSIPs and SEDOLs, each of which ends in a check digit."""

from importlib import import_module

import polars as pl

from readers.values.parsed import Parsed, by_distinct

# The module of python-stdnum that checks each, and its length.
CODES = {"isin": ("stdnum.isin", 12), "cusip": ("stdnum.cusip", 9), "sedol": ("stdnum.gb.sedol", 7)}


def parse_code(column: pl.Series, name: str) -> Parsed:
    module, length = CODES[name]
    is_valid = import_module(module).is_valid
    # A spreadsheet drops the leading zeros of a code that is all digits.
    codes = {cell: cell.strip('="').replace(" ", "").upper().zfill(length) for cell in column.drop_nulls().unique()}
    valid = {cell: code if code.strip("0") else None for cell, code in codes.items() if is_valid(code)}
    reason = f"is not a valid {name.upper()}: its form or its check digit is wrong"
    return Parsed(by_distinct(column, valid), by_distinct(column, dict.fromkeys(codes.keys() - valid.keys(), reason)))
