from decimal import Decimal

import pytest

from agents.operations import suggestions, tier
from compliance.queries import days
from escalation.domain.decisions import Decision
from escalation.models import Case
from escalation.operations import decisions, settling
from journal import queries
from journal.errors import Refused
from recon.models import Position
from tests.recon.positions.desk import differences, exception, figures, load


def decide(member, symbol, *words, **particulars):
    decisions.decide(member.actor, exception(symbol).id, queries.head_seq(), Decision(*words, **particulars))
    settling.settle()


def two_days(**held):
    """Each symbol's quantity and price on Thursday, and then on Friday."""
    for place, day in enumerate((17, 18)):
        rows = (f"2026-12-{day},P1,{symbol},{each[place]},USD" for symbol, each in held.items() if each[place])
        load(positions="; ".join(rows))


def test_a_booked_adjustment_holds_on_later_days_until_it_is_undone(cast):
    two_days(BOLT=("500,40", "1000,20"))
    decide(cast.operator, "BOLT", "adjust", "split")
    load(positions="2026-12-21,P1,BOLT,1000,21,USD")
    assert (differences(), exception("BOLT").resolution) == ({}, "adjusted")
    decisions.undo(cast.operator.actor, [exception("BOLT").id], queries.head_seq()).single()
    settling.settle()
    assert (differences(), Case.objects.count()) == ({"P1 BOLT": "500"}, 1)


def test_an_adjustment_may_be_for_a_part_of_the_difference_and_no_more(cast):
    two_days(BOLT=("500,40", "800,40"))
    for qty in (301, -1, 0):
        with pytest.raises(Refused, match="a part of one exception's difference"):
            decide(cast.operator, "BOLT", "adjust", "transfer", qty=Decimal(qty))
    decide(cast.operator, "BOLT", "adjust", "transfer", qty=Decimal(200))
    assert (differences(), figures("BOLT")) == ({"P1 BOLT": "100"}, ("700", "800", "0", "100"))


def test_a_large_adjustment_waits_for_a_second_person(cast):
    two_days(ACME=("5000,250", "10000,125"))
    decide(cast.operator, "ACME", "adjust", "split")
    assert differences() == {"P1 ACME": "5000"}
    decisions.approve(cast.supervisor.actor, [exception("ACME").id], queries.head_seq()).single()
    settling.settle()
    assert differences() == {}


def test_a_write_off_against_the_firms_own_lasts_only_as_long_as_its_difference(cast):
    def both(day, ours):
        load(firm_positions=f"2026-12-{day},P1,ELM,{ours},7,USD", positions=f"2026-12-{day},P1,ELM,10,7,USD")
        return differences()

    both(14, 9)
    decide(cast.operator, "ELM", "write-off", "immaterial")
    assert [both(15, 9), both(16, 10), both(17, 9)] == [{}, {}, {"P1 ELM": "1"}]


def test_a_confirmed_break_stays_confirmed_as_its_price_moves(cast):
    two_days(BOLT=("500,40", "600,40"))
    decide(cast.operator, "BOLT", "confirm-break", "venue-error")
    load(positions="2026-12-21,P1,BOLT,600,44,USD")
    assert (exception("BOLT").value, exception("BOLT").break_reason) == (4400, "venue-error")


def test_the_agent_suggests_a_split_a_change_of_symbol_or_an_expiry_only_where_the_figures_fit(cast):
    two_days(
        SPLIT=("500,40", "2000,10.4"),
        ODD=("333,30", "499,20"),
        REVERSE=("-1000,1", "-100,9.5"),
        DOUBLED=("500,40", "1000,40.2"),
        OLD=("77,12", None),
        NEW=(None, "77,12.1"),
        GONE=("31,12", None),
        **{"ACME 18DEC26 60 C": ("3,0.05", None), "ACME 15JAN27 60 C": ("4,1", None)},
    )
    tier.run()
    said = {
        case.symbol: " ".join(each["rule"] for each in case.suggestion.get("readings", [])) or case.suggestion["action"]
        for case in Case.objects.all()
    }
    assert said == {
        **dict.fromkeys(("SPLIT", "ODD", "REVERSE"), "split"),
        **dict.fromkeys(("OLD", "NEW"), "symbol-change"),
        **dict.fromkeys(("DOUBLED", "GONE", "ACME  270115C00060000"), "suggest-break"),
        "ACME  261218C00060000": "expiry",
    }
    assert len(differences()) == 9, "no agent closes one alone"
    for symbol in ("SPLIT", "NEW", "ACME  261218C00060000"):
        suggestions.confirm(cast.operator.actor, exception(symbol).id, queries.head_seq())
    settling.settle()
    assert len(differences()) == 5


def test_each_figure_opens_what_lies_behind_it(cast):
    load(positions="2026-12-11,P1,ACME,1000,250,USD")
    load(
        firm="2026-12-14T15:00:00Z,P1,A,FILL-1,ACME,sell,300,251,USD",
        clearing="2026-12-14,P1,ACME,sell,300,251,USD; 2026-12-14,P1,ACME,buy,50,252,USD",
        positions="2026-12-14,P1,ACME,770,251,USD",
    )
    client, case, line = cast.operator.client, exception("ACME"), Position.objects.get()
    assert f"/exceptions/{case.id}/" in client.get("/positions/?show=unexplained").text
    assert "holds 770 ACME for us in account P1, and our books say 700" in client.get(f"/exceptions/{case.id}/").text
    asked = {"action": "adjust", "reason": "transfer", "qty": "20", "version": queries.head_seq()}
    client.post(f"/exceptions/{case.id}/act/", asked)
    settling.settle()
    page = client.get(f"/positions/{line.id}/").text
    explaining = Case.objects.get(status="open")
    assert [
        text for text in ("FILL-1", "Transfer", f"/exceptions/{explaining.id}/", "positions.csv") if text not in page
    ] == []
    (row,) = cast.operator.api.get("/api/v1/positions/").json()["results"]
    assert [row[name] for name in ("ours", "theirs", "explained", "rest")] == ["720", "770", "50", "0"]
    for path in ("/", "/exceptions/", "/incidents/", "/risk/", "/agents/", f"/api/v1/exceptions/{case.id}/"):
        assert client.get(path).status_code == 200, path


def test_a_clearers_day_of_positions_is_signed_off_with_its_differences_carried(cast):
    two_days(BOLT=("500,40", "600,40"))
    client, path = cast.supervisor.client, "/sign-off/2026-12-18/clearing/"
    page = client.get(path)
    assert [(feed.label, feed.state) for feed in page.context["ready"].feeds] == [("positions", "in")]
    seen = {"seen": page.context["form"]["seen"].value()}
    assert "needs a reason" in client.post(path, seen).text
    client.post(path, seen | {"other_reason": "Queried with the clearer"})
    load(positions="2026-12-21,P1,BOLT,600,44,USD")
    friday = days.sign_off("clearing", exception("BOLT").trade_date.replace(day=18))
    assert (friday.status, friday.differences) == ("awaiting-approval", ())
