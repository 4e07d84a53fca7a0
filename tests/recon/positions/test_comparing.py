import pytest

from escalation.models import Case
from escalation.operations import settling
from recon.models import Position, TradedDay
from recon.operations import batch_status
from tests.books import configure
from tests.recon.positions.desk import BOOKED, differences, exception, faults, figures, load

pytestmark = pytest.mark.django_db

FRIDAY = "2026-12-11,P1,ACME,1000,250,USD; 2026-12-11,P1,BOLT,500,40,USD"


def monday(acme=1000, bolt=500, day=14):
    return f"2026-12-{day},P1,ACME,{acme},250,USD; 2026-12-{day},P1,BOLT,{bolt},40,USD"


def test_the_clearers_positions_are_compared_with_the_firms_own():
    load(
        firm_positions="date,account,symbol,qty; 2026-12-14,P1,ACME,10; 2026-12-14,P1,BOLT,-1; 2026-12-14,P2,ELM,7",
        positions="2026-12-14,P1,ACME,10,25,USD; 2026-12-14,P1,BOLT,-2.5,40,USD; 2026-12-14,P1,CRUX,8,11,USD",
    )
    assert differences() == {"P1 BOLT": "-1.5", "P1 CRUX": "8", "P2 ELM": "-7"}
    assert (exception("BOLT").value, exception("BOLT").cash, exception("BOLT").sources) == (60, 0, ["clearing"])
    assert exception("ELM").crossed == ["size", "risk", "complexity"], "nothing gives its price"


def test_otherwise_the_first_statement_is_rolled_forward_by_the_firms_fills():
    load(positions=FRIDAY, firm="2026-12-11T15:00:00Z,P1,Z,F0,ACME,buy,7,250,USD")
    assert differences() == {}
    load(
        firm="2026-12-14T15:00:00Z,P1,A,F1,ACME,sell,300,251,USD; 2026-12-15T15:00:00Z,P1,B,F2,ACME,sell,1,251,USD",
        clearing="2026-12-14,P1,ACME,sell,300,251,USD",
        positions=monday(acme=700),
    )
    assert (differences(), figures("ACME")) == ({}, ("700", "700", "0", "0"))


def test_a_difference_is_one_exception_that_is_revised_until_it_ends():
    load(positions=FRIDAY)
    load(positions=monday(bolt=600))
    first = exception("BOLT")
    load(positions=monday(bolt=650, day=15))
    latest = exception("BOLT")
    assert (latest.id, latest.first_us, str(latest.trade_date)) == (first.id, first.first_us, "2026-12-15")
    assert differences() == {"P1 BOLT": "150"}
    load(positions=monday(day=16))
    assert (differences(), exception("BOLT").resolution) == ({}, "rule")


def test_statements_may_come_in_any_order():
    for text in (monday(bolt=600, day=15), FRIDAY, monday(acme=1)):
        load(positions=text)
    assert differences() == {"P1 BOLT": "100"}


def test_what_a_statement_omits_is_zero_but_an_account_with_files_of_its_own_may_lag():
    load(positions=f"{FRIDAY}; 2026-12-11,P2,ELM,5,7,USD")
    load(positions="2026-12-11,P3,FERN,9,7,USD")
    load(positions="2026-12-14,P1,ACME,1000,250,USD")
    assert differences() == {"P1 BOLT": "-500", "P2 ELM": "-5"}


@pytest.mark.parametrize(("qty", "expected"), [("1000", {"P2 ELM": "-5"}), ("900", {"P1 ACME": "-100"})])
def test_a_statement_sent_again_less_an_account_drops_it_unless_it_corrects_the_other(qty, expected):
    for day in ("2026-12-11", "2026-12-14"):
        load(positions=f"{day},P1,ACME,1000,250,USD; {day},P2,ELM,5,7,USD")
    load(positions=f"2026-12-14,P1,ACME,{qty},250,USD")
    assert differences() == expected


def test_a_corrected_statement_replaces_the_first_and_a_further_one_is_added():
    load(positions=FRIDAY)
    load(positions="2026-12-14,P1,ACME,900,250,USD")
    load(positions="2026-12-14,P1,BOLT,500,40,USD")
    assert differences() == {"P1 ACME": "-100"}
    corrected = load(positions="2026-12-14,P1,ACME,1000,250,USD")
    assert differences() == {}
    batch_status.withdraw(corrected, "system", "It was not the clearer's")
    settling.settle()
    assert differences() == {"P1 ACME": "-100"}


def test_what_an_open_exception_explains_is_not_raised_again():
    load(positions=FRIDAY)
    load(clearing="2026-12-14,P1,ACME,buy,50,252,USD; 2026-12-14,P1,BOLT,buy,5,40,USD", positions=monday(1050, 525))
    assert (differences(), figures("ACME")) == ({"P1 BOLT": "20"}, ("1000", "1050", "50", "0"))
    load(firm="2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,50,252,USD")
    assert (differences(), figures("ACME")) == ({"P1 BOLT": "20"}, ("1050", "1050", "0", "0"))


def test_a_venues_break_explains_a_position_only_if_the_clearer_has_it_too():
    load(positions=FRIDAY)
    both = "2026-12-14T15:00:00Z,P1,A,E1,ACME,buy,50,252,USD; 2026-12-14T15:00:00Z,P1,B,E2,BOLT,buy,5,40,USD"
    load(exchange=both, positions=monday(acme=1050))
    assert (differences(), figures("BOLT")) == ({}, ("500", "500", "0", "0"))


def test_a_trade_in_the_wrong_account_explains_both_positions():
    load(positions=f"{FRIDAY}; 2026-12-11,P2,ACME,10,250,USD")
    load(
        firm="2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,50,252,USD; 2026-12-14T15:00:00Z,P1,B,F2,BOLT,buy,5,40,USD",
        clearing="2026-12-14,P2,ACME,buy,50,252,USD; 2026-12-14,P1,BOLT,buy,5,40,USD",
        positions=f"{monday(bolt=505)}; 2026-12-14,P2,ACME,60,250,USD",
    )
    assert [case.causes for case in Case.objects.filter(status="open")] == [["account"]]
    assert (figures("ACME")[2], figures("ACME", "P2")[2]) == ("-50", "50")


def test_repeats_busts_and_late_fills_count_as_they_do_in_matching():
    trade = "2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,50,252,USD"
    load(positions=FRIDAY)
    load(firm=f"{trade}; {trade}", exchange=trade, positions=monday(acme=1050))
    assert differences() == {}
    bust = f"{BOOKED},action,ref_exec_id; 2026-12-16T15:00:00Z,P1,A,F9,ACME,buy,50,252,USD,bust,F1"
    load(firm=bust, exchange=bust)
    assert differences() == {"P1 ACME": "50"}


def test_a_rebuild_gives_the_same_positions_and_verifying_finds_an_altered_one():
    trade = "2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,50,252,USD"
    load(positions=FRIDAY)
    load(firm=trade, exchange=trade, positions=monday())
    kept = list(TradedDay.objects.values_list("signature", flat=True)), list(Position.objects.order_by("id").values())
    settling.rebuild()
    assert kept == (
        list(TradedDay.objects.values_list("signature", flat=True)),
        list(Position.objects.order_by("id").values()),
    )
    Position.objects.filter(symbol="ACME").update(rest=0)
    assert faults()[0] == "The position in ACME at clearing differs from a replay of its rows."


def test_instruments_have_their_names_sizes_and_units():
    configure(instruments={"ES": {"multiplier": 50}})
    load(
        firm_positions="date,symbol,isin,qty; 2026-12-14,AAPL,US0378331005,5; 2026-12-14,/ESH27,,2; 2026-12-14,VOD,,9",
        positions="date,account,symbol,cusip,expiry,qty,price,currency; 2026-12-14,P1,APPLE INC,037833100,,3,1,USD;"
        "2026-12-14,P2,APPLE INC,037833100,,2,1,USD; 2026-12-14,P1,ES,,202703,3,6000,USD; "
        "2026-12-14,P1,VOD,,,109,72,GBp",
    )
    assert differences() == {"ESH7": "1", "VOD": "100"}
    assert (exception("ESH7").value, exception("VOD").value, exception("VOD").currency) == (300_000, 72, "GBP")


def test_a_clearers_own_names_for_accounts_are_paired_by_their_holdings():
    rows = "2026-12-14,{},ACME,10,1,USD; 2026-12-14,{},ACME,20,1,USD; 2026-12-14,{},BOLT,{},1,USD"
    load(firm_positions=rows.format("ARB", "VOL", "VOL", 5), positions=rows.format("U1", "U2", "U2", 6))
    assert differences() == {"VOL BOLT": "1"}


def test_each_clearer_answers_for_its_own_accounts():
    load(firm_positions="2026-12-14,P1,ACME,10,1,USD; 2026-12-14,P2,ACME,20,1,USD")
    load("NORTH", positions="2026-12-14,P1,ACME,10,1,USD")
    assert differences() == {"P2 ACME": "-20"}, "no clearer has shown it yet"
    load("SOUTH", positions="2026-12-14,P2,ACME,21,1,USD")
    assert (differences(), exception("ACME").venue) == ({"P2 ACME": "1"}, "SOUTH")


def test_a_break_does_not_vanish_on_a_day_for_which_the_firm_gives_no_positions():
    load(firm_positions=monday(), positions=monday(bolt=400))
    load(positions=monday(bolt=400, day=15))
    assert differences() == {"P1 BOLT": "-100"}
