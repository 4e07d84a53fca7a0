import csv
import datetime as dt
from collections import Counter

import pytest

from tieout.simulation.day import KINDS, Day
from tieout.simulation.scenario import Scenario
from tieout.simulation.scoring import score
from tieout.simulation.truth import Case, Expected, read_truth

EVERYTHING = Scenario(seed=5, fills=4_000, break_rate=0.08, recoverable_rate=0.06, decoy_rate=0.03)


def ids_of(scenario, column):
    return {row.record().get(column) for row in Day(scenario).rows()} - {None}


def test_a_seed_always_gives_the_same_day_and_another_seed_another():
    first, again, other = (list(Day(Scenario(seed=seed, fills=300)).rows()) for seed in (1, 1, 2))
    assert first == again != other


def test_rows_come_in_the_order_in_which_they_were_written():
    times = [row.written_us for row in Day(EVERYTHING).rows()]
    assert times == sorted(times)


def test_a_small_day_holds_every_kind_of_case_and_every_cause():
    day = Day(EVERYTHING)
    list(day.rows())
    assert {case.kind for case in day.truth} == set(KINDS.values()) - {"wrong-average", "lost-leg"}
    causes = {cause for case in day.truth for expected in case.exceptions for cause in expected.causes}
    assert causes == {
        *("unregistered", "ambiguous", "no-identifier", "trading-system", "exchange", "no-exchange-fill"),
        *("no-firm-fill", "price", "quantity", "time", "side", "instrument", "currency", "conflicting-duplicate"),
        "orphan-correction",
        "account",
        "fee",
        "settle-date",
    }


@pytest.mark.parametrize("column", ["client_order_id", "venue_order_id", "exec_id"])
@pytest.mark.parametrize("restart", [True, False])
def test_two_days_share_ids_only_when_asked(column, restart):
    monday, tuesday = (Scenario(fills=200, date=dt.date(2026, 3, day), restart_ids=restart) for day in (2, 3))
    assert bool(ids_of(monday, column) & ids_of(tuesday, column)) == restart


def test_the_command_writes_a_day_without_a_database(tmp_path, make_tieout):
    arguments = ("--fills", 500, "--date", "2026-05-04", "--break-rate", 0.2, "--kinds", "wrong-price")
    unreachable = {"TIEOUT_DATABASE_URL": f"postgres:///none?host={tmp_path}"}
    result = make_tieout()("simulate", "--output", tmp_path, *arguments, env=unreachable)
    assert result.returncode == 0, result.stderr
    days = Counter(
        row["time"][:10] for side in ("firm", "exchange") for row in csv.DictReader((tmp_path / f"{side}.csv").open())
    )
    assert days["2026-05-04"] >= 500
    assert {case.kind for case in read_truth(tmp_path / "truth.jsonl")} == {"wrong-price"}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [((), "overwrite"), (("--break-rate", "nan"), "shares of all orders"), (("--kinds", "gremlin"), "'gremlin'")],
)
def test_the_command_refuses_bad_options_and_spares_real_files(tmp_path, make_tieout, arguments, complaint):
    (tmp_path / "firm.csv").write_text("real fills")
    result = make_tieout()("simulate", "--output", tmp_path, *arguments)
    assert (result.returncode, complaint in result.stderr) == (2, True)
    assert (tmp_path / "firm.csv").read_text() == "real fills"


TRUTH = [
    Case([Expected("missing-pair", "X", "A", ("price",), ("F1",), ("E1",))]),
    Case([Expected("unknown-key", "X", None, ("unregistered",), (), ("E2",))]),
]
PRICE = {"status": "open", "class": "missing-pair", "venue": "X", "client_order_id": "A", "causes": ["price"]}
PRICE |= {"firm_exec_ids": ["F1"], "exchange_exec_ids": ["E1"]}
STRANGER = PRICE | {"class": "unknown-key", "client_order_id": None, "causes": ["unregistered"]}
STRANGER |= {"firm_exec_ids": [], "exchange_exec_ids": ["E2"]}


@pytest.mark.parametrize(
    ("exported", "verdict"),
    [
        ([PRICE, STRANGER], "2 found (0 misdescribed), 0 missed, 0 false"),
        ([PRICE | {"status": "resolved"}, STRANGER], "1 found (0 misdescribed), 1 missed, 0 false"),
        ([PRICE, PRICE, STRANGER], "2 found (0 misdescribed), 0 missed, 1 false"),
        ([PRICE | {"client_order_id": "B"}, STRANGER], "1 found (0 misdescribed), 1 missed, 1 false"),
        ([PRICE, STRANGER | {"exchange_exec_ids": ["E3"]}], "1 found (0 misdescribed), 1 missed, 1 false"),
        ([PRICE | {"causes": ["time"]}, STRANGER], "2 found (1 misdescribed), 0 missed, 0 false"),
        ([PRICE | {"firm_exec_ids": ["F1", "F2"]}, STRANGER], "2 found (1 misdescribed), 0 missed, 0 false"),
    ],
)
def test_the_score_counts_every_way_of_being_wrong(exported, verdict):
    assert str(score(TRUTH, exported)) == verdict
