import pytest

from escalation.operations import settling
from intake.queries import statements
from journal.errors import Refused
from recon.operations import batch_status
from tests.books import configure, exported, fill, order, reconcile, states
from tests.recon.statements.desk import FRIDAY, MONDAY, TUESDAY, booked, breaks, line, load, plain_row, still_open

pytestmark = pytest.mark.django_db

TWO_ACCOUNTS = [booked("F1", 100, "10", account="P1"), booked("F2", 30, "11", account="P2")]


def at_venue(fills):
    return [row | {"exec_id": "E" + row["exec_id"][1:]} for row in fills]


def overdue():
    return [f"{owed.label} {owed.day}" for owed in statements.overdue()]


def test_a_clearer_answers_for_the_accounts_that_it_reports():
    load(firm=TWO_ACCOUNTS, clearing=[line("R1", 100, "10", account="P1")])
    assert (breaks(), still_open()[0].venue) == (["no-exchange-fill F2 -30 330"], "X")
    load(clearing=[line("S1", 30, "11", account="P2")], clearer="SOUTH")
    assert breaks() == []


def test_a_clearer_answers_for_the_fills_that_name_it():
    fills = [booked("F1", 100, "10", clearer="north"), booked("F2", 30, "11", clearer="SOUTH")]
    load(firm=fills, exchange=at_venue(fills), clearing=[line("R1", 100, "10")])
    assert breaks() == []
    load(clearing=[line("S1", 30, "12")], clearer="SOUTH")
    assert breaks() == ["price F2 S1 0 -30"]


def test_an_account_that_a_later_statement_reveals_was_owed_from_the_first():
    load(firm=TWO_ACCOUNTS, exchange=at_venue(TWO_ACCOUNTS), clearing=[line("R1", 100, "10", account="P1")])
    later = [booked("F3", 1, "5", day=TUESDAY, account="P2", symbol="BOLT")]
    load(firm=later, exchange=at_venue(later), clearing=[line("R3", 1, "5", TUESDAY, account="P2", symbol="BOLT")])
    assert breaks() == ["no-exchange-fill F2 -30 330"]


def test_a_clearers_own_names_for_the_accounts_are_paired_with_the_firms():
    load(firm=TWO_ACCOUNTS, clearing=[line("R1", 100, "10", account="U77"), line("R2", 30, "11", account="U78")])
    assert breaks() == []


def test_a_fill_must_be_shown_by_every_record_that_covers_it():
    load(firm=TWO_ACCOUNTS, exchange=at_venue(TWO_ACCOUNTS[:1]), clearing=[line("R2", 30, "11")])
    assert breaks() == ["no-exchange-fill F1 -100 1000", "no-exchange-fill F2 -30 330"]
    assert [case.sources for case in still_open()] == [["NORTH"], ["X"]]
    assert len(exported("fills")) == 4


def test_a_drop_copy_that_begins_later_is_not_asked_for_what_the_clearer_has_shown():
    load(firm=[booked("F1", 100, "10")], clearing=[line("R1", 100, "10")])
    later = [booked("F2", 5, "10", day="2026-06-05")]
    load(firm=later, exchange=at_venue(later))
    assert breaks() == []


@pytest.mark.parametrize("lines", [[line("R1", 100, "10"), line("R2", 50, "12")], [line("R", 150, "10.666667")]])
@pytest.mark.parametrize(
    "kinds", [("firm", "exchange", "clearing"), ("clearing", "exchange", "firm"), ("firm", "clearing", "exchange")]
)
def test_a_break_that_two_records_show_counts_once(lines, kinds):
    rows = {
        "firm": [booked("F1", 100, "10", "A")],
        "exchange": [booked("E1", 100, "10", "A"), booked("E2", 50, "12", "A", "15:05:00")],
        "clearing": lines,
    }
    for kind in kinds:
        load(**{kind: rows[kind]})
    assert breaks() == ["no-firm-fill E2 50 -600"]
    assert still_open()[0].sources == ["X", "NORTH"]


def test_the_clearers_own_break_stands_beside_one_that_it_shares():
    fills = [booked("F1", 100, "10"), booked("F2", 30, "11"), booked("F3", 7, "9")]
    venue = at_venue([fills[0] | {"price": "10.50"}, *fills[1:]])
    load(firm=fills, exchange=venue, clearing=[line("R", 107, "10.401869")])
    assert breaks() == ["no-exchange-fill F2 -30 330", "price E1 F1 0 -50"]
    assert [case.sources for case in still_open()] == [["NORTH"], ["X", "NORTH"]]


def test_two_records_with_no_order_ids_count_a_break_once_too():
    load(firm=[plain_row("F1", 100, "10")], exchange=[plain_row("E1", 100, "11")], clearing=[line("R1", 100, "11")])
    assert breaks() == ["price E1 F1 0 -100"]
    assert still_open()[0].sources == ["X", "NORTH"]


def test_each_of_the_firms_records_is_tied_out_and_they_are_never_added_up():
    load(firm=[booked("F1", 100, "10", "A"), booked("F2", 5, "3", "B", symbol="BOLT")], source="oms")
    load(firm=[booked("G1", 100, "10", "A")], source="back-office")
    load(clearing=[line("R1", 100, "10"), line("R2", 5, "3", symbol="BOLT")])
    assert breaks() == ["no-firm-fill R2 5 -15"]


def test_a_statement_is_due_on_each_day_that_has_fills_for_it():
    days = [booked("F1", 1, "10", day=FRIDAY), booked("F2", 1, "10"), booked("F3", 1, "10", day=TUESDAY)]
    load(firm=days, exchange=at_venue(days), clearing=[line("R2", 1, "10")])
    assert (breaks(), overdue()) == ([], [f"NORTH {TUESDAY}"])
    load(clearing=[line("R3", 1, "10", TUESDAY)])
    assert (breaks(), overdue()) == ([], [])


def test_a_clearer_that_has_been_left_is_due_no_more():
    days = [booked("F2", 1, "10"), booked("F3", 1, "10", day=TUESDAY)]
    load(firm=days, exchange=at_venue(days), clearing=[line("R2", 1, "10")])
    configure(sources=[{"venue": "NORTH", "due_until": MONDAY}])
    assert (breaks(), overdue()) == ([], [])


def test_a_second_source_of_a_venue_is_due_from_its_first_statement_on():
    first, second = [booked("F1", 1, "10")], [booked("F2", 1, "10", day=TUESDAY)]
    load(firm=first + second)
    load(exchange=at_venue(first + second), source="drop-copy")
    load(exchange=at_venue(first), source="statement")
    assert (breaks(), overdue()) == ([], [f"X exchange statement {TUESDAY}"])


def test_a_live_firm_waits_for_its_clearer():
    load(firm=[booked("F1", 1, "10")], clearing=[line("R1", 1, "10")])
    configure(sources=[{"live_allowance_s": 0}], venues={"*": {"grace_multiple": 0}})
    load(firm=[booked("F2", 1, "10", day=TUESDAY)], live=True)
    assert (breaks(), states()["F2"]) == ([], "waiting")


def test_a_statement_that_comes_first_waits_for_the_firms_file():
    load(clearing=[line("R1", 1, "10"), line("R2", 2, "10", symbol="BOLT")], complete=False)
    assert (breaks(), set(states().values())) == ([], {"waiting"})
    load(firm=[booked("F1", 1, "10")], complete=False)
    assert breaks() == ["no-firm-fill R2 2 -20"]


def test_a_source_can_be_limited_to_some_accounts():
    limits = [{"name": "east", "only_accounts": ["P1"]}, {"name": "west", "only_accounts": ["P2"]}]
    configure(sources=limits)
    load(firm=[*TWO_ACCOUNTS, booked("F3", 2, "9", account="P2")])
    load(exchange=at_venue(TWO_ACCOUNTS[:1]), source="east")
    load(exchange=at_venue(TWO_ACCOUNTS[1:]), source="west")
    assert breaks() == ["no-exchange-fill F3 -2 18"]
    assert still_open()[0].sources == ["west"]


def test_a_venue_can_have_other_names():
    configure(venues={"XNYS": {"also_called": ["NYSE"]}})
    load(firm=[booked("F1", 1, "10", "A", venue="nyse")], exchange=[booked("E1", 1, "10", "A", venue="XNYS")])
    assert (breaks(), {row["venue"] for row in exported("fills")}) == ([], {"XNYS"})


def test_a_clearer_may_not_take_a_venues_name():
    load(firm=TWO_ACCOUNTS)
    with pytest.raises(Refused, match="X is a venue"):
        load(clearing=[line("R1", 1, "10")], clearer="X")


def test_withdrawing_a_statement_undoes_all_that_it_did():
    fills = [booked("F1", 100, "10"), booked("F2", 5, "3", symbol="BOLT")]
    *_, statement = load(firm=fills, exchange=at_venue(fills), clearing=[line("R1", 100, "11")])
    assert len(breaks()) == 2
    batch_status.withdraw(statement, "system", "Another firm's.")
    settling.settle()
    assert (breaks(), set(states().values())) == ([], {"matched"})


@pytest.mark.parametrize(
    ("at_broker", "expected"),
    [
        ([line("B1", 100, "10"), line("B2", 100, "10", side="sell")], []),
        ([line("B1", 100, "10", give_up="out")], []),
        ([line("B1", 100, "10")], ["no-firm-fill B1 100 -1000"]),
        ([line("B2", 100, "10", side="sell")], ["no-firm-fill B2 -100 1000"]),
    ],
)
def test_a_give_up_goes_out_at_the_executing_broker_and_in_at_the_clearer(at_broker, expected):
    load(firm=[booked("F1", 100, "10", clearer="NORTH")], clearing=[line("R1", 100, "10")])
    load(clearing=at_broker, clearer="BROKER")
    assert breaks() == expected


def given_up(exec_id, qty, price, **more):
    return booked(exec_id, qty, price, "A", at="20:00:00", give_up="out", **more)


@pytest.mark.parametrize(
    ("clearer", "lines", "expected"),
    [
        ("NORTH", [given_up("G1", 100, "10", side="sell"), given_up("G2", 300, "12", side="sell")], []),
        ("NORTH", [given_up("G1", 100, "10")], []),
        ("NORTH", [given_up("G1", 400, "11.5", side="sell")], []),
        ("NORTH", [given_up("G1", 400, "11.6", side="sell")], ["no-firm-fill G1 -400 4640"]),
        ("NORTH", [given_up(name, 100, "10", side="sell") for name in ("G1", "G2")], ["no-firm-fill G2 -100 1000"]),
        ("", [given_up("G1", 100, "10", side="sell")], ["no-firm-fill G1 -100 1000"]),
    ],
)
@pytest.mark.parametrize("live", [False, True])
def test_a_drop_copy_may_give_up_its_own_trades(clearer, lines, expected, live):
    trades = [booked("E1", 100, "10", "A"), booked("E2", 300, "12", "A", at="15:10:00")]
    load(firm=[trade | {"clearer": clearer} for trade in trades], live=live and not expected)
    for rows in (trades[:1], lines, trades[1:]):
        load(exchange=rows, live=live and not expected)
    assert breaks() == expected
    assert expected or "waiting" not in states().values()


def test_a_fill_that_is_only_marked_as_given_up_is_the_trade():
    shown = [booked(name, 100, "10", "A", give_up="out") for name in ("E1", "E2")]
    load(firm=[booked("F1", 100, "10", "A", clearer="NORTH")], exchange=shown)
    assert [found.split()[0] for found in breaks()] == ["no-firm-fill"]


def test_a_fee_that_two_records_charge_counts_once():
    load(
        firm=[booked("F1", 100, "10", "A", commission="1.00")],
        exchange=[booked("E1", 100, "10", "A", commission="9.00")],
        clearing=[line("R1", 100, "10", commission="9.00")],
    )
    assert (breaks(), still_open()[0].sources) == (["fee E1 F1 0 -8"], ["X", "NORTH"])


def test_a_wrong_account_that_two_records_show_counts_once():
    load(firm=TWO_ACCOUNTS, exchange=at_venue([TWO_ACCOUNTS[0] | {"account": "P2"}, TWO_ACCOUNTS[1]]))
    load(clearing=[line("R1", 100, "10", account="P2"), line("R2", 30, "11", account="P2")])
    assert (breaks(), still_open()[0].sources) == (["account E1 F1 0 0"], ["X", "NORTH"])


def test_a_statement_does_not_vouch_for_a_fill_whose_order_was_never_registered():
    reconcile(orders=[order("A", 10)], firm=[fill("F1", "A", 10, "5", 1), fill("F2", "B", 3, "5", 2)])
    load(clearing=[line("R", 13, "5", "2026-06-03")])
    assert breaks() == ["unregistered F2 -3 15"]


def test_withdrawing_a_later_statement_leaves_it_owed_and_takes_its_accounts_away():
    later = [booked("F3", 1, "5", day=TUESDAY, account="P1")]
    load(
        firm=TWO_ACCOUNTS + later,
        exchange=at_venue(TWO_ACCOUNTS + later),
        clearing=[line("R1", 100, "10", account="P1")],
    )
    (second,) = load(clearing=[line("R3", 1, "5", TUESDAY, account="P2")])
    assert breaks() == ["account F3 R3 0 0", "no-exchange-fill F2 -30 330"]
    batch_status.withdraw(second, "system", "The wrong file.")
    settling.settle()
    assert (breaks(), overdue()) == ([], [f"NORTH {TUESDAY}"])
