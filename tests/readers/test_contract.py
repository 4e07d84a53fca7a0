"""What every format must do."""

import io
import random

import pytest

from journal.errors import Refused
from readers.files import original_rows
from readers.options import ReadOptions
from readers.preview import preview
from readers.values.numbers import PLAIN
from tests.readers.reading import loaded
from tests.readers.samples import COMPARED, EXPECTED, SAMPLES

OPTIONS = {"venue": "XNYS", "timezone": "UTC"}
TEXTS = [name for name in SAMPLES if name not in ("gzip", "parquet", "xlsx")]
RESAVED = {
    "with a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "as UTF-16 from Windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "with old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "with blank lines": lambda text: f"\n{text}\n\n".encode(),
    "with no last line end": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_is_recognised_and_gives_the_same_fills(name):
    format, data = SAMPLES[name]
    result = loaded(data, **OPTIONS)
    assert (result.format, result.reasons) == (format, [])
    assert result.fills.select(COMPARED).rows() == EXPECTED


@pytest.mark.parametrize("name", SAMPLES)
def test_a_fills_line_finds_its_row_in_the_stored_original(name):
    result = loaded(SAMPLES[name][1], **OPTIONS)
    lines = result.fills["line"].to_list()
    rows = original_rows(io.BytesIO(result.original), lines, ReadOptions(**OPTIONS), "exchange")
    assert [("ACME" in rows[line], "BOLT" in rows[line]) for line in lines] == [(True, False), (False, True)]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_preview_shows_what_a_load_would_store(name):
    shown = preview(io.BytesIO(SAMPLES[name][1]), name, "exchange", ReadOptions(**OPTIONS))
    assert [tuple(row[column] for column in COMPARED) for row in shown.rows] == EXPECTED


@pytest.mark.parametrize("name", TEXTS)
def test_saving_a_file_another_way_changes_no_fill(name):
    for how, resave in RESAVED.items():
        assert loaded(resave(SAMPLES[name][1].decode()), **OPTIONS).fills.select(COMPARED).rows() == EXPECTED, how


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice(
            [
                b"",
                b'"',
                b"\n",
                b",",
                b"|",
                b"\x00",
                b"\xff",
                b"-",
                b"9" * 30,
                b"e999",
                b"[",
                b"{",
                b"\\ud800",
                b"=",
                b".",
                chance.randbytes(1),
                bytes(data[chance.randrange(len(data) + 1) :][:40]),
            ]
        )
        data[at : at + chance.choice([0, 0, 1, 1, 5, 40, 10**6])] = piece
    return bytes(data)


def check_damaged(data, kind):
    try:
        result = loaded(data, kind, **OPTIONS)
    except Refused as refused:
        assert "\n" not in str(refused)
        return
    fills = result.fills
    assert not set(fills["line"]) & set(result.rejects["line"])
    assert fills["line"].is_unique().all()
    assert all(fills[name].str.contains(PLAIN).fill_null(False).all() for name in ("qty", "price"))
    assert not fills["valid_us"].has_nulls()
    assert not fills["venue"].has_nulls()
    assert not any(
        "\x00" in cell for row in fills.rows() + result.rejects.rows() for cell in row if isinstance(cell, str)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_quarantined_or_refused_and_never_crashes(name):
    chance = random.Random(name)
    for _ in range(25):
        check_damaged(damaged(SAMPLES[name][1], chance), chance.choice(["firm", "firm", "exchange", "orders"]))
