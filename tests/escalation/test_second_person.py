"""Whatever a person does that would end or shrink an exception waits, if they could not have decided it alone."""

import threading
from decimal import Decimal

import pytest
from django.db import connection

from escalation.domain.case_events import Affected
from escalation.domain.decisions import NewOrder
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import changes, policy, rehearsal, settling
from escalation.queries import history
from intake.operations import quarantine as corrections
from intake.operations import uploads
from intake.queries import quarantine
from journal.errors import Conflict
from journal.models import Batch, Entry
from recon.domain.settings import Settings, parse
from recon.models import ChildFill
from tests.books import configure, exceptions, fill, order, reconcile, sample, store
from tests.escalation import stories
from tests.escalation.by_hand import answer, upload, waiting
from tests.escalation.stories import approve, decide, open_case
from tests.recon.statements import desk as clearing

MILLION = ("M", 100_000, "10.00")


def unbooked_million():
    reconcile(orders=[order("M", 200_000)], exchange=[fill("X", *MILLION, 1)])


def unreported_million():
    reconcile(orders=[order("M", 200_000)], firm=[fill("F", *MILLION, 1)])


def million_out_of_time():
    reconcile(
        orders=[order("M", 200_000)],
        firm=[fill("F", *MILLION, 1)],
        exchange=[fill("X", *MILLION, "1.9")],
        clock=[sample("0.001", -1)],
    )


def over_fill_in_grace():
    store(orders=[order("M", 50_000)], exchange=[fill("X", *MILLION, 1)], complete=False)
    settling.settle()


UPLOADS = {
    "a booking": (unbooked_million, {"firm": [fill("F", *MILLION, 1)]}),
    "part of a booking": (unbooked_million, {"firm": [fill("F", "M", 99_000, "10.00", 1)]}),
    "part of a booking, in grace": (
        unbooked_million,
        {"firm": [fill("F", "M", 99_000, "10.00", 1)], "complete": False},
    ),
    "a venue's fill": (unreported_million, {"exchange": [fill("X", *MILLION, 1)]}),
    "a bust": (unbooked_million, {"exchange": [fill("B", *MILLION, 2, action="bust", ref_exec_id="X")]}),
    "a clock sample": (million_out_of_time, {"clock": [sample("0.9", 0)]}),
    "a back-dated order": (over_fill_in_grace, {"orders": [order("M", 100_000, "0.5", status="replaced")]}),
}


def standing():
    return list(Case.objects.order_by("id").values_list("id", "status", "value", "cash"))


@pytest.mark.parametrize("what", UPLOADS)
def test_an_upload_that_would_end_or_shrink_a_large_exception_waits(cast, what):
    prepare, files = UPLOADS[what]
    prepare()
    before, batches = standing(), Batch.objects.count()
    assert upload(cast.operator, **files).state == "awaiting-approval"
    assert (standing(), Batch.objects.count()) == (before, batches)
    assert answer(cast.operator, "approve").status_code == 403

    assert answer(cast.second_operator, "approve").json()["status"] == "approved"
    entry = history.of_case(before[0][0]).get(kind=Affected.KIND)
    assert (entry.actor, entry.read(Affected).approved_by) == ("operator", "second-operator")
    assert (Batch.objects.count(), waiting(cast.operator), stories.faults()) == (batches + 1, [], [])


def test_an_upload_that_ends_a_small_exception_acts_at_once_under_its_makers_name(cast):
    case = stories.unbooked()
    unbooked_million()
    assert upload(cast.operator, firm=[fill("F-U", "U", 100, "10.00", 1)]).state == "done"
    told = [(step.entry.actor, step.event.title()) for step in history.steps(history.of_case(case.id))]
    assert told[1:] == [("operator", "Ended by choosing to load firm.csv"), ("system", "Closed by rule")]


def test_a_one_person_desk_uploads_anything(cast):
    policy.change(Policy(second_person=False), "supervisor")
    unbooked_million()
    assert upload(cast.operator, firm=[fill("F", *MILLION, 1)]).state == "done"
    assert (exceptions(), Entry.objects.filter(kind=Affected.KIND).count()) == ([], 1)


def test_an_escalated_exception_ends_only_with_a_supervisor(cast):
    decide(cast.operator, stories.unbooked(), "escalate", note="Odd.")
    assert upload(cast.operator, firm=[fill("F-U", "U", 100, "10.00", 1)]).state == "awaiting-approval"
    assert answer(cast.second_operator, "approve").status_code == 403
    assert answer(cast.supervisor, "approve").status_code == 200
    assert exceptions() == []


def test_a_waiting_upload_cannot_be_altered_until_it_is_withdrawn(cast):
    unbooked_million()
    sent = upload(cast.operator, firm=[fill("F", *MILLION, 1)])
    with pytest.raises(Conflict):
        uploads.describe(cast.operator.actor, sent.files.get(), "exchange", "", {})
    assert answer(cast.operator, "withdraw").json()["status"] == "withdrawn"
    uploads.discard(cast.operator.actor, sent.id)


def test_a_rejected_upload_says_why(cast):
    unbooked_million()
    sent = upload(cast.operator, firm=[fill("F", *MILLION, 1)])
    answer(cast.supervisor, "reject", "Not our trade.")
    assert "supervisor rejected it: Not our trade." in cast.operator.client.get(f"/files/uploads/{sent.id}/").text


def test_an_approved_upload_waits_again_if_it_would_now_end_more(cast):
    unbooked_million()
    upload(cast.operator, firm=[fill("F", *MILLION, 1), fill("G", "N", 90_000, "10.00", 1)])
    reconcile(orders=[order("N", 90_000)], exchange=[fill("Y", "N", 90_000, "10.00", 1)])
    answer(cast.supervisor, "approve")
    assert len(exceptions()) == 2
    assert answer(cast.supervisor, "approve").json()["impact"]["counts"] == {"ends": 2}
    assert exceptions() == []


def test_a_withdrawal_lapses_if_it_would_now_do_something_else(cast):
    unbooked_million()
    statement = Batch.objects.get(name="exchange.csv")
    cast.operator.api.post(f"/api/v1/files/{statement.id}/withdraw/", {"reason": "Stale."})
    reconcile(exchange=[fill("X2", *MILLION, 5)])
    assert answer(cast.supervisor, "approve").status_code == 409
    assert (waiting(cast.operator), open_case().value) == ([], 2_000_000)


def test_a_corrected_row_that_would_end_a_large_exception_waits(cast):
    unbooked_million()
    reconcile(firm=[fill("F", "M", "1OOOOO", "10.00", 1), fill("G", "Z", 1, "1", 1)])
    row = quarantine.still_quarantined().get()
    assert corrections.correct(cast.operator.actor, row.id, {"qty": "100000"}).is_pending
    assert "missing-pair no-firm-fill" in exceptions()
    assert answer(cast.second_operator, "approve").json()["status"] == "approved"
    assert "missing-pair no-firm-fill" not in exceptions()


def test_attaching_a_small_fill_waits_if_it_shrinks_a_large_exception(cast):
    unbooked_million()
    reconcile(firm=[fill("F", "DAMAGED", 100, "10.00", 1)])
    stray = decide(cast.operator, open_case("unknown-key"), "link", key=open_case().key)
    assert f"exception {open_case().id}" in stray.proposal["why"]
    (item,) = waiting(cast.supervisor)
    assert cast.supervisor.api.get(f"/api/v1/approvals/{item['id']}/").json()["impact"]["counts"] == {
        "ends": 1,
        "shrinks": 1,
    }
    assert answer(cast.supervisor, "approve").json()["status"] == "approved"


def test_a_confirmed_break_hands_on_its_need_for_approval(cast):
    reconcile(exchange=[fill("X", "N", 100, "10.00", 1)])
    case = decide(cast.supervisor, open_case("unknown-key"), "confirm-break", reason="not-booked")
    case = decide(cast.operator, case, "register-order", order=NewOrder("N", Decimal(100)))
    assert approve(cast.second_operator, case).resolution == "order-registered"
    assert (
        f"exception {case.id}" in decide(cast.operator, open_case(), "write-off", reason="immaterial").proposal["why"]
    )


def test_so_it_does_when_a_feed_brings_the_order(cast):
    reconcile(exchange=[fill("X", "N", 100, "10.00", 1)])
    decide(cast.supervisor, open_case("unknown-key"), "confirm-break", reason="not-booked")
    reconcile(orders=[order("N", 100)])
    assert decide(cast.operator, open_case(), "write-off", reason="immaterial").proposal
    assert stories.faults() == []


def test_an_undo_waits_if_it_would_end_another_exception_that_needs_two(cast):
    written_off = decide(cast.operator, stories.unbooked(), "write-off", reason="immaterial")
    reconcile(firm=[fill("F-U", "U", 100, "10.00", 1)])
    decide(cast.supervisor, open_case(), "confirm-break", reason="booked-in-error")
    assert stories.undo(cast.operator, written_off).resolution == "written-off"
    assert answer(cast.second_operator, "approve").json()["kind"] == "undo"
    assert exceptions() == stories.faults() == []


@pytest.mark.parametrize(
    "reading",
    [
        {"skip": {"symbol": ["ACME"]}},
        {"columns": {"price": ""}, "defaults": {"price": "0.01"}},
        {"columns": {"price": "tip"}},
    ],
    ids=["skip", "default", "another column"],
)
def test_an_upload_that_leaves_out_or_replaces_a_figure_always_waits(cast, reading):
    rows = [fill("X", *MILLION, 1, tip="0.01"), fill("Y", "B", 1, "1", 1, symbol="BOLT", tip="0.01")]
    assert upload(cast.operator, exchange=rows, reading=reading).state == "awaiting-approval"
    assert answer(cast.second_operator, "approve").status_code == 200
    assert ChildFill.objects.exists()


CHEAP = {"columns": {"price": ""}, "defaults": {"price": "0.01"}}


@pytest.mark.parametrize(
    "reading", [CHEAP, {"columns": {"price": "Commission"}}, {"words": {"action": {"new": "bust"}}}]
)
def test_a_saved_way_of_reading_that_could_alter_a_sending_sources_figures_waits(cast, reading):
    unbooked_million()
    settings = parse({"sources": [{"venue": "XNYS", "reading": reading}]}, Settings, "settings")
    assert changes.propose(cast.operator.actor, settings, "Tidier").is_pending


def test_no_way_of_reading_applies_to_a_feed(cast):
    configure(sources=[{"venue": "XNYS", "reading": {**CHEAP, "skip": {"symbol": ["ACME"]}}}])
    cast.feed.api.post("/api/v1/feed/fills/", [fill("X", *MILLION, 1)])
    assert ChildFill.objects.get().price == 10


def log_is_free():
    """As another process would find it."""
    found = []

    def try_it():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_xact_lock(hashtextextended('log', 0))")
            found.append(cursor.fetchone()[0])
        connection.close()

    thread = threading.Thread(target=try_it)
    thread.start()
    thread.join()
    return found[0]


def test_neither_a_decision_nor_its_rehearsal_holds_the_log_while_it_matches(transactional_db, cast, monkeypatch):
    stray, pair = stories.damaged_id()
    actor, refold, was_free = cast.operator, settling.folding.refold, []
    monkeypatch.setattr(settling.folding, "refold", lambda *given: was_free.append(log_is_free()) or refold(*given))
    decide(actor, stray, "link", key=pair.key)
    assert (was_free, exceptions()) == ([True, True], [])


def test_a_decision_whose_process_dies_before_matching_is_matched_by_the_next_round(cast, monkeypatch):
    stray, pair = stories.damaged_id()
    with monkeypatch.context() as patch:
        patch.setattr("escalation.operations.deciding.acting._catch_up", lambda venues: None)
        decide(cast.operator, stray, "link", key=pair.key)
    settling.settle()
    assert exceptions() == stories.faults() == []


def test_a_feed_writes_during_a_rehearsal_and_the_log_stays_whole(transactional_db, cast):
    unbooked_million()
    feed = cast.feed_for("exchange", "XLON")

    def send():
        feed.api.post("/api/v1/feed/fills/", [fill("L", "L", 1, "1", 1, venue="XLON")])
        connection.close()

    def act():
        store(firm=[fill("F", *MILLION, 1)])
        thread = threading.Thread(target=send)
        thread.start()
        thread.join(30)

    assert rehearsal.impact_of(act).counts == {"ends": 1}
    assert sorted(ChildFill.objects.values_list("exec_id", flat=True)) == ["L", "X"]
    assert Entry.objects.latest("seq").seq == Entry.objects.count()


def test_what_a_feed_has_just_sent_is_not_put_down_to_an_upload(cast):
    unbooked_million()
    store(firm=[fill("F", *MILLION, 1)])
    assert upload(cast.operator, firm=[fill("G", "OTHER", 1, "10.00", 1)]).state == "done"
    assert (exceptions(), Entry.objects.filter(kind=Affected.KIND).count()) == (["unknown-key unregistered"], 0)


def test_nor_is_what_the_end_of_a_feeds_grace_will_do(cast):
    unbooked_million()
    reconcile(firm=[fill("F", "M", 99_000, "10.00", 1)], complete=False)
    assert upload(cast.operator, clock=[sample("0.001", 9000)]).state == "done"


@pytest.mark.parametrize("restated", [[("L1", 100), ("L2", 100_000)], [("L1", 100), ("L2", 99_000)]])
def test_a_clearers_statement_that_would_end_or_shrink_a_large_exception_waits(cast, restated):
    clearing.load(
        firm=[clearing.booked("A", 100, "11"), clearing.booked("B", 100_000, "10")],
        clearing=[clearing.line("L1", 100, "11")],
    )
    lines = [clearing.line(name, qty, "11" if name == "L1" else "10") for name, qty in restated]
    assert upload(cast.operator, clearing=lines, reading={"venue": "NORTH"}).state == "awaiting-approval"
    assert open_case().position == -100_000
    answer(cast.second_operator, "approve")
    assert sum(case.position for case in clearing.still_open()) == restated[1][1] - 100_000


def test_a_contract_of_unknown_size_needs_two_people_however_small_it_looks(cast):
    future = {"symbol": "ZZH7", "instrument_type": "future"}
    reconcile(orders=[order("Z", 5, **future)], exchange=[fill("X", "Z", 1, "2.00", 1, **future)])
    assert upload(cast.operator, firm=[fill("F", "Z", 1, "2.00", 1, **future)]).state == "awaiting-approval"
    assert "contract size" in waiting(cast.operator)[0]["why"]
