import pytest

from escalation.models import Case
from tests.books import exported, fill, order, reconcile
from tests.escalation import stories
from tests.escalation.stories import decide

LIST = "/api/v1/exceptions/"


def listed(member, query):
    return [row["id"] for row in member.api.get(f"{LIST}?{query}").json()["results"]]


def act(member, case, action, **more):
    return member.api.post(f"{LIST}{case.id}/actions/", {"action": action, "version": case.version, **more})


def test_the_list_gives_every_field_of_the_export_with_the_same_value(cast):
    stories.price_break()
    (row,), (expected,) = cast.compliance.api.get(LIST).json()["results"], exported("exceptions")
    assert expected.keys() <= row.keys()
    assert {name: row[name] for name in expected if name != "raised_at"} == {
        name: value for name, value in expected.items() if name != "raised_at"
    }


def test_each_queue_holds_what_its_name_says_and_is_counted_so(cast):
    small, large, excess = stories.price_break("S"), stories.large_break(), stories.over_fill()
    mine = stories.price_break("M")
    act(cast.operator, mine, "claim")
    proposed = decide(cast.operator, stories.large_break("P"), "write-off", reason="immaterial")
    confirmed = decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    escalated = decide(cast.operator, stories.price_break("E"), "escalate", note="Disputed.")
    expected = {
        "below-threshold": [small, mine],
        "size": [large],
        "over-fill": [excess],
        "mine": [mine],
        "awaiting-approval": [proposed],
        "awaiting-correction": [confirmed],
        "escalated": [escalated],
    }
    for row in cast.operator.api.get("/api/v1/queues/").json():
        wanted = [case.id for case in expected.get(row["queue"], [])]
        assert (listed(cast.operator, f"queue={row['queue']}"), row["count"]) == (wanted, len(wanted))


def test_an_exception_is_found_by_any_id_of_its_order_or_fills(cast):
    stories.price_break("other")
    reconcile(
        orders=[order("first", 100, venue_order_id="V9"), order("second", 200, 1, orig_client_order_id="first")],
        exchange=[fill("0992", "second", 10, "10", 2)],
    )
    case = stories.open_case(client_order_id="first")
    for text in ("first", "second", "V9", "0992", case.key, f"%23{case.id}"):
        assert listed(cast.operator, f"q={text}") == [case.id]
    assert listed(cast.operator, "q=992") == []


def test_an_exception_is_explained_with_its_fills_side_by_side(cast):
    told = cast.operator.api.get(f"{LIST}{stories.price_break().id}/").json()
    (line,) = told["comparison"]
    assert (line["firm"]["price"], line["exchange"]["price"], line["differs"]) == ("10", "10.05", ["price"])
    assert "0.05 higher" in told["summary"]


def test_a_token_cannot_be_its_own_second_person(cast):
    case = stories.large_break()
    assert act(cast.operator, case, "write-off", reason="immaterial").json()["proposal"]["by"] == "operator"
    case.refresh_from_db()
    assert act(cast.operator, case, "approve").status_code == 403
    assert act(cast.supervisor, case, "approve").json()["status"] == "resolved"


def test_a_stale_decision_is_a_conflict_that_says_what_changed(cast):
    case = stories.unbooked()
    reconcile(exchange=[fill("X-2", "U", 50, "10.00", 60)])
    answer = act(cast.operator, case, "write-off", reason="immaterial")
    assert answer.status_code == 409
    assert ["Quantity", "100", "150"] in answer.json()["changes"][0]["changes"]


def test_an_order_is_registered_through_the_api(cast):
    answer = act(cast.operator, stories.unregistered(), "register-order", order={"client_order_id": "N", "qty": "100"})
    assert answer.json()["resolution"] == "order-registered"


@pytest.mark.parametrize(
    "body",
    [
        {"action": "ignore"},
        {"action": "write-off", "reason": "immaterial"},
        {"action": "write-off", "version": 3, "reason": "whim"},
        {"action": "write-off", "version": 3, "reason": "other"},
        {"action": "comment", "note": "x" * 2001},
        {"action": "match", "version": 3, "fill_ids": [10**30]},
        [],
    ],
)
def test_a_malformed_action_is_refused_and_changes_nothing(cast, body):
    case = stories.price_break()
    assert cast.operator.api.post(f"{LIST}{case.id}/actions/", body).status_code == 400
    assert Case.objects.get().version == case.version


def test_an_incident_ends_at_a_long_gap_and_its_query_decides_exactly_its_exceptions(cast):
    minutes = [0, 20, 49, 200, 201]
    reconcile(
        orders=[order(f"O{at}", 100) for at in minutes],
        exchange=[fill(f"X{at}", f"O{at}", 10, "10", at * 60) for at in minutes],
    )
    larger, smaller = cast.operator.api.get("/api/v1/incidents/").json()
    assert (larger["count"], smaller["count"], larger["values"]) == (3, 2, [{"currency": "USD", "value": "300"}])
    asked = {"action": "write-off", "reason": "test-trade", "matching": larger["matching"]}
    preview = cast.operator.api.post(f"{LIST}bulk/", {**asked, "preview": True}).json()
    grown = cast.operator.api.post(f"{LIST}bulk/", {**asked, "version": preview["version"], "count": 2})
    assert grown.status_code == 409
    report = cast.operator.api.post(f"{LIST}bulk/", {**asked, "version": preview["version"]}).json()
    assert report == preview
    assert sorted(Case.objects.filter(status="open").values_list("client_order_id", flat=True)) == ["O200", "O201"]


@pytest.mark.parametrize("matching", ["vneue=XLON", "venue=", "class=other", "venue=XLON&venue=XNYS", ""])
def test_a_mistyped_filter_never_widens_a_bulk_action(cast, matching):
    stories.price_break()
    assert cast.operator.api.post(f"{LIST}bulk/", {"action": "claim", "matching": matching}).status_code == 400


def test_a_saved_view_is_its_owners_alone(cast):
    view = cast.operator.api.post("/api/v1/views/", {"name": "London", "query": "venue=XLON"}).json()
    assert cast.supervisor.api.get("/api/v1/views/").json()["results"] == []
    assert cast.supervisor.api.delete(f"/api/v1/views/{view['id']}/").status_code == 404
    assert cast.operator.api.delete(f"/api/v1/views/{view['id']}/").status_code == 204
