import json
from datetime import date

import pytest

from compliance.queries import integrity
from journal import queries
from recon.models import ChildFill
from tests.books import exported
from tests.compliance.test_packs import export, fault
from tests.escalation import by_hand
from tests.recon.statements.desk import MONDAY, booked, breaks, line, load, still_open

pytestmark = pytest.mark.django_db

FILLS = [booked("F1", 10, "10", "A"), booked("F2", 3, "11", "B", venue="Y")]


def test_a_statement_is_uploaded_under_its_clearers_name(cast):
    load(firm=FILLS)
    by_hand.upload(cast.operator, reading={"venue": "NORTH"}, clearing=[line("R", 10, "10")])
    assert breaks() == ["no-exchange-fill F2 -3 33"]
    shown = cast.operator.api.get(f"/api/v1/exceptions/{still_open()[0].id}/").json()
    assert (shown["sources"], shown["side"], shown["trade_date"]) == (["NORTH"], "buy", MONDAY)


def test_an_uploaded_restatement_that_ends_a_large_break_waits_for_a_second_person(cast):
    load(firm=[booked("F1", 10_000, "100")], clearing=[line("R", 10_000, "101")])
    by_hand.upload(cast.operator, reading={"venue": "NORTH"}, clearing=[line("R", 10_000, "100")])
    assert len(breaks()) == 1
    by_hand.answer(cast.supervisor, "approve")
    assert breaks() == []


def test_the_past_shows_a_statement_as_it_stood_before_it_was_replaced(cast):
    load(firm=FILLS, clearing=[line("R1", 10, "10"), line("R2", 3, "12")])
    before, seq = {(row["id"], row["state"]) for row in exported("fills")}, queries.head_seq()
    load(clearing=[line("R1", 10, "10"), line("R2", 3, "11")])
    assert breaks() == []
    answer = cast.compliance.api.get("/api/v1/as-of/fills/", {"seq": seq, "as": "jsonl"})
    rows = map(json.loads, b"".join(answer.streaming_content).splitlines())
    assert {(row["id"], row["state"]) for row in rows} == before


def test_every_page_about_a_line_or_its_fill_is_served(cast):
    load(firm=FILLS, clearing=[line("R1", 10, "10"), line("R2", 3, "12")])
    case_id = still_open()[0].id
    paths = [f"/fills/{fill.id}/" for fill in ChildFill.objects.all()]
    paths += ["/fills/", "/orders/", "/search/?q=R2", "/files/", "/incidents/", "/feeds/", "/risk/", "/exceptions/"]
    paths += [f"/api/v1/exceptions/{case_id}/", f"/exceptions/{case_id}/match/"]
    statuses = {path: cast.supervisor.client.get(path, follow=True).status_code for path in paths}
    assert statuses == dict.fromkeys(paths, 200)


@pytest.mark.django_db(transaction=True)
def test_a_pack_holds_the_statement_and_verifies():
    load(firm=FILLS, clearing=[line("R1", 10, "10"), line("R2", 3, "12")])
    load(clearing=[line("R1", 10, "10"), line("R2", 3, "11")])
    assert integrity.examine().fault is None
    pack = export(date.fromisoformat(MONDAY), date.fromisoformat(MONDAY))
    assert fault(pack) is None
    assert pack["fills.csv"].count(b",R2,") == 2
