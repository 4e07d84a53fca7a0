"""What was said about a file once is not asked again."""

import pytest

from access.domain.roles import COMMAND_LINE
from escalation.operations import policy
from intake.operations import uploads, withdrawal
from intake.queries import uploads as queries
from journal.domain.time import from_us
from journal.errors import Conflict, Refused
from tests import books
from tests.intake.files.desk import BLOTTER, READING, STATEMENT, receive
from tests.rebates.desk import agree, partner, programme

pytestmark = pytest.mark.django_db

SOUND_BLOTTER = BLOTTER.replace("2O", "20")
PLAIN = "symbol,side,qty,price,time,client_order_id\nACME,buy,1,10,2026-06-03 14:30:00,T1\n"


def next_day(text):
    return (
        text.replace("03/06", "04/06")
        .replace("06-03", "06-04")
        .replace("T1", "U1")
        .replace("T2", "U2")
        .replace("T3", "U3")
    )


def load_as(actor, choices, infer_orders=True, **texts):
    upload = receive(actor, **texts)
    for file, (kind, reading) in zip(upload.files.all(), choices, strict=True):
        uploads.describe(actor, file, kind, "", reading)
    done = uploads.load(actor, upload.id, infer_orders=infer_orders, remember=True)
    assert (done.state, done.refusal) == ("done", "")
    return [file.batch for file in done.files.all()]


def set_as(actor, **texts):
    return [(file.kind, file.reading.get("venue")) for file in receive(actor, **texts).files.all()]


def test_the_second_days_files_load_with_no_question_though_no_source_was_named(cast):
    actor = cast.operator.actor
    load_as(actor, [("firm", READING), ("exchange", {})], ours=SOUND_BLOTTER, theirs=STATEMENT)
    upload = receive(actor, export_2=next_day(SOUND_BLOTTER), download=next_day(STATEMENT))
    page = cast.operator.client.get(f"/files/uploads/{upload.id}/").text
    assert "Time zone: America/New_York" in page and "Dates: Day first" in page and "Set as" in page
    assert uploads.load(actor, upload.id, remember=True).state == "done"
    assert books.exceptions() == []


def test_a_date_order_that_the_first_day_proved_is_not_asked_on_the_second(cast):
    actor, reading = cast.operator.actor, {name: value for name, value in READING.items() if name != "date_order"}
    load_as(actor, [("firm", reading)], ours=SOUND_BLOTTER.replace("03/06", "29/05"))
    shown = queries.preview_of(receive(actor, ours=SOUND_BLOTTER).files.get())
    assert (shown.refusal, from_us(shown.rows[0]["valid_us"]).month) == (None, 6)


def test_a_title_that_holds_a_date_is_not_taken_for_the_header(cast):
    upload = receive(cast.operator.actor, ours="Date:,03/06/2026\n" + SOUND_BLOTTER)
    assert queries.preview_of(upload.files.get()).header[:2] == ["Ticket", "Stock"]


def test_a_firms_file_that_is_not_recognised_asks_about_orders_again(cast):
    actor = cast.operator.actor
    load_as(actor, [("firm", READING)], ours=SOUND_BLOTTER)
    with pytest.raises(Refused, match="No orders are known"):
        load_as(actor, [("firm", {"venue": "XNYS", "timezone": "UTC"})], infer_orders=False, other=PLAIN)


def test_a_header_that_only_shares_a_column_is_not_recognised(cast):
    actor = cast.operator.actor
    load_as(actor, [("exchange", {"columns": {"price": "Trade Price"}})], theirs=STATEMENT)
    assert set_as(actor, ours=STATEMENT.replace("Exec ID", "Fill ID")) == [("", None)]


def test_the_names_decide_between_records_with_one_header(cast):
    actor, usual = cast.operator.actor, {"venue": "XNYS", "timezone": "UTC"}
    policy.set_second_person(False, "supervisor")  # The second file ends exceptions that have no currency.
    load_as(actor, [("exchange", usual)], theirs_0603=PLAIN)
    assert set_as(actor, blotter=next_day(PLAIN)) == [("firm", None)]
    assert set_as(actor, theirs_0604=next_day(PLAIN), ours=next_day(PLAIN)) == [("exchange", "XNYS"), ("", None)]
    load_as(actor, [("firm", usual)], ours_june_3=PLAIN)
    assert set_as(actor, ours_july_4=next_day(PLAIN)) == [("firm", "XNYS")]
    assert set_as(actor, unknown=next_day(PLAIN)) == [("", None)]


def test_two_venues_that_cannot_be_told_apart_leave_the_venue_to_be_asked(cast):
    actor = cast.operator.actor
    for venue in ("XNYS", "XNAS"):
        load_as(actor, [("exchange", {"venue": venue, "timezone": "UTC"})], trades=PLAIN.replace("T1", venue))
    assert receive(actor, trades=PLAIN).files.get().reading == {"timezone": "UTC"}


def test_another_accounts_deals_are_not_credited_to_the_last_partner(cast):
    agree([programme()], [partner()])
    actor, deals = cast.operator.actor, "deal_id,lots,time\nA,1,2026-03-02 10:00:00\n"
    load_as(actor, [("deals", {"timezone": "UTC", "defaults": {"partner": "north"}})], account_5001=deals)
    file = receive(actor, account_5002=deals.replace("A,", "B,")).files.get()
    assert (file.kind, file.reading) == ("deals", {"timezone": "UTC"})


def test_a_header_row_that_had_to_be_named_is_found_again(cast):
    actor, title = cast.operator.actor, "Date,Symbol,Side\n{},all,both\n"
    load_as(actor, [("firm", READING | {"header_row": 3})], ours=title.format(1) + SOUND_BLOTTER)
    file = receive(actor, ours=title.replace("Side", "Qty").format(2) + next_day(SOUND_BLOTTER)).files.get()
    assert (file.kind, queries.preview_of(file).row_count) == ("firm", 3)


def test_the_same_file_is_stored_once_and_in_another_zone_only_after_a_withdrawal(cast):
    actor, usual = cast.operator.actor, {"venue": "XNYS", "timezone": "UTC"}
    (first,) = load_as(actor, [("exchange", usual)], theirs=PLAIN)
    again = uploads.load(actor, receive(actor, theirs=PLAIN).id, remember=True)
    assert again.files.get().already_stored
    with pytest.raises(Conflict, match="already in the books as theirs"):
        load_as(actor, [("exchange", usual | {"timezone": "Asia/Tokyo"})], copy=PLAIN)

    withdrawal.withdraw(COMMAND_LINE, first.id, "The wrong zone")
    assert set_as(actor, theirs=PLAIN) == [("", None)]
    load_as(actor, [("exchange", usual | {"timezone": "Asia/Tokyo"})], theirs=PLAIN)
