"""A file that is sent again less a row, and the extracts that must not be mistaken for one."""

import random

import polars as pl
import pytest

from compliance.queries.trail import Told
from escalation.operations import settling
from journal import bulk
from journal.domain.time import DAY_US, SECOND_US
from journal.models import Entry
from recon.domain.statements import corrected_rows, omissions
from recon.models import ChildFill
from recon.operations import batch_status, ingest
from tests.books import fill, reconcile
from tests.escalation import stories
from tests.escalation.by_hand import upload, waiting
from tests.recon.statements.desk import TUESDAY, as_file, booked, breaks, line, load, plain_row

FILLS = [booked(f"F{n}", 100, f"{n}0", at=f"1{n}:00:00", account="P1") for n in range(1, 6)]
SHOWN = [fill | {"exec_id": f"E{n}"} for n, fill in enumerate(FILLS, 1)]


def less(rows, *numbers):
    return [row for n, row in enumerate(rows, 1) if n not in numbers]


def told():
    return [Told(entry).sentence for entry in Entry.objects.filter(kind__startswith="statement.").order_by("seq")]


def withdraw(batch):
    batch_status.withdraw(batch, "system", "It was a draft.")
    settling.settle()


@pytest.mark.django_db
class TestInTheBooks:
    def test_a_dropped_row_is_taken_out_until_the_file_is_withdrawn(self):
        load(firm=FILLS, exchange=SHOWN)
        (again,) = load(exchange=less(SHOWN, 3))
        assert breaks() == ["no-exchange-fill F3 -100 3000"]
        assert [text.split(": ")[1] for text in told()] == ["4 unchanged, 0 changed, 1 taken out, 0 added."]
        withdraw(again)
        assert breaks() == []

    def test_dropping_a_row_that_the_firm_never_had_ends_its_exception(self):
        load(firm=less(FILLS, 3), exchange=SHOWN)
        load(exchange=less(SHOWN, 3))
        assert breaks() == []

    def test_the_firms_own_file_is_restated_in_the_same_way(self):
        load(firm=FILLS, exchange=SHOWN)
        load(firm=[*less(FILLS, 3, 5), FILLS[4] | {"price": "51"}])
        assert breaks() == ["no-firm-fill E3 100 -3000", "price E5 F5 0 100"]

    @pytest.mark.parametrize("end", [1, 5])
    @pytest.mark.parametrize(("covers", "left"), [("part", "[]"), ("whole", "no-exchange-fill")])
    def test_a_row_dropped_at_either_end_is_in_doubt_until_someone_says(self, end, covers, left):
        load(firm=FILLS, exchange=SHOWN)
        (again,) = load(exchange=less(SHOWN, end))
        assert breaks() == [f"omitted E{end} F{end} 0 0"]
        assert f"omits 1 row (E{end}). The files do not show" in told()[0]
        if covers == "part":
            withdraw(again)
        load(exchange=less(SHOWN, end), covers=covers)
        assert left in str(breaks()) and "omitted" not in str(breaks())

    def test_a_row_in_doubt_keeps_its_own_exception(self):
        load(firm=less(FILLS, 5), exchange=SHOWN)
        load(exchange=less(SHOWN, 5))
        assert [found.split()[1] for found in breaks()] == ["E5"]

    def test_both_sides_may_drop_the_same_last_row(self):
        load(firm=FILLS, exchange=SHOWN)
        load(firm=less(FILLS, 5), exchange=less(SHOWN, 5))
        assert breaks() == []

    @pytest.mark.parametrize("dropped", [3, 5])
    def test_a_row_that_is_listed_once_more_counts_again(self, dropped):
        load(firm=FILLS, exchange=SHOWN)
        load(exchange=less(SHOWN, dropped))
        load(exchange=SHOWN[::-1])
        assert breaks() == []

    def test_a_row_stays_out_while_any_file_that_drops_it_counts(self):
        load(firm=FILLS, exchange=SHOWN[:4])
        load(exchange=SHOWN)
        (first,) = load(exchange=less(SHOWN, 3))
        load(exchange=less(SHOWN, 3)[::-1])
        withdraw(first)
        assert (breaks(), len(told())) == (["no-exchange-fill F3 -100 3000"], 1)

    def test_overlapping_exports_lose_nothing_and_say_nothing(self):
        load(firm=FILLS, exchange=SHOWN[:3])
        load(exchange=SHOWN[1:])
        assert (breaks(), told()) == ([], [])

    def test_an_extract_that_adds_nothing_is_said_to_be_one(self):
        load(firm=FILLS, exchange=SHOWN)
        load(exchange=SHOWN[:2])
        assert breaks() == []
        assert told()[0].endswith("omits 3 rows (E3, E4, E5). Took it for an extract, so what it omits still counts.")

    def test_rows_with_no_exec_ids_are_counted(self):
        twins = [row | {"exec_id": ""} for row in (*SHOWN[:3], *SHOWN[2:])]
        load(firm=[*FILLS, FILLS[2] | {"exec_id": "F6"}], exchange=twins)
        load(exchange=less(twins, 3))
        assert [found.split()[-2:] for found in breaks()] == [["-100", "3000"]]

    @pytest.mark.parametrize("with_the_file", [True, False])
    def test_a_row_may_be_both_dropped_and_busted(self, with_the_file):
        bust = SHOWN[2] | {"exec_id": "B3", "action": "bust", "ref_exec_id": "E3"}
        load(firm=less(FILLS, 3), exchange=SHOWN)
        load(exchange=less(SHOWN, 3) + [bust] * with_the_file)
        load(exchange=[bust])
        assert breaks() == []

    @pytest.mark.parametrize(
        ("again", "left"), [(SHOWN, ["no-firm-fill E3 100 -3000"]), (less(SHOWN, 3), []), (SHOWN[:3], [])]
    )
    def test_a_list_that_drops_a_bust_and_keeps_its_fill_brings_the_fill_back(self, again, left):
        bust = {"exec_id": "B3", "action": "bust", "ref_exec_id": "E3"}
        load(firm=[*FILLS, FILLS[2] | bust | {"ref_exec_id": "F3"}], exchange=[*SHOWN, SHOWN[2] | bust])
        (batch,) = load(exchange=again)
        assert breaks() == left
        withdraw(batch)
        assert breaks() == []

    def test_a_row_that_could_not_be_read_is_not_taken_for_dropped(self):
        load(firm=less(FILLS, 3), exchange=SHOWN)
        load(exchange=[*less(SHOWN, 3), SHOWN[2] | {"qty": "1OO"}])
        assert len(breaks()) == 1

    @pytest.mark.parametrize(("dropped", "left"), [(3, ["omitted E3 F3 0 0"]), (5, [])])
    @pytest.mark.parametrize("step", [1, -1])
    def test_files_of_one_load_that_contradict_each_other_leave_a_doubt(self, dropped, left, step):
        load(firm=FILLS)
        versions = (SHOWN, less(SHOWN, dropped))[::step]
        files = [ingest.open_input(as_file(rows), "statement.csv", "exchange") for rows in versions]
        settling.settle(ingest.store(files, "system", complete=True).at_hand)
        assert breaks() == left

    def test_a_timed_file_with_no_order_ids_may_drop_its_last_row(self):
        rows = [plain_row(f"E{n}", 100, f"{n}0", at=f"1{n}:00:00", account="P1") for n in range(1, 6)]
        load(firm=FILLS, exchange=rows)
        load(exchange=less(rows, 5))
        assert breaks() == ["omitted E5 F5 0 0"]
        load(exchange=less(rows, 5), covers="whole")
        assert breaks() == ["no-exchange-fill F5 -100 5000"]

    @pytest.mark.parametrize("other", [{"account": "P2"}, {"day": TUESDAY}], ids=["account", "day"])
    def test_a_clearer_may_drop_the_only_line_of_an_account_or_day(self, other):
        lines = [line("L1", 100, "10", account="P1"), line("L2", 100, "20", **{"account": "P1"} | other)]
        load(firm=[FILLS[0], booked("F2", 100, "20", **{"account": "P1"} | other)], clearing=lines)
        load(clearing=lines[:1])
        assert breaks() == ["omitted F2 L2 0 0"]

    @pytest.mark.parametrize("wrong", [{"symbol": "ACNE"}, {"side": "sell"}, {"account": "P9"}], ids=str)
    def test_a_last_row_that_is_given_again_in_its_right_place_is_no_doubt(self, wrong):
        load(firm=FILLS, exchange=[*SHOWN[:4], SHOWN[4] | wrong])
        load(exchange=SHOWN)
        assert breaks() == []

    def test_a_file_with_no_order_ids_that_drops_a_whole_symbol_is_no_all_clear(self):
        rows = [plain_row(f"E{n}", 100, "10", at=f"1{n}:00:00", symbol="AB"[n in (2, 3)]) for n in range(1, 5)]
        load(firm=rows, exchange=rows)
        load(exchange=less(rows, 2, 3))
        assert [each.split()[0] for each in breaks()] == ["no-exchange-fill"]

    def test_an_export_of_one_symbol_that_says_it_is_a_part_leaves_the_others(self):
        rows = [plain_row(f"E{n}", 100, "10", at=f"1{n}:00:00", symbol="AB"[n in (2, 3)]) for n in range(1, 5)]
        load(firm=less(rows, 2), exchange=rows)
        load(exchange=less(rows, 2, 3), covers="part")
        assert breaks() == ["no-firm-fill E2 100 -1000"]

    def test_a_part_of_a_statement_corrects_its_own_lines_alone(self):
        lines = [line(f"L{n}", 100, f"{n}0", account="P1") for n in range(1, 6)]
        load(firm=FILLS, clearing=[lines[0] | {"price": "11"}, *lines[1:]])
        load(clearing=lines[:2], covers="part")
        assert breaks() == []


def a_large_day():
    return [fill(f"E{n}", f"O{n}", 100_000, "10.00", n) for n in range(1, 6)]


def test_an_upload_that_drops_a_large_break_waits_for_a_second_person(cast):
    rows = a_large_day()
    reconcile(firm=less(rows, 3), exchange=rows, infer_orders=True)
    upload(cast.operator, exchange=less(rows, 3))
    assert (len(waiting(cast.supervisor)), len(breaks())) == (1, 1)


def test_an_upload_that_says_that_it_is_only_a_part_waits_for_a_second_person(cast):
    reconcile(firm=a_large_day(), exchange=a_large_day(), infer_orders=True)
    upload(cast.operator, exchange=less(a_large_day(), 3), reading={"covers": "part"})
    assert len(waiting(cast.supervisor)) == 1


def test_a_doubt_is_explained_on_its_page_and_can_be_matched_by_hand(cast):
    load(firm=FILLS, exchange=SHOWN)
    load(exchange=less(SHOWN, 5))
    case = stories.open_case()
    assert "but another file of theirs omits it" in cast.operator.client.get(f"/exceptions/{case.id}/").text
    stories.decide(cast.supervisor, case, "match", reason="other", note="The second file was an extract.")
    assert breaks() == []


def a_day(rng, days=1):
    """Orders of one to three fills, many of them in the same second."""
    rows, at_us = [], 20_000 * DAY_US
    for order in range(60 * days):
        terms = {"account": rng.choice("PQ"), "symbol": rng.choice("ABC"), "side": rng.choice(["buy", "sell"])}
        for _ in range(rng.randint(1, 3)):
            at_us = max(at_us + rng.choice([0, SECOND_US]), (20_000 + order // 60) * DAY_US)
            rows.append(terms | {"client_order_id": f"O{order}", "exec_id": f"E{len(rows)}", "valid_us": at_us})
    return rows


def verdicts(earlier, new, newest_first):
    def outlined(rows, file_id):
        alike = {"venue": "X", "source_side": "exchange", "source": "main", "qty": "1", "price": "1"}
        given = pl.DataFrame([alike | row for row in (rows[::-1] if newest_first else rows)])
        stored = pl.concat([bulk.schema_of(ChildFill).to_frame(), given], how="diagonal")
        stored = stored.with_columns(id=pl.int_range(pl.len()) + 1000 * file_id, file_id=file_id, stands=True)
        return corrected_rows.outline(stored, "file_id", "stands")

    found = omissions.judged(*omissions.with_identities(outlined(new, 2), outlined(earlier, 1)), is_whole=False)
    return dict(found.filter(pl.col("verdict") != "not-covered").select("exec_id", "verdict").iter_rows())


def extracts(rng, rows):
    """Each is an earlier file, and a later one that takes nothing out."""
    low, high = sorted(rng.sample(range(30, len(rows) - 30), 2))
    yield rows, rows
    yield rows[: high + 1], rows[low:]
    yield rows[low:], rows[: high + 1]
    yield rows, rows[low : high + 1]
    for name in ("account", "symbol", "side"):
        yield rows, [row for row in rows if row[name] == rows[0][name]]
    yield rows, [row for row in rows[low:] if row["symbol"] != "A"]


@pytest.mark.parametrize("seed", range(8))
def test_an_extract_takes_nothing_out_and_a_row_dropped_from_it_is_noticed(seed):
    rng = random.Random(seed)
    rows = a_day(rng)
    for earlier, new in extracts(rng, rows):
        assert verdicts(earlier, new, seed % 2) == {}
        if len(inside := [row for row in new if row in earlier][1:-1]) >= 3:
            dropped = rng.choice(inside)
            assert list(verdicts(earlier, [row for row in new if row != dropped], seed % 2)) == [dropped["exec_id"]]


@pytest.mark.parametrize("seed", range(8))
def test_no_order_leaves_a_whole_file_unnoticed(seed):
    rng = random.Random(seed)
    rows = a_day(rng, days=2)
    for order in ("O0", f"O{rng.randrange(1, 119)}", "O119"):
        for earlier in (rows, rows[:-20]):
            found = verdicts(earlier, [row for row in rows if row["client_order_id"] != order], seed % 2)
            assert found.keys() == {row["exec_id"] for row in earlier if row["client_order_id"] == order}
            assert set(found.values()) <= {"in-doubt" if order in ("O0", "O119") else "taken-out"}


@pytest.mark.parametrize("seed", range(4))
def test_a_window_of_days_or_a_few_rows_sent_again_take_nothing_out(seed):
    rng = random.Random(seed)
    rows = a_day(rng, days=3)
    first, _, last = sorted({row["valid_us"] // DAY_US for row in rows})
    later = [row for row in rows if row["valid_us"] // DAY_US > first]
    assert verdicts([row for row in rows if row["valid_us"] // DAY_US < last], later, seed % 2) == {}
    assert verdicts(rows, later, seed % 2) == {}
    assert verdicts(rows, [rows[n] for n in sorted(rng.sample(range(len(rows)), 8))], seed % 2) == {}
