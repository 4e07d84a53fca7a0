"""What a program that runs Tieout each night can rely on."""

import io
import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from journal import writers
from journal.errors import Refused
from tests.books import as_csv, fill, order, reconcile
from tests.commands import MANAGE
from tieout.management import exported

DAY = 86_400


def test_the_json_summary_tells_new_exceptions_from_those_carried_over(tieout, tmp_path):
    def run(**rows_by_kind):
        for kind, rows in rows_by_kind.items():
            (tmp_path / kind).write_text(as_csv(kind, rows))
        done = tieout(
            "reconcile", "--json", *(word for kind in rows_by_kind for word in (f"--{kind}", tmp_path / kind))
        )
        told = json.loads(done.stdout)
        assert told["exit_status"] == done.returncode
        return told, {name: [case["client_order_id"] for case in listed] for name, listed in told["exceptions"].items()}

    pair = fill("E", "A", 1, "10.00", 0)
    firm = [pair, fill("F1", "A", 10, "10.00", 5), fill("F2", "B", 20, "10.00", 9)]
    told, found = run(orders=[order(name, 100) for name in "ABC"], firm=firm, exchange=[pair])
    assert (told["exit_status"], sorted(found["new"]), found["carried_over"]) == (1, ["A", "B"], [])

    told, found = run(
        exchange=[fill("X1", "A", 10, "10.00", 5), fill("X3", "C", 5, "10.10", 7), fill("X4", "C", "?", 1, 8)]
    )
    assert found == {"new": ["C"], "carried_over": ["B"], "closed": ["A"]}
    assert (told["exit_status"], [row["line"] for row in told["files"][0]["quarantined"]]) == (2, [4])
    assert told["risk"] == [{"currency": "USD", "count": 2, "gross_value": "250.5", "net_cash": "149.5"}]
    assert (told["fills"]["matched"], told["fills"]["exception"]) == (4, 2)


@pytest.fixture
def two_days_at_two_venues(db):
    for name, at, venue in (("A", 0, "XNYS"), ("B", DAY, "XNYS"), ("C", DAY, "XLON")):
        pair = fill(f"M{name}", name, 1, "10.00", at + 1, venue=venue)
        lone = fill(f"F{name}", name, "0.125", "10.00", at + 9, venue=venue)
        reconcile(orders=[order(name, 100, at, venue=venue)], firm=[pair, lone], exchange=[pair])
    reconcile(exchange=[fill("XA", "A", "0.125", "10.00", 9)])


def parquet(table, statuses=(), venues=(), **days):
    chosen = exported.table(table, exported.Selection(statuses, venues, **days))
    return pl.read_parquet(io.BytesIO(b"".join(writers.write(chosen, "parquet"))))


@pytest.mark.parametrize(
    ("chosen", "orders"),
    [
        ({}, "ABC"),
        ({"statuses": ["open"]}, "BC"),
        ({"venues": ["XNYS"]}, "AB"),
        ({"first_day": date(2026, 6, 4)}, "BC"),
        ({"last_day": date(2026, 6, 3)}, "A"),
        ({"statuses": ["resolved"], "venues": ["XLON"]}, ""),
    ],
)
def test_exceptions_are_chosen_by_status_venue_and_day(two_days_at_two_venues, chosen, orders):
    assert "".join(parquet("exceptions", **chosen)["client_order_id"]) == orders


def test_fills_and_the_log_are_chosen_too(two_days_at_two_venues):
    assert list(parquet("fills", ["exception"], ["XNYS"])["exec_id"]) == ["FB"]
    assert sorted(parquet("fills", last_day=date(2026, 6, 3))["exec_id"]) == ["FA", "MA", "MA", "XA"]
    assert 0 < parquet("log", venues=["XLON"]).height < parquet("log").height
    assert parquet("log", last_day=date(2020, 1, 1)).is_empty()
    assert parquet("statements", ["closed"]).is_empty()
    with pytest.raises(Refused, match="It is one of: open, resolved"):
        parquet("exceptions", ["matched"])


def test_parquet_holds_exact_numbers_and_real_times(two_days_at_two_venues):
    [case] = parquet("exceptions", venues=["XLON"]).to_dicts()
    assert (case["qty"], case["risk_delta_cash"]) == (Decimal("0.125"), Decimal("1.25"))
    assert (case["trade_date"], case["causes"], case["resolved_at"]) == (date(2026, 6, 4), ["no-exchange-fill"], None)
    assert parquet("fills")["valid_time"].min() == datetime(2026, 6, 3, 14, 30, 1, tzinfo=UTC)


def test_the_manuals_pandas_example_runs(tieout, tmp_path):
    (tmp_path / "firm.csv").write_text(as_csv("firm", [fill("F", "A", 3, "10.50", 1)]))
    (tmp_path / "exchange.csv").write_text(as_csv("exchange", [fill("X", "A", 3, "10.00", 1)]))
    tieout("reconcile", "--firm", "firm.csv", "--exchange", "exchange.csv", "--infer-orders", cwd=tmp_path)
    manual = (MANAGE.parent / "docs" / "commands.md").read_text()
    command, program = re.search(r"```sh\ntieout (export .*?)\n```\s+```python\n(.*?)```", manual, re.DOTALL).groups()
    assert tieout(*command.split(), cwd=tmp_path).returncode == 0
    assert "31.5" in subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
