import re
import shlex
from pathlib import Path

import pytest

from intake.queries import strangers
from tests.recon.statements.desk import TUESDAY, as_file, booked, line, load

ROOT = Path(__file__).resolve().parents[3]


def write(path, rows):
    path.write_bytes(as_file(rows).getvalue())
    return path


def test_the_readme_shows_the_real_output_for_the_sample_files(tieout):
    command, shown = re.search(
        r"^\$ tieout (reconcile .*samples/.*)\n([^$`]*)", (ROOT / "README.md").read_text(), re.M
    ).groups()
    result = tieout(*shlex.split(command), cwd=ROOT)
    assert (result.returncode, result.stdout.strip()) == (1, shown.strip())


def test_an_overdue_statement_is_no_all_clear_and_a_corrected_one_says_what_changed(tieout, tmp_path):
    fills = write(tmp_path / "fills.csv", [booked("F1", 100, "10"), booked("F2", 5, "10", day=TUESDAY)])
    monday = write(tmp_path / "monday.csv", [line("R1", 100, "10")])
    result = tieout("reconcile", "--firm", fills, "--exchange", fills, "--clearing", monday, "--infer-orders")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, f"Overdue: the clearing statement for {TUESDAY}.")

    both = write(tmp_path / "both.csv", [line("R1", 100, "10"), line("R2", 5, "10", TUESDAY)])
    result = tieout("reconcile", "--clearing", both)
    assert result.returncode == 0
    assert "Replaced rows of monday.csv for 2026-06-01 with those of both.csv: 1 unchanged, 0 changed" in result.stdout
    assert tieout("verify").returncode == 0


def test_a_statement_with_no_trade_date_is_refused(tieout, tmp_path):
    (tmp_path / "undated.csv").write_text("Settle Date,Symbol,Side,Qty,Price\n2026-06-02,ACME,buy,1,10\n")
    result = tieout("reconcile", "--clearing", tmp_path / "undated.csv")
    assert result.returncode == 2
    assert "trade date" in result.stderr.replace("_", " ")


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("other_side", "expected"),
    [
        ({"exchange": [booked("E1", 1, "10", "A", venue="NYSE")]}, ["venue"]),
        ({"exchange": [booked("E1", 1, "10", "BROKER-7")]}, ["order id"]),
        ({"clearing": [line("R1", 1, "10", symbol="037833100X")]}, ["trade"]),
        ({"exchange": [booked("E1", 1, "11", "A")]}, []),
        ({"clearing": [line("R1", 1, "11")]}, []),
    ],
)
def test_two_sides_with_nothing_in_common_are_told_in_one_line(other_side, expected):
    batches = load(firm=[booked("F1", 1, "10", "A")], **other_side)
    assert [found.lacking for found in strangers.in_load(batches)] == expected
