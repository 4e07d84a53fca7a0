import csv
import io

import polars as pl
from python_calamine import CalamineWorkbook

from access.domain.roles import COMMAND_LINE
from intake.operations import quarantine
from journal import writers
from recon.models import QuarantinedRow
from tests.books import as_csv, fill, order, sample

ROWS = [fill("T1", "C1", 10, "-2.50", 1), fill("=T2", "C1", 5, "0.123456789012345678", 9)]


def files(folder, **rows_by_kind):
    for kind, rows in rows_by_kind.items():
        (folder / f"{kind}.csv").write_text(as_csv(kind, rows))
    return [word for kind in rows_by_kind for word in (f"--{kind}", folder / f"{kind}.csv")]


def test_a_later_run_continues_the_same_books(tieout, tmp_path):
    first = tieout("reconcile", *files(tmp_path, orders=[order("C1", 15)], firm=ROWS))
    assert (first.returncode, first.stderr) == (1, "")
    assert "missing-pair: no-exchange-fill" in first.stdout
    second = tieout("reconcile", *files(tmp_path, exchange=ROWS))
    assert second.returncode == 0
    assert "No open exceptions." in second.stdout

    before = [tieout.export(table) for table in ("fills", "exceptions")]
    assert tieout("rebuild").returncode == 0
    assert [tieout.export(table) for table in ("fills", "exceptions")] == before
    assert tieout("verify").returncode == 0

    table = list(csv.DictReader(io.StringIO(tieout("export", "fills", "--format", "csv").stdout)))
    assert [(row["exec_id"], row["price"]) for row in table[:2]] == [("T1", "-2.50"), ("'=T2", ROWS[1]["price"])]
    tieout("export", "fills", "--output", tmp_path / "fills.xlsx")
    header, *cells = (
        CalamineWorkbook.from_path(tmp_path / "fills.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    shown = [(row[header.index("exec_id")], row[header.index("price")]) for row in cells[:2]]
    assert shown == [("T1", -2.5), ("=T2", ROWS[1]["price"])]


def test_one_unreadable_file_stores_nothing_and_one_bad_row_stops_nothing(tieout, tmp_path):
    good = files(tmp_path, orders=[order("C1", 15)], firm=ROWS)
    (tmp_path / "short.csv").write_text("venue,symbol,side,qty,time\n")
    for name, cause in (("absent.csv", "No such file"), ("short.csv", "price")):
        refused = tieout("reconcile", *good, "--exchange", tmp_path / name)
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
        assert name in refused.stderr
        assert cause in refused.stderr
    assert tieout.export("log") == []

    result = tieout("reconcile", *good, *files(tmp_path, exchange=[fill("T0", "C1", "NaN", 1, 1), *ROWS]))
    assert result.returncode == 2
    assert "exchange.csv, line 2" in result.stdout
    assert "No open exceptions." in result.stdout


def test_a_cell_that_a_spreadsheet_cannot_hold_says_that_it_was_cut():
    table = writers.Table(writers.frames_of([("x" * 40_000,)], {"ids": pl.String}))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(writers.write(table, "xlsx"))))
    assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][0].endswith("exports have it all]")


def test_a_sources_settings_come_from_toml_and_apply_to_its_side_only(tieout, tmp_path):
    (tmp_path / "desk.toml").write_text('[[sources]]\nname = "broker"\ncontract_sizes = { "*" = 0.1 }\n')
    assert tieout("settings", tmp_path / "desk.toml").returncode == 0
    inputs = files(tmp_path, orders=[order("C1", 10)], firm=ROWS[:1], exchange=[ROWS[0] | {"qty": 100}])
    assert tieout("reconcile", *inputs, "--source", "broker").returncode == 0
    assert [row["source"] for row in tieout.export("fills")] == ["main", "broker"]
    assert 'name = "broker"' in tieout("settings").stdout


def test_reconciling_no_file_says_so(tieout):
    result = tieout("reconcile")
    assert (result.returncode, result.stdout.startswith("No file of trades was named")) == (0, True)


def test_a_statement_that_lacks_an_ingested_fill_is_never_reported_as_clean(tieout, tmp_path):
    tieout("ingest", *files(tmp_path, orders=[order("C1", 15)], firm=ROWS, clock=[sample("0.39", 0)]))
    assert tieout("reconcile", *files(tmp_path, exchange=ROWS[:1])).returncode == 1


def test_a_bad_row_that_was_dismissed_no_longer_fails_its_file(database_url, tieout, tmp_path):
    inputs = files(tmp_path, exchange=[fill("T0", "C1", "NaN", 1, 1)])
    assert tieout("reconcile", *inputs, env={"TIEOUT_DATABASE_URL": database_url}).returncode == 2
    quarantine.dismiss(COMMAND_LINE, [QuarantinedRow.objects.get().id], "It is a test trade.")
    again = tieout("reconcile", *inputs, env={"TIEOUT_DATABASE_URL": database_url})
    assert (again.returncode, "Quarantined:" in again.stdout) == (0, False)
