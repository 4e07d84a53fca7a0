import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec.structs import replace

from access.domain.roles import SYSTEM
from escalation.domain import edits
from escalation.models import Case
from escalation.operations import previews, settling
from escalation.operations.changes import approve, decline, propose
from escalation.queries import policy as stored_policy
from journal.errors import Conflict, Forbidden, Refused
from journal.models import Entry
from readers.options import ReadOptions
from recon.domain.settings import Settings, SourceSettings, VenueSettings
from recon.queries import settings as stored_settings
from tests.books import exceptions, fill, order, reconcile
from tests.escalation.stories import faults

ROUNDING = Settings(sources=(SourceSettings(venue="XNYS", price_decimals=2),))


def with_size(currency, size):
    policy = stored_policy.in_force()
    return replace(
        policy, thresholds={**policy.thresholds, currency: replace(policy.thresholds[currency], size=Decimal(size))}
    )


def rounded_price():
    reconcile(
        orders=[order("A", 100)], firm=[fill("f", "A", 100, "10.004", 1)], exchange=[fill("x", "A", 100, "10.00", 1)]
    )


def test_a_tolerance_takes_effect_only_when_a_second_person_approves_it(cast):
    rounded_price()
    proposal = propose(cast.supervisor.actor, ROUNDING, "The venue rounds to cents")
    for actor in (cast.supervisor.actor, cast.operator.actor, cast.compliance.actor):
        with pytest.raises(Forbidden):
            approve(actor, proposal.id)
    settling.settle()
    assert exceptions() == ["missing-pair price"]

    approve(cast.second_supervisor.actor, proposal.id)
    settling.settle()
    assert exceptions() == []
    logged = Entry.objects.get(kind="settings.changed")
    assert (logged.actor, logged.body["proposed_by"]) == ("second-supervisor", "supervisor")


def test_the_preview_shows_what_a_setting_settles_and_what_it_breaks_and_stores_nothing(db):
    rounded_price()
    reconcile(orders=[order("B", 5)], firm=[fill("g", "B", 5, "20", 9)], exchange=[fill("y", "B", 5, "20", 9)])
    entries = Entry.objects.count()

    def outcomes(settings):
        return [(example["order"], example["after"]) for example in previews.of(settings)["examples"]]

    assert outcomes(ROUNDING) == [("A", "no exception")]
    scaled = Settings(sources=(SourceSettings(price_scales={"*": Decimal("0.01")}),))
    assert outcomes(scaled) == [("A", "another difference"), ("B", "missing-pair (price), worth 100 USD")]
    assert (Entry.objects.count(), exceptions()) == (entries, ["missing-pair price"])


def old_and_large_rounding_break():
    month_ago, paris = -30 * 86_400, {"currency": "EUR", "symbol": "OLD"}
    reconcile(
        orders=[order("OLD", 30_000, month_ago, **paris)],
        firm=[fill("f-old", "OLD", 30_000, "10.004", month_ago + 1, **paris)],
        exchange=[fill("x-old", "OLD", 30_000, "10.00", month_ago + 1, **paris)],
    )
    return Case.objects.get(client_order_id="OLD")


@pytest.mark.parametrize("most_fills", [100, 1])
def test_a_preview_lists_all_that_approval_then_closes_however_old(cast, monkeypatch, most_fills):
    monkeypatch.setattr(previews, "MOST_FILLS", most_fills)
    old_and_large_rounding_break()
    rounded_price()
    proposal = propose(cast.operator.actor, ROUNDING, "The venue rounds to cents")
    preview = proposal.content.preview
    assert preview["examples"][0]["before"] == "missing-pair (price), worth 300,120 EUR"
    assert (preview["is_whole"], "may also raise" in preview["scope"]) == (most_fills > 1, most_fills == 1)
    approve(cast.supervisor.actor, proposal.id)
    settling.settle()
    closed = Case.objects.filter(status="resolved").order_by("id").values_list("id", flat=True)
    assert [example["exception"] for example in preview["examples"]] == list(closed)
    assert Entry.objects.filter(kind="exception.affected", actor="operator").count() == len(closed) == 2


def test_a_change_lapses_if_it_would_by_now_close_a_large_break_that_it_did_not_show(cast):
    rounded_price()
    proposal = propose(cast.operator.actor, ROUNDING, "The venue rounds to cents")
    old_and_large_rounding_break()
    with pytest.raises(Conflict, match="no longer what its preview shows"):
        approve(cast.supervisor.actor, proposal.id)
    assert stored_settings.in_force() == Settings()


def test_a_threshold_moves_open_exceptions_just_as_its_preview_shows(cast):
    rounded_price()
    old_and_large_rounding_break()
    was = Case.objects.get(client_order_id="A")
    proposal = propose(cast.operator.actor, with_size("USD", 500), "Smaller tickets")
    queues = {f["name"].removesuffix(" queue"): f for f in proposal.content.preview["figures"] if "queue" in f["name"]}
    assert (queues["size"]["change"], queues["below-threshold"]["change"]) == (1, -1)
    approve(cast.supervisor.actor, proposal.id)
    counts = {each["queue"]: each["count"] for each in cast.operator.api.get("/api/v1/queues/").json()}
    assert {name: counts[name] for name in queues} == {name: figure["after"] for name, figure in queues.items()}
    assert Case.objects.get(id=was.id).due_at == was.raised_at + timedelta(hours=1) < was.due_at
    assert faults() == []


def test_a_change_never_undoes_one_that_was_approved_meanwhile(cast):
    first, other, rival = (
        propose(cast.operator.actor, with_size(currency, size), "Tighter")
        for currency, size in (("USD", 1), ("EUR", 2), ("USD", 3))
    )
    approve(cast.supervisor.actor, first.id)
    approve(cast.supervisor.actor, other.id)
    with pytest.raises(Conflict):
        approve(cast.supervisor.actor, rival.id)
    assert [stored_policy.in_force().thresholds[currency].size for currency in ("USD", "EUR")] == [1, 2]
    with pytest.raises(Conflict):
        propose(cast.operator.actor, with_size("GBP", 4), "Made from an old page", version=0)


def test_a_change_that_tieout_itself_proposed_can_be_approved(cast):
    assert approve(cast.supervisor.actor, propose(SYSTEM, ROUNDING, "Drafted").id).status == "approved"


def test_a_declined_change_cannot_be_approved(cast):
    proposal = propose(cast.operator.actor, ROUNDING, "Rounding")
    with pytest.raises(Forbidden):
        decline(cast.second_operator.actor, proposal.id, "Not mine")
    assert decline(cast.supervisor.actor, proposal.id, "Too loose").status == "rejected"
    with pytest.raises(Conflict):
        approve(cast.second_supervisor.actor, proposal.id)
    assert stored_settings.in_force() == Settings()


def test_two_supervisors_racing_yield_one_outcome(transactional_db, cast):
    proposal = propose(cast.operator.actor, ROUNDING, "Rounding")
    one, other, start, refusals = cast.supervisor.actor, cast.second_supervisor.actor, threading.Barrier(2), []

    def act(operation, *arguments):
        start.wait()
        try:
            operation(*arguments)
        except Conflict as refusal:
            refusals.append(refusal)
        connection.close()

    threads = [
        threading.Thread(target=act, args=a) for a in ((approve, one, proposal.id), (decline, other, proposal.id, "No"))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(refusals), Entry.objects.filter(kind__startswith="proposal.").count()) == (1, 1)


def test_a_lone_supervisor_can_turn_second_approval_off_on_the_record(cast):
    alone = cast.supervisor.actor
    assert propose(alone, replace(with_size("USD", 1), second_person=False), "Both at once").status == "pending"

    switch = propose(alone, replace(stored_policy.in_force(), second_person=False), "One-person desk")
    assert (switch.status, switch.decision_note) == ("approved", "There is nobody else on the desk.")
    assert propose(alone, ROUNDING, "Rounding").status == "approved"
    assert propose(SYSTEM, Settings(), "Drafted from decisions").status == "pending"
    assert propose(cast.operator.actor, Settings(), "Stricter").status == "pending"


def test_with_two_supervisors_turning_second_approval_off_takes_both(cast):
    assert cast.second_supervisor
    off = replace(stored_policy.in_force(), second_person=False)
    assert propose(cast.supervisor.actor, off, "Holidays").status == "pending"


def test_a_way_of_reading_files_needs_no_second_person_unless_a_tolerance_rides_with_it(cast):
    reading = SourceSettings(name="statement", reading=ReadOptions(columns={"qty": "Volume"}))
    loose = replace(reading, price_decimals=0)
    assert propose(cast.operator.actor, Settings(sources=(loose,)), "Mapping").status == "pending"
    assert propose(cast.operator.actor, Settings(sources=(reading,)), "Mapping").status == "approved"


@pytest.mark.parametrize(("document", "reason"), [(Settings(), "Nothing"), (ROUNDING, " "), (ROUNDING, "x" * 2001)])
def test_a_change_needs_a_difference_and_a_reason(cast, document, reason):
    with pytest.raises(Refused):
        propose(cast.operator.actor, document, reason)


def test_the_api_previews_proposes_and_approves(cast):
    rounded_price()
    draft = {
        "document": "settings",
        "version": 0,
        "content": {"sources": [{"price_decimals": 2}]},
        "reason": "Rounding",
    }
    assert cast.operator.api.post("/api/v1/changes/preview/", draft).json()["preview"]["differing"] == 1
    assert cast.operator.api.post("/api/v1/changes/", draft | {"content": {"sorces": []}}).status_code == 400
    url = f"/api/v1/changes/{cast.supervisor.api.post('/api/v1/changes/', draft).json()['id']}/approve/"
    assert len(cast.compliance.api.get("/api/v1/changes/?pending=true").json()["results"]) == 1
    assert cast.supervisor.api.post(url).status_code == 403
    assert cast.second_supervisor.api.post(url).json()["status"] == "approved"
    assert cast.compliance.api.get("/api/v1/changes/?pending=true").json()["results"] == []
    assert cast.compliance.api.get("/api/v1/settings/").json()["content"] == draft["content"]


names = st.sampled_from(["*", "A", "B.c"])
sources = st.builds(
    SourceSettings,
    venue=st.none() | names,
    symbols=st.dictionaries(names, names),
    price_decimals=st.none() | st.integers(0, 2),
)
documents = st.builds(
    Settings,
    venues=st.dictionaries(names, st.builds(VenueSettings, window_multiple=st.sampled_from([0, 3, 4.5]))),
    sources=st.lists(sources, unique_by=lambda source: source.scope).map(tuple),
)


@given(documents, documents)
@hypothesis_settings(derandomize=True, deadline=None)
def test_applying_the_edits_between_two_documents_gives_the_second(old, new):
    assert edits.tree_of(edits.applied(old, edits.between(old, new))) == edits.tree_of(new)


@pytest.mark.parametrize(
    "content",
    [
        r'{"sources": [{"symbols": {"A": "\u0000"}}]}',
        r'{"venues": {"\ud800": {}}}',
        '{"sources": [{"price_decimals": 1}, {"price_decimals": 2}]}',
        '{"sources": [{"id_rules": [{"pattern": "("}]}]}',
        '{"venues": {"XNYS": {"timezone": "Mars/Olympus"}}}',
    ],
)
def test_settings_that_could_not_be_applied_are_refused_when_they_are_proposed(cast, content):
    body = f'{{"document": "settings", "version": 0, "reason": "Try", "content": {content}}}'
    assert cast.operator.api.post("/api/v1/changes/", body, content_type="application/json").status_code == 400
    assert not Entry.objects.filter(kind="change.proposed").exists()
