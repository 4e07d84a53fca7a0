"""Headers, the rows around the data, and each container's own traps."""

import gzip
import io
import json
import zipfile
from functools import partial

import polars as pl
import pytest
import xlsxwriter

from readers import content
from tests.readers.reading import HEADER, NOON, fills_with, loaded, refusal, us
from tests.readers.samples import COMPARED, CSV, EXPECTED, SHEET, TYPED, parquet, workbook

ROW = f"XNYS,ACME,buy,10,20,{NOON}"


def test_a_german_excel_file_gives_the_clean_files_result():
    data = (
        "Ausführungen März;;;;;;\r\n;;;;;;\r\nWertpapier;Kauf/Verkauf;Stück;Kurs;Währung;Datum;Uhrzeit\r\n"
        "MÜV2 ; Verkauf;1.200;187,25 €;eur;02.03.2026;10:00:01\r\n;;;;;;\r\nSumme;;1.200;;;;\r\n"
    )
    result = loaded(data.encode("cp1252"), venue="XETR", timezone="Europe/Berlin")
    assert result.reasons == []
    assert result.fills.select("line", "symbol", "side", "qty", "price", "currency", "valid_us").rows() == [
        (4, "MÜV2", "sell", "1200", "187.25", "EUR", us("2026-03-02T09:00:01Z"))
    ]


def test_common_headers_need_no_mapping():
    data = b"Exec ID,Order ID,Ticker,B/S,LastQty,Trade Price,Transact Time\n" + CSV.partition(b"\n")[2]
    assert loaded(data, venue="XNYS").fills.select(COMPARED).rows() == EXPECTED


def test_a_firms_bare_order_id_is_read_as_its_own_and_as_the_venues():
    data = fills_with("Order ID", "7")
    assert loaded(data, "firm").fills.select("client_order_id", "venue_order_id").row(0) == ("7", "7")
    assert loaded(data, "exchange").fills.select("client_order_id", "venue_order_id").row(0) == (None, "7")


def test_two_columns_that_could_be_meant_are_asked_about():
    data = fills_with("LastPx", "19.5")
    assert "'price' or 'LastPx'; choose with the setting `columns.price`" in refusal(data)
    assert loaded(data, columns={"price": "LastPx"}).fills["price"].to_list() == ["19.5"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "empty"),
        ("venue,symbol,side,qty,time\n", "no column for price"),
        ("order id,symbol,side,qty,price,time\n", "--venue"),
        (b"%PDF-1.7\n\x00\x01\x02", "format"),
        ("Dear desk, here it is", "format"),
        ("<html></html>", "no table"),
        ("<trades/>", "Flex"),
        ('{"fills": [{"qty": 1},', "not valid JSON"),
        (gzip.compress(CSV)[:-12], "damaged"),
        (parquet(TYPED)[:-20], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_file_that_cannot_be_read_is_refused_in_one_line_that_names_the_cause(data, cause):
    assert cause in refusal(data)


def test_a_file_with_no_rows_is_no_error():
    assert [loaded(data).fills.height for data in (HEADER, "[]", '{"fills": []}')] == [0, 0, 0]


def test_a_misshapen_row_is_quarantined_with_its_line_and_the_others_go_on():
    data = f'{HEADER},note\n{ROW},"two\nlines"\n{ROW},1,234\n{ROW},"open\n{ROW},\n\n{ROW}\n{ROW[:-3]}'
    result = loaded(data)
    assert result.fills["line"].to_list() == [2, 6, 8]
    assert result.rejects.select("line", "text").rows() == [(4, f"{ROW},1,234"), (5, f'{ROW},"open'), (9, ROW[:-3])]
    assert json.loads(result.rejects["fields"][0])["symbol"] == "ACME"


def test_a_company_called_total_is_not_a_totals_row():
    result = loaded("symbol,side,qty,price,time\nTOTAL,buy,1,2,\nTotal,,1,,\n", venue="XPAR")
    assert result.rejects.select("line", "reason").rows() == [(2, "time is empty")]


@pytest.mark.parametrize("size", [7, 64, 150])
def test_where_the_blocks_fall_changes_nothing(monkeypatch, size):
    data = f'title\r\n{HEADER},note\r\n{ROW},"é\r\nb"\r\n{ROW},x,y\r\n' + f"{ROW},é\r\n" * 3
    whole = loaded(data)
    blocks = content.utf8_blocks
    monkeypatch.setattr(content, "utf8_blocks", lambda stream, encoding, asked=size: blocks(stream, encoding, asked))
    cut = loaded(data)
    assert (cut.fills.rows(), cut.rejects.rows()) == (whole.fills.rows(), whole.rejects.rows())
    assert whole.fills["line"].to_list() == [3, 6, 7, 8]


def test_orders_keep_their_status_and_need_a_size_while_accepted():
    data = "venue,client_order_id,symbol,side,qty,time,status\n" + "".join(
        f"V,A,ACME,buy,{qty},{NOON},{status}\n" for qty, status in [("5", ""), ("", "Canceled"), ("", ""), ("5", "odd")]
    )
    result = loaded(data, "orders")
    assert result.orders.select("qty", "status").rows() == [("5", "accepted"), (None, "cancelled")]
    assert result.rejects["line"].to_list() == [4, 5]


def test_a_bust_needs_the_id_of_its_fill_or_else_its_figures():
    result = loaded(f"{HEADER},action,ref_exec_id\nV,,,,,{NOON},bust,E1\n{ROW},bust,\nV,ACME,,,,{NOON},bust,\n")
    assert result.fills.select("action", "ref_exec_id", "qty").rows() == [("bust", "E1", "0"), ("bust", None, "10")]
    assert "names no fill" in result.reasons[0]


def test_json_numbers_are_exact_and_a_bad_record_is_quarantined_alone():
    record = '{"venue":"V","symbol":"A","side":"buy","qty":%s,"price":0.1234567890123456780,"time":"' + NOON + '"}'
    result = loaded("\n".join([record % "1.234", "{broken", record % "NaN", record % "[1]", "7"]))
    assert result.fills.select("qty", "price").rows() == [("1.234", "0.123456789012345678")]
    assert result.rejects["line"].to_list() == [2, 3, 4, 5]


def test_a_stored_number_is_not_respelled_by_a_decimal_comma():
    sheet = [SHEET[0], [*SHEET[1][:4], "1.200", 1.234, SHEET[1][6]]]
    fills = loaded(workbook({"Trades": sheet}), venue="V", timezone="UTC", decimal_mark=",").fills
    assert fills.select("qty", "price").rows() == [("1200", "1.234")]


def test_an_id_too_long_for_a_float_is_quarantined():
    read = partial(loaded, venue="V", timezone="UTC")
    sheet = read(workbook({"Trades": [SHEET[0], [123456789012345678, *SHEET[1][1:]], [1234, *SHEET[1][1:]]]}))
    floats = read(parquet(TYPED.with_columns(exec_id=pl.Series([9007199254740993.0, 1234.0]))))
    for result in (sheet, floats):
        assert result.fills["exec_id"].to_list() == ["1234"]
        assert "digits are lost" in result.reasons[0]


def test_two_sheets_that_fit_are_asked_about():
    data = workbook({"Monday": SHEET, "Tuesday": SHEET[:2]})
    assert "`sheet`" in refusal(data, venue="V", timezone="UTC")
    assert loaded(data, venue="V", timezone="UTC", sheet="Tuesday").fills.height == 1


def far_corner():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    return out.getvalue()


def packed_workbook():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * (20 << 20))
    return out.getvalue()


def one_text_in_many_cells():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for row in range(200):
            sheet.write_row(row, 0, ["x" * 30_000] * 100)
    return out.getvalue()


def zipped(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def test_a_zip_of_one_file_is_that_file():
    result = loaded(zipped(**{"fills.csv": CSV, "__MACOSX/._fills.csv": b"x"}), venue="XNYS")
    assert (result.fills.select(COMPARED).rows(), result.original) == (EXPECTED, CSV)
    assert "'one', 'two'" in refusal(zipped(one=CSV, two=CSV))


EXCESSES = {
    "MiB of text": one_text_in_many_cells,
    "unpacks to more than 200": lambda: zipped(fills=f"{ROW}\n" * 1_000_000),
    "unpacks to more": lambda: gzip.compress(f"{ROW}\n".encode() * 1_000_000),
    "times its size": packed_workbook,
    "which no trade file does": lambda: parquet(pl.select(qty=pl.repeat(1, 20_000_000, dtype=pl.Int8))),
    "cells": far_corner,
    "line longer": lambda: f"{HEADER}\n" + "x" * (2 << 20),
    "message longer": lambda: "8=FIX.4.4|58=" + "x" * (2 << 20),
    "columns": lambda: HEADER + ",x" * 2000,
    "JSON is nested too deeply": lambda: "[" * 100_000,
    "XML is nested too deeply": lambda: "<FlexQueryResponse>" + "<a>" * 100_000,
    "DOCTYPE": lambda: '<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><FlexQueryResponse>&b;</FlexQueryResponse>',
}


@pytest.mark.parametrize("cause", EXCESSES)
def test_oversized_nested_or_expanding_input_is_refused(cause):
    assert cause in refusal(EXCESSES[cause]())
