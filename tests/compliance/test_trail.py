from decimal import Decimal

import pytest

from compliance.domain import sentences
from compliance.domain.catalogue import ALL_EVENTS
from compliance.queries.trail import Told
from escalation.domain.decisions import Decision, NewOrder
from escalation.domain.policy import Policy
from escalation.operations import decisions, handling, policy
from journal import queries
from journal.domain.events import LogEvent
from journal.domain.time import iso
from journal.models import Entry
from tests.books import configure, fill, order, reconcile
from tests.escalation import stories


def kinds(member, **filters):
    return [entry["kind"] for entry in member.api.get("/api/v1/trail/", filters).json()["results"]]


def test_the_trail_is_filtered_by_time_person_class_venue_order_and_action(cast):
    officer, operator = cast.compliance, cast.operator
    assert officer.api
    stories.over_fill()
    between = iso(queries.now())
    stories.decide(operator, stories.price_break(venue="XLON"), "write-off", reason="immaterial")
    decided = ["exception.written-off", "exception.raised"]
    assert kinds(officer, since=between) == kinds(officer, venue="XLON") == [*decided, *["batch.stored"] * 3]
    assert kinds(officer, until=between, action="exception.raised") == ["exception.raised"]
    assert kinds(officer, by="operator") == decided[:1]
    assert kinds(officer, order="A") == kinds(officer, **{"class": "missing-pair"}) == decided
    assert kinds(officer, order="no such order") == []
    assert "since" in officer.api.get("/api/v1/trail/", {"since": "noon"}).text


def test_the_trail_up_to_a_second_takes_in_that_second(cast):
    case = stories.price_break()
    assert "exception.raised" in kinds(cast.compliance, until=f"{case.raised_at:%Y-%m-%dT%H:%M:%S}")


def test_the_trail_does_not_show_accounts_and_tokens_to_those_who_may_not_see_them(cast):
    assert set(kinds(cast.compliance)) == {"account.created", "token.issued"}
    assert kinds(cast.operator) == []
    assert cast.operator.client.get("/trail/1/").status_code == 404
    assert "Created the compliance account" in cast.compliance.client.get("/trail/1/").text


def test_an_orders_story_runs_from_its_rows_to_its_last_decision_with_the_versions_in_force(cast):
    stories.price_break("unrelated")
    reconcile(exchange=[fill("X", "A", 1, "2", 1)])
    stricter = policy.change(Policy(claim_minutes=5), "system")
    reconcile(orders=[order("A", 9)])
    configure(venues={"XNYS": {"window_multiple": 4}})
    wider = Entry.objects.get(kind="settings.changed").seq
    case = stories.decide(cast.operator, stories.open_case(client_order_id="A"), "write-off", reason="immaterial")
    steps = cast.compliance.api.get(f"/api/v1/trail/order/{case.key}/").json()
    assert [(s["entry"]["kind"], s["lines"], s["policy_version"], s["settings_version"]) for s in steps] == [
        ("batch.stored", [2], 0, 0),
        ("exception.raised", [], 0, 0),
        ("batch.stored", [2], stricter, 0),
        ("exception.resolved", [], stricter, 0),
        ("exception.raised", [], stricter, 0),
        ("settings.changed", [], stricter, wider),
        ("exception.written-off", [], stricter, wider),
    ]
    assert "worth 2 USD. An unknown key (unregistered) on XNYS ACME order A." in steps[1]["entry"]["sentence"]


@pytest.mark.parametrize("kind", ["ledger.re-opened", "exception.raised"])
def test_an_entry_of_an_unknown_kind_or_shape_is_still_readable(kind):
    assert sentences.of(kind, "book:7", {"reason": "Why."}) == f"{sentences.action(kind)}: book 7. “Why.”"


def test_every_kind_of_event_is_in_the_catalogue_and_words_itself():
    def declared(base):
        for event_type in base.__subclasses__():
            yield from [event_type] * ("KIND" in vars(event_type) and not event_type.__module__.startswith("tests."))
            yield from declared(event_type)

    assert set(declared(LogEvent)) == set(ALL_EVENTS.types.values())
    assert [kind for kind, known in ALL_EVENTS.types.items() if known.sentence is LogEvent.sentence] == []


def test_a_days_work_at_the_desk_reads_as_sentences(cast):
    operator, supervisor = cast.operator, cast.supervisor
    stray, pair = stories.damaged_id()
    stories.undo(operator, stories.decide(operator, stray, "link", key=pair.key))
    decisions.decide(operator.actor, pair.id, queries.head_seq(), Decision("match", with_ids=(stray.id,)))
    stories.decide(operator, stories.unregistered(), "register-order", order=NewOrder("N", Decimal(100)))
    excess = stories.decide(operator, stories.over_fill(), "close-over-fill", reason="accepted")
    stories.approve(supervisor, excess)
    for member in (operator, supervisor):
        large = stories.decide(operator, stories.large_break(member.name), "write-off", reason="immaterial")
        decisions.reject(member.actor, [large.id], large.version, "Not yet.").single()
    case = stories.decide(operator, stories.unbooked(), "confirm-break", reason="not-booked")
    stories.decide(operator, case, "escalate", note="Who books this?")
    for act in (handling.claim, handling.release):
        act(supervisor.actor, [case.id]).single()
    handling.assign(supervisor.actor, [case.id], "supervisor").single()
    handling.comment(operator.actor, [case.id], "Chased.").single()
    assert unworded(Entry.objects.values("kind", "payload")) == []


def test_everything_that_the_demo_does_reads_as_sentences(tieout):
    assert tieout("demo", "--no-serve").returncode == 0
    tieout.home /= "demo"
    assert unworded(tieout.export("log")) == []
    assert tieout("verify").returncode == 0


def unworded(entries):
    def falls_back(entry):
        told = Told(Entry(kind=entry["kind"], subject="?", payload=entry["payload"]))
        return told.sentence.startswith(sentences.fallback(entry["kind"], "?"))

    return sorted({entry["kind"] for entry in entries if falls_back(entry)})
