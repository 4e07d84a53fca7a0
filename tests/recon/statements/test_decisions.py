import pytest

from agents.operations import tier
from escalation.domain.decisions import Decision
from escalation.domain.gate import suggestions
from escalation.operations import decisions, settling
from escalation.queries import evidence
from intake.queries import statements
from journal.errors import Refused
from tests.books import exported, states
from tests.escalation.stories import decide, fresh, undo
from tests.recon.statements.desk import FRIDAY, TUESDAY, booked, breaks, line, load, still_open

pytestmark = pytest.mark.django_db


def at_venue(fills):
    return [fill | {"exec_id": "E" + fill["exec_id"][1:]} for fill in fills]


def match(cast, case, other):
    decision = Decision("match", "wrong-identifier", with_ids=(other.id,))
    return decisions.decide(cast.operator.actor, case.id, max(case.version, other.version), decision)


def write_off(cast, case):
    return decide(cast.operator, case, "write-off", reason="immaterial")


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param([line("R", 13, "1.230769")], id="either of two fills is lost"),
        pytest.param([line("R", 26, "1.230769")], id="a fill is counted twice"),
        pytest.param([line("R", 23, "1.5")], id="nothing explains it"),
        pytest.param([line("R", 20, "1"), line("S", 3, "2", TUESDAY)], id="a day late"),
    ],
)
def test_a_write_off_ends_the_exception_and_an_undo_brings_it_back(cast, lines):
    fills = [booked("F1", 10, "1"), booked("F2", 10, "1"), booked("F3", 3, "2")]
    load(firm=fills, exchange=at_venue(fills), clearing=lines)
    before, (case,) = breaks(), still_open()
    write_off(cast, case)
    assert breaks() == []
    assert {states()[name] for name in ("E1", "E2", "E3")} == {"matched"}
    undo(cast.operator, fresh(case))
    assert breaks() == before


def test_writing_off_what_two_records_show_settles_both(cast):
    firm = [booked("F1", 10, "1", "A")]
    load(firm=firm, exchange=[*at_venue(firm), booked("E2", 5, "1", "A", "16:00:00")], clearing=[line("R", 15, "1")])
    write_off(cast, *still_open())
    assert breaks() == []


def test_writing_off_a_venues_break_leaves_the_fill_for_the_clearer_to_show(cast):
    fills = [booked("F1", 10, "1"), booked("F2", 3, "2")]
    load(firm=fills, exchange=at_venue(fills[:1]))
    write_off(cast, *still_open())
    load(clearing=[line("R1", 10, "1"), line("R2", 3, "2")])
    assert breaks() == []


def test_no_statement_is_owed_for_a_fill_that_was_written_off(cast):
    load(firm=[booked("F1", 10, "1", day=FRIDAY), booked("F2", 3, "2")], clearing=[line("R1", 10, "1", FRIDAY)])
    assert len(statements.overdue()) == 1
    write_off(cast, *still_open())
    assert (breaks(), statements.overdue()) == ([], [])


def test_a_decision_outlasts_a_restatement_that_keeps_its_line(cast):
    load(firm=[booked("F1", 10, "1")], clearing=[line("R1", 10, "1.01")])
    write_off(cast, *still_open())
    load(firm=[booked("F2", 3, "2")], clearing=[line("R1", 10, "1.01"), line("R2", 3, "2")])
    assert breaks() == []
    load(clearing=[line("R1", 10, "1.02"), line("R2", 3, "2")])
    assert breaks() == ["price F1 R1 0 -0.2"]


def test_a_person_matches_across_instruments_and_accounts_until_a_fill_is_busted(cast):
    fills = [booked("F1", 10, "1", account="P1"), booked("F2", 1, "9", account="P2", symbol="BOLT")]
    others = [line("R2", 1, "9", account="P2", symbol="BOLT"), line("R3", 1, "9", account="P1", symbol="CRUX")]
    load(
        firm=[*fills, booked("F3", 1, "9", account="P1", symbol="CRUX")],
        clearing=[line("R1", 10, "1", account="P2", symbol="ZED"), *others],
    )
    ours, theirs = still_open()
    assert evidence.counterparts(ours) == [theirs]
    match(cast, ours, theirs)
    assert (breaks(), states()["F1"], states()["R1"]) == ([], "closed", "closed")
    load(firm=[booked("B", 0, 0, "O-F1", day=TUESDAY, action="bust", ref_exec_id="F1")])
    assert breaks() == ["no-firm-fill R1 10 -10"]


def test_a_person_matches_a_venues_line_that_covers_two_orders_until_it_is_busted(cast):
    load(firm=[booked("F1", 10, "1", "A"), booked("F2", 5, "1", "B")], exchange=[booked("E", 15, "1", "A")])
    first, second = sorted(still_open(), key=lambda case: case.client_order_id)
    assert evidence.counterparts(first) == [second]
    match(cast, first, second)
    assert breaks() == []
    load(exchange=[booked("B", 0, 0, "A", action="bust", ref_exec_id="E")])
    assert breaks() == ["no-exchange-fill F1 -10 10", "no-exchange-fill F2 -5 5"]


def test_a_match_holds_the_lines_of_one_record(cast):
    fills = [booked("F1", 10, "1", account="P1"), booked("F2", 5, "1", account="P2")]
    load(firm=fills, clearing=[line("R1", 10, "2", account="P1")])
    load(clearing=[line("S1", 5, "2", account="P2")], clearer="SOUTH")
    north, south = still_open()
    with pytest.raises(Refused, match="different venues"):
        match(cast, north, south)


def test_the_books_are_the_same_after_a_rebuild(cast):
    fills = [booked("F1", 10, "1"), booked("F2", 3, "2", venue="Y"), booked("F3", 4, "2", symbol="BOLT")]
    load(firm=fills, clearing=[line("R1", 10, "1"), line("R2", 3, "2", TUESDAY), line("R3", 4, "3", symbol="BOLT")])
    write_off(cast, still_open()[1])
    before = exported("fills"), breaks()
    settling.rebuild()
    assert (exported("fills"), breaks()) == before


@pytest.mark.parametrize(
    ("lines", "answers"),
    [
        ([line("R", 20, "1")], ["suggest-break"]),
        ([line("R", 13, "1.230769")], ["escalate"]),
        ([line("R", 23, "1.13")], ["suggest-match"]),
        ([line("R", 23, "1.15")], ["suggest-break"]),
        ([line("R", 20, "1"), line("S", 3, "2", symbol="ACME XQ")], ["suggest-match"] * 2),
        ([line("R", 20, "1"), line("S", 3, "2", symbol="BOLT")], ["escalate"] * 2),
    ],
)
def test_the_agent_advises_and_a_person_decides(cast, lines, answers):
    load(firm=[booked("F1", 10, "1"), booked("F2", 10, "1"), booked("F3", 3, "2")], clearing=lines)
    tier.run()
    found = still_open()
    assert [case.suggestion["action"] for case in found] == answers
    if answers[0] == "suggest-match":
        accepted = suggestions.to_match(suggestions.stored(found[0].suggestion))
        first = next(case for case in found if case.id == found[0].suggestion["case_ids"][0])
        decisions.decide(cast.operator.actor, first.id, max(case.version for case in found), accepted)
        assert breaks() == []
