from msgspec.structs import replace
from playwright.sync_api import expect

from access.domain.proposals import Proposed
from access.operations import password_links
from access.operations.accounts import create_account
from compliance.domain.catalogue import ALL_EVENTS
from escalation.operations import changes
from escalation.queries import policy
from tests.books import exceptions, fill, order, reconcile
from tests.escalation import by_hand, stories
from workbench.approvals.kinds import KINDS


def test_every_kind_of_proposal_has_its_place_in_the_queue():
    assert {kind for kind in ALL_EVENTS.types.values() if issubclass(kind, Proposed)} == set(KINDS)


def upload_a_large_booking(member):
    reconcile(orders=[order("M", 200_000)], exchange=[fill("X", "M", 100_000, "10.00", 1)])
    return by_hand.upload(member, firm=[fill("F", "M", 100_000, "10.00", 1), fill("G", "NEW", 5, "10.00", 1)])


def test_a_supervisor_works_through_all_that_waits_in_one_place(visit, cast):
    sent = upload_a_large_booking(cast.operator)
    stories.decide(cast.operator, stories.large_break(), "write-off", reason="immaterial")
    changes.propose(cast.operator.actor, replace(policy.in_force(), claim_minutes=5), "Shorter claims")
    account, _ = create_account(cast.second_supervisor.actor, "night-desk", "operator")
    password_links.choose_password("night-desk", password_links.code_for(account), "a long phrase")

    own = visit("operator", f"/files/uploads/{sent.id}/")
    expect(own.get_by_text("Nothing is stored yet")).to_contain_text("its value is above 250,000 USD")
    own.get_by_role("link", name="See what it would do").click()
    expect(own.get_by_role("button", name="Approve")).to_have_count(0)

    page = visit("supervisor", "/approvals/")
    expect(page.locator("[data-row]")).to_have_count(3)
    visit.check(page)
    page.get_by_role("link", name="Load firm.csv").click()
    expect(page.get_by_role("row", name="Ends")).to_contain_text("1,000,000.00")
    visit.check(page)
    page.keyboard.press("a")
    page.keyboard.type("Checked with the desk\n")
    page.get_by_role("link", name="write off").click()
    expect(page.get_by_role("row", name="Ends")).to_contain_text("301,500.00")
    page.keyboard.press("r")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("Too large to write off\n")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Confirmed night-desk.")).to_be_visible()
    expect(page.locator("[data-row]")).to_have_count(1)
    assert exceptions() == ["missing-pair price", "unknown-key unregistered"]


def test_the_only_person_is_told_so_and_offered_the_one_person_setting(visit, cast):
    upload_a_large_booking(cast.supervisor)
    page = visit("supervisor", "/files/", width=390)
    page.get_by_role("link", name="See what you can do").click()
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Make this a one-person desk").click()
    page.get_by_role("link", name="Load firm.csv").click()
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_role("button", name="Approve it").click()
    expect(page.get_by_text("Nothing waits for a second person")).to_be_visible()
    assert exceptions() == ["unknown-key unregistered"]
