import pytest

from tests.books import configure, states
from tests.recon.statements.desk import FRIDAY, MONDAY, TUESDAY, booked, breaks, line, load, plain_row, still_open

pytestmark = pytest.mark.django_db

TWO_ORDERS = [
    booked("F1", 100, "10.00", "A"),
    booked("F2", 200, "10.03", "A", "15:00:05"),
    booked("F3", 300, "10.00", "B", "16:00:00", venue="Y"),
    booked("F4", 50, "10.00", "B", "16:00:05", venue="Y"),
]


@pytest.mark.parametrize(
    "figures",
    [
        pytest.param([(100, "10"), (200, "10.03"), (300, "10"), (50, "10")], id="fill"),
        pytest.param([(300, "10.02"), (350, "10")], id="order"),
        pytest.param([(100, "10"), (200, "10.03"), (350, "10")], id="order and price"),
        pytest.param([(450, "10"), (200, "10.03")], id="price"),
        pytest.param([(650, "10.0092")], id="day"),
        pytest.param([(325, "10.0092"), (325, "10.0092")], id="allocations"),
    ],
)
def test_lines_of_any_style_tie_out_across_orders_and_venues(figures):
    load(firm=TWO_ORDERS, clearing=[line(f"R{n}", *each) for n, each in enumerate(figures)])
    assert breaks() == []
    assert set(states().values()) == {"matched"}


def test_the_one_fill_that_an_average_lacks_is_named_alone():
    load(firm=TWO_ORDERS, clearing=[line("R", 450, "10.00")])
    assert breaks() == ["no-exchange-fill F2 -200 2006"]
    assert states() == {"F1": "matched", "F2": "exception", "F3": "matched", "F4": "matched", "R": "matched"}
    (case,) = still_open()
    assert (case.venue, case.sources, case.side, str(case.trade_date)) == ("NORTH", ["NORTH"], "buy", MONDAY)
    assert case.client_order_id == "A"


def test_the_one_order_that_an_average_lacks_is_named_alone():
    load(firm=[*TWO_ORDERS, booked("F5", 7, "11")], clearing=[line("R", 307, "10.042345")])
    assert breaks() == ["no-exchange-fill F3 F4 -350 3500"]


@pytest.mark.parametrize("lines", [[line("R", 130, "10.230769")], [line("R1", 100, "10"), line("R2", 30, "11")]])
def test_two_fills_that_would_do_equally_well_are_both_named(lines):
    load(firm=[booked("F1", 100, "10"), booked("F2", 100, "10", at="16:00:00"), booked("F3", 30, "11")], clearing=lines)
    assert breaks() == ["no-exchange-fill F1 F2 -100 1000"]


def test_a_shared_exec_id_says_which_twin_is_missing():
    load(firm=[booked("F1", 100, "10"), booked("F2", 100, "10", at="16:00:00")], clearing=[line("F2", 100, "10")])
    assert breaks() == ["no-exchange-fill F1 -100 1000"]


def test_references_that_are_alike_by_chance_do_no_harm():
    load(firm=[booked("1", 100, "10"), booked("2", 50, "11")], clearing=[line("1", 50, "11"), line("2", 100, "10")])
    assert breaks() == []


def test_a_fill_that_an_average_counts_twice_is_named_with_its_line():
    load(firm=TWO_ORDERS, clearing=[line("R", 850, "10.014118")])
    assert breaks() == ["quantity F2 R 200 -2006"]


def test_a_line_that_comes_twice_under_one_reference_is_no_repeat():
    load(firm=[booked("F1", 100, "10")], clearing=[line("R", 100, "10")] * 2)
    assert breaks() == ["no-firm-fill R R 100 -1000"]


def test_a_difference_that_nothing_explains_names_all_that_is_left():
    load(firm=TWO_ORDERS, clearing=[line("R", 650, "10.02")])
    assert breaks() == ["price F1 F2 F3 F4 R 0 -7"]


def test_errors_that_cancel_out_are_not_pooled():
    load(firm=TWO_ORDERS, clearing=[line("R1", 300, "10.09"), line("R2", 350, "9.94")])
    assert breaks() == ["price F1 F2 F3 F4 R1 R2 0 0"]


def test_a_line_that_equals_a_fill_by_chance_does_not_hide_the_order_at_fault():
    first = [booked("F1", 100, "10", "A"), booked("F2", 100, "10", "A")]
    second = [booked("F3", 200, "10", "B"), booked("F4", 10, "12", "B")]
    lines = [line("R1", 200, "10"), line("R2", 210, "10.095238"), line("R3", 7, "9.50")]
    load(firm=[*first, *second, booked("F5", 7, "9")], clearing=lines)
    assert breaks() == ["price F5 R3 0 -3.5"]


def test_an_average_of_too_few_decimals_needs_the_setting():
    load(firm=TWO_ORDERS, clearing=[line("R", 650, "10.01")])
    assert len(breaks()) == 1
    configure(sources=[{"venue": "NORTH", "average_decimals": 2}])
    assert breaks() == []


def test_a_bust_takes_its_fill_out_of_the_average():
    load(firm=TWO_ORDERS, clearing=[line("R", 450, "10.00")])
    load(firm=[booked("B2", 0, 0, "A", day=TUESDAY, action="bust", ref_exec_id="F2")])
    assert breaks() == []


def test_a_statements_own_cancellation_finds_its_line():
    load(firm=[booked("F1", 100, "10")], clearing=[line("R1", 100, "10"), line("R2", 5, "10")])
    load(clearing=[line("C2", 5, "10", TUESDAY, action="bust", ref_exec_id="R2")])
    assert breaks() == []


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        (
            [
                line("R1", 100, "10", account="P1"),
                line("R2", 30, "11", account="P2"),
                line("R3", 5, "12", account="P2"),
            ],
            "F2 R2",
        ),
        ([line("R1", 100, "10", account="P1"), line("R2", 35, "11.142857", account="P2")], "F2"),
    ],
)
def test_a_trade_in_another_account_is_one_exception(lines, named):
    fills = [
        booked("F1", 100, "10", account="P1"),
        booked("F2", 30, "11", account="P1"),
        booked("F3", 5, "12", account="P2"),
    ]
    load(firm=fills, clearing=lines)
    assert breaks() == [f"account {named} 0 0"]
    assert (still_open()[0].value, still_open()[0].account) == (330, "P1")


def test_so_is_the_only_trade_of_an_account_that_the_clearer_has_never_reported():
    fills = [booked("F1", 100, "10", account="P1"), booked("F2", 30, "11", account="P2")]
    load(firm=fills, clearing=[line("R1", 100, "10", account="P2"), line("R2", 30, "11", account="P2")])
    assert breaks() == ["account F1 R1 0 0"]


def test_a_trade_on_the_next_business_days_statement_is_one_exception():
    load(
        firm=[booked("F1", 100, "10", day=FRIDAY), booked("F2", 30, "11", day=FRIDAY)],
        clearing=[line("R1", 100, "10", FRIDAY)],
    )
    assert breaks() == ["no-exchange-fill F2 -30 330"]
    load(firm=[booked("F3", 5, "12")], clearing=[line("R2", 35, "11.142857")])
    assert breaks() == ["trade-date F2 0 0"]


def test_the_next_business_day_is_the_markets():
    before, after = "2026-05-22", "2026-05-26"  # Memorial Day lies between.
    fills = [booked(name, qty, "10", day=before, venue="XNYS") for name, qty in (("F1", 1), ("F2", 2))]
    load(firm=fills, clearing=[line("R1", 1, "10", before), line("R2", 2, "10", after)])
    assert breaks() == ["trade-date F2 R2 0 0"]


def test_the_trade_date_is_that_of_the_zone_in_which_the_row_was_written():
    load(firm=[booked("F1", 100, "10", time=f"{MONDAY}T20:30:00-04:00")], clearing=[line("R1", 100, "10")])
    assert breaks() == []


def test_the_venues_trading_day_comes_before_that():
    configure(venues={"X": {"timezone": "America/Chicago", "end_of_day": "16:00:00"}})
    load(firm=[booked("F1", 100, "10", at="23:00:00")], clearing=[line("R1", 100, "10", TUESDAY)])
    assert breaks() == []


def test_a_sunday_evenings_trade_is_on_mondays_statement():
    load(firm=[booked("F1", 100, "10", at="23:00:00", day="2026-05-31")], clearing=[line("R1", 100, "10")])
    assert breaks() == []


def test_a_venues_file_with_no_order_ids_is_tied_out_by_its_times():
    rows = [plain_row("E1", 300, "10.02", "15:00:05"), plain_row("E2", 7, "9", "17:10:00")]
    load(firm=[*TWO_ORDERS[:2], booked("F5", 7, "9", at="17:00:00")], exchange=rows)
    assert breaks() == ["time E2 F5 0 0"]


def test_two_timed_files_agree_on_the_day_whatever_zones_they_write():
    load(
        firm=[plain_row("F1", 100, "10", time=f"{MONDAY}T20:30:00-04:00")],
        exchange=[plain_row("E1", 100, "10", "00:30:00", TUESDAY)],
    )
    assert breaks() == []


def test_a_record_with_order_ids_is_tied_to_a_firms_file_that_has_none():
    load(firm=[plain_row("F1", 100, "10"), plain_row("F2", 5, "3", symbol="BOLT")])
    assert breaks() == ["no-exchange-fill F1 -100 1000", "no-exchange-fill F2 -5 15"]
    load(exchange=[booked("E1", 60, "10", "V"), booked("E2", 40, "10", "V")])
    assert breaks() == ["no-exchange-fill F2 -5 15"]


def test_a_fee_that_differs_is_a_break_of_its_own():
    fills = [
        booked("F1", 100, "10", commission="1.00"),
        booked("F2", 100, "10", commission="3.00"),
        booked("F3", 9, "7", commission="1.00"),
    ]
    load(
        firm=fills,
        clearing=[
            line("R2", 100, "10", commission="3.00"),
            line("R1", 100, "10", commission="1.00"),
            line("R3", 9, "7", commission="21.00"),
        ],
    )
    assert breaks() == ["fee F3 R3 0 -20"]
