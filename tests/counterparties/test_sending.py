"""Against a real mail server."""

from datetime import UTC, datetime, timedelta

import pytest

from compliance.queries import trail
from counterparties.domain import messages
from counterparties.domain.log_events import BreaksSent
from counterparties.operations import answers, contacts
from counterparties.queries import files
from escalation.models import Case
from escalation.operations import settling
from intake.models import Alert
from intake.operations import notices
from journal import queries
from journal.errors import Conflict, Forbidden, Refused
from journal.models import Entry
from recon.domain.settings import Settings
from tests.books import VENUE, fill, reconcile
from tests.compliance.desk import finding
from tests.counterparties.desk import ADDRESS, in_queue, send, sheets, with_contacts
from tests.escalation import stories
from tests.servers import free_port


@pytest.fixture
def case(cast):
    case = stories.price_break()
    with_contacts(cast)
    return case


def nothing_is_logged():
    return not Entry.objects.filter(kind__in=[BreaksSent.KIND, "exception.asked"]).exists()


def test_the_contacts_get_the_workbook_that_the_log_keeps(cast, case, smtp):
    sent = send(cast, case, message="Please check your price.")
    [(recipients, mail)] = smtp.received
    [attachment] = mail.iter_attachments()
    assert (recipients, mail["Subject"]) == ([ADDRESS], "1 trade break with XNYS")
    assert mail.get_body().get_content().startswith("Please check your price.")
    assert sheets(attachment.get_content())["Breaks"][0]["Your trade ids"] == "X-A"
    assert files.named_by(sent.seq) == (attachment.get_filename(), attachment.get_content())
    told = trail.Told(Entry.objects.get(seq=sent.seq))
    assert (told.who, told.sentence) == (
        "operator",
        f"Sent 1 break to XNYS, by e-mail to {ADDRESS}. “Please check your price.”",
    )
    assert f"operator asked XNYS ({ADDRESS})" in cast.compliance.client.get(f"/exceptions/{case.id}/").text


def test_it_comes_back_for_chasing_until_an_answer_is_in(cast, case, smtp, monkeypatch):
    sent = send(cast, case)
    assert (in_queue(cast, queue="awaiting-answer"), in_queue(cast, queue="to-chase")) == ([case.id], [])
    late = sent.answer_by + timedelta(seconds=1)
    monkeypatch.setattr(queries, "now", lambda: late)
    assert in_queue(cast, queue="to-chase") == in_queue(cast, chase=VENUE) == [case.id]
    assert "chase them" in cast.operator.client.get(f"/exceptions/{case.id}/").text
    notices.tell_of_exceptions(late)
    assert Alert.objects.filter(kind="unanswered").count() == len(smtp.received) == 1

    assert send(cast, case).answer_by > late
    assert smtp.received[-1][1]["Subject"].startswith("Reminder: ")
    assert (in_queue(cast, awaiting=VENUE), in_queue(cast, queue="to-chase")) == ([case.id], [])
    answers.record_answer(cast.operator.actor, VENUE, [case.id], "They will correct it.")
    assert (in_queue(cast, queue="awaiting-answer"), in_queue(cast, counterparty=VENUE)) == ([], [case.id])


def test_what_is_awaited_survives_a_rebuild_and_ends_with_the_break(cast, case, smtp):
    sent = send(cast, case)
    settling.rebuild()
    assert (Case.objects.get().answer_due_at, finding()) == (sent.answer_by, None)
    reconcile(exchange=[fill("C", "A", 100, "10.00", 5, action="correct", ref_exec_id="X-A")])
    assert in_queue(cast, queue="awaiting-answer") == in_queue(cast, awaiting=VENUE) == []


def test_mail_that_is_turned_away_says_so_and_is_not_logged(cast, case, smtp):
    smtp.refused.add(ADDRESS)
    with pytest.raises(Refused, match=r"not sent \(breaks@venue.example: 550 No such mailbox\)"):
        send(cast, case)
    assert nothing_is_logged()


def test_a_mail_server_that_is_down_says_so_and_nothing_is_logged(cast, case, smtp, settings):
    settings.EMAIL_PORT = free_port()
    with pytest.raises(Refused, match="cannot be reached"):
        send(cast, case)
    assert nothing_is_logged()


def test_only_those_whom_it_reached_are_logged(cast, case, smtp):
    with_contacts(cast, "gone@venue.example", ADDRESS)
    smtp.refused.add("gone@venue.example")
    sent = send(cast, case)
    assert list(sent.failed) == ["gone@venue.example"]
    assert Entry.objects.get(seq=sent.seq).read(BreaksSent).to == (ADDRESS,)


def test_a_double_click_sends_once(cast, case, smtp):
    seen = queries.head_seq()
    send(cast, case, version=seen)
    with pytest.raises(Conflict, match="not sent again"):
        send(cast, case, version=seen)
    assert len(smtp.received) == 1


def test_a_break_that_has_changed_unseen_is_not_sent(cast, case, smtp):
    seen = queries.head_seq()
    reconcile(exchange=[fill("X-2", "A", 5, "10.00", 90)])
    with pytest.raises(Conflict, match="has changed"):
        send(cast, case, version=seen)
    assert smtp.received == []


def test_with_no_contacts_it_can_still_be_logged_as_sent_by_hand(cast, smtp):
    case = stories.price_break()
    with pytest.raises(Refused, match="no contacts"):
        send(cast, case)
    send(cast, case, by_mail=False)
    assert (smtp.received, in_queue(cast, queue="awaiting-answer")) == ([], [case.id])


def test_only_the_desk_sends_or_sets_contacts(cast, case):
    for member in (cast.compliance, cast.agent, cast.feed):
        with pytest.raises(Forbidden):
            contacts.set_contacts(member.actor, VENUE, [], 24)
        asked = {"counterparty": VENUE, "version": queries.head_seq()}
        assert member.api.post("/api/v1/counterparties/send/", asked, format="json").status_code == 403


@pytest.mark.parametrize("address", ["desk", "a@b.example\nBcc: c@d.example", "Desk <a@b.example>"])
def test_a_contact_must_be_one_plain_address(cast, case, address):
    with pytest.raises(Refused, match="not an e-mail address"):
        with_contacts(cast, address)


def test_a_name_from_a_file_stays_text_in_the_mail(cast, smtp):
    name = '<b>"X"</b>/../Ü'
    case = stories.price_break(venue=name)
    with_contacts(cast, name=name)
    send(cast, case, name=name, message="<script>alert(1)</script>")
    [(_, mail)] = smtp.received
    assert (mail["Subject"], mail.get_body().get_content_type()) == (f"1 trade break with {name}", "text/plain")
    assert next(mail.iter_attachments()).get_filename().startswith("breaks-b-X-b-")
    assert "\n" not in messages.subject("X\r\nBcc: other@example.com", 1, False)


def test_the_time_to_answer_leaves_out_weekends_and_holidays():
    thursday_before_good_friday = datetime(2026, 4, 2, 19, tzinfo=UTC)
    due = messages.answer_deadline(thursday_before_good_friday, 24, Settings().calendar("XNYS"), "America/New_York")
    assert due == datetime(2026, 4, 6, 19, tzinfo=UTC)
