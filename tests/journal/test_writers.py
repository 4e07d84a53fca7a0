import polars as pl
import pytest

from journal import writers

SCHEMA = {"id": pl.Int64, "names": pl.List(pl.String), "said": pl.Struct({"what": pl.String})}
ROWS = [
    {"id": 1, "names": ['a "b"', "c\n\\", "é", "1"], "said": {"what": "null"}},
    {"id": 2, "names": [], "said": {"what": None}},
    {"id": None, "names": None, "said": None},
]


@pytest.mark.parametrize("shape", [dict, lambda row: tuple(row.values())])
@pytest.mark.parametrize("rows", [ROWS, ROWS[2:]])
def test_lists_and_records_come_through_a_frame_unchanged(rows, shape):
    assert pl.concat(writers.frames_of(map(shape, rows), SCHEMA)).to_dicts() == rows
