"""A page offers only what will be done, and says what became of whatever it was asked."""

import re
from html import unescape

from django.test import Client
from playwright.sync_api import expect

from journal import queries
from tests.books import exceptions, fill, order, reconcile
from tests.escalation import stories

HTMX = {"HX-Request": "true"}
WRITE_OFF = {"action": "write-off", "reason": "immaterial"}


def post(member, path, **fields):
    return member.client.post(path, {"version": queries.head_seq(), **fields}, headers=HTMX)


def form_in(response):
    """The hidden fields of a dialog."""
    found = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', response.content.decode())
    return {name: unescape(value) for name, value in found}


def test_a_bulk_action_lists_the_exception_that_a_colleague_resolved_after_its_preview(cast):
    *mine, theirs = (stories.price_break(name) for name in "ABC")
    previewed = form_in(post(cast.operator, "/exceptions/preview/", matching="status=open", **WRITE_OFF))
    stories.decide(cast.second_operator, theirs, "write-off", reason="immaterial")
    told = post(cast.operator, "/exceptions/bulk/", **previewed, reason="immaterial").context
    assert [case_id for case_id, _ in told["refusals"]] == [theirs.id]
    assert "written off by second-operator" in str(told["refusals"][0][1])
    assert {case.resolution for case in map(stories.fresh, mine)} == {"written-off"}


def test_the_api_lists_it_too(cast):
    mine, theirs = (stories.price_break(name) for name in "AB")
    asked = {"matching": "queue=below-threshold", "version": queries.head_seq(), "count": 2, **WRITE_OFF}
    stories.decide(cast.second_operator, theirs, "write-off", reason="immaterial")
    told = cast.operator.api.post("/api/v1/exceptions/bulk/", asked, format="json").json()
    assert (told["done"], [each["id"] for each in told["refused"]]) == ([mine.id], [theirs.id])


def test_a_bulk_match_needs_a_reason_code_by_either_way(cast):
    ids = [stories.time_break(name).id for name in "AB"]
    asked = {"action": "match", "ids": ids, "note": "Same trades.", "version": queries.head_seq()}
    assert cast.operator.api.post("/api/v1/exceptions/bulk/", asked, format="json").status_code == 400
    assert "reason code" in post(cast.operator, "/exceptions/bulk/", **asked)["HX-Trigger"]
    assert len(exceptions()) == 2


def test_attaching_to_an_order_in_another_instrument_is_asked_about_first(cast):
    reconcile(orders=[order("B", 100, symbol="BETA")], exchange=[fill("X", "GHOST", 100, "10.00", 1)])
    stray = stories.open_case("unknown-key")
    path, asked = f"/exceptions/{stray.id}/act/", {"action": "link", "order_id": "B"}
    warning = post(cast.operator, path, **asked)
    assert b"is in BETA, but these fills are in ACME" in warning.content
    assert stories.fresh(stray).status == "open"
    post(cast.operator, path, **asked, despite_instrument=warning.context["order"].subject)
    assert stories.fresh(stray).resolution == "linked"


def test_undo_is_offered_only_where_it_would_be_done(cast):
    def offered(member, case, query=""):
        return b'value="undo"' in member.client.get(f"/exceptions/{case.id}/{query}").content

    escalated = stories.decide(cast.operator, stories.price_break(), "escalate", note="Whose is it?")
    assert [offered(member, escalated) for member in (cast.operator, cast.second_operator)] == [True, False]
    confirmed = stories.decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    last = f"?undo={confirmed.id}.{confirmed.version}"
    assert offered(cast.second_operator, escalated, last)
    reconcile(firm=[fill("F-U", "U", 100, "10.00", 1)])
    assert not offered(cast.operator, confirmed)
    assert not offered(cast.second_operator, escalated, last)


def test_the_partner_of_a_proposed_match_awaits_approval_with_it(cast):
    stray, pair = stories.damaged_id(qty=30_000)
    post(cast.operator, f"/exceptions/{pair.id}/act/", action="match", with_ids=[stray.id])
    shown = cast.supervisor.client.get("/exceptions/?queue=awaiting-approval").context
    assert (shown["total"], set(shown["page"].rows)) == (2, {stray, pair})
    post(cast.supervisor, "/exceptions/bulk/", action="approve", matching="queue=awaiting-approval")
    assert exceptions() == []


def test_a_decision_sent_after_the_session_has_ended_is_said_to_be_lost(db):
    case, client = stories.price_break(), Client()
    headers = {**HTMX, "HX-Current-URL": f"http://testserver/exceptions/{case.id}/?queue=size"}
    sent = client.post(f"/exceptions/{case.id}/act/", {"version": case.version, **WRITE_OFF}, headers=headers)
    sign_in = client.get(sent["HX-Redirect"])
    assert b"Your session had ended, so nothing was done" in sign_in.content
    assert sign_in.context["redirect_field_value"] == f"/exceptions/{case.id}/?queue=size"


def test_a_double_click_on_a_decision_sends_it_once(visit):
    case, sent = stories.large_break(), []
    page = visit("operator", f"/exceptions/{case.id}/")
    page.on("request", lambda request: sent.append(request.url) if request.method == "POST" else None)
    page.get_by_role("button", name="Write off").click()
    page.get_by_label("Too small to pursue").check()
    # The second click comes after the answer, while the next page is still on its way.
    page.evaluate("""() => document.addEventListener("htmx:afterRequest", () => setTimeout(
        () => document.querySelector("dialog[open] .primary").click()), { once: true })""")
    page.route("**/exceptions/", lambda route: (page.wait_for_timeout(500), route.continue_()))
    page.locator("dialog[open] .primary").click()
    expect(page.locator(".toast")).to_contain_text("awaits a second person")
    assert len(sent) == 1


def test_a_phone_shows_the_main_columns_of_the_queue_and_the_trail(visit):
    stories.price_break("ORD-9")
    page = visit("supervisor", "/exceptions/", width=375)
    row = page.locator("tbody tr")
    expect(row).to_contain_text(re.compile(r"XNYS\s+ACME\s+ORD-9.*1,005.*\d+\sh", re.DOTALL), use_inner_text=True)
    assert page.locator(".table-wrap").evaluate("table => table.scrollWidth <= table.clientWidth")
    page.goto("/trail/")
    assert page.get_by_role("cell", name="Raised: exception").bounding_box()["width"] > 250
    assert page.locator(".table-wrap").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_a_time_break_just_confirmed_is_offered_no_late_booking(cast):
    case = stories.decide(cast.operator, stories.time_break(), "confirm-break", reason="venue-error")
    assert b"late booking" not in cast.operator.client.get(f"/exceptions/{case.id}/").content
    assert b"Remedy offered" not in cast.operator.client.get("/exceptions/").content
    assert stories.decide(cast.operator, case, "match", reason="late-booking").proposal
