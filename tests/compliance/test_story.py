import csv
import io
import re
from html import unescape

from compliance.queries import story
from escalation.operations import handling, settling
from recon.operations import batch_status
from tests.books import exported, fill, order, reconcile
from tests.escalation import stories


def withdraw(receipt):
    batch_status.withdraw(receipt.batch, "operator", "The wrong file.")
    settling.settle()


def key_of(exec_id):
    return next(row["key"] for row in exported("fills") if row["exec_id"] == exec_id)


def downloaded(cast, key):
    text = cast.compliance.client.get(f"/trail/order/{key}/", {"as": "csv"}).getvalue().decode()
    return list(csv.DictReader(io.StringIO(text)))


def long_order(count):
    """Its last fill is in dispute."""
    ours = [fill(f"E{n}", "A", 1, "5", n) for n in range(count)]
    reconcile(orders=[order("A", 1000)], firm=ours, exchange=[*ours[:-1], {**ours[-1], "price": "6"}])
    return stories.open_case()


def test_it_has_the_rows_that_were_withdrawn_and_says_who_withdrew_them(cast):
    twins = [fill("E1", "A", 1, "5", 1)]
    reconcile(orders=[order("A", 9), order("A", 9, 7 * 86400)], firm=twins, exchange=twins)
    others = [fill("OTHER", "B", 1, "5", 2), fill("NEXT-WEEK", "A", 1, "5", 7 * 86400)]
    wrong = [fill("W1", "A", 2, "5", 2), *others]
    for receipt in reconcile(firm=wrong, exchange=wrong).receipts:
        withdraw(receipt)
    rows = downloaded(cast, key_of("E1"))
    assert [row["id"] for row in rows if row["state"] == "withdrawn"] == ["W1", "W1"]
    assert [row["by"] for row in rows if "The wrong file." in row["what"]] == ["operator"] * 2
    assert "Withdrawn" in cast.compliance.client.get(f"/trail/order/{key_of('E1')}/").text


def test_an_order_that_was_withdrawn_still_has_its_story(cast):
    load = reconcile(orders=[order("A", 9)], firm=[fill("E1", "A", 1, "5", 1)])
    key = key_of("E1")
    for receipt in load.receipts:
        withdraw(receipt)
    assert [(row["id"], row["state"]) for row in downloaded(cast, key) if row["line"]] == [
        ("A", "withdrawn"),
        ("E1", "withdrawn"),
    ]
    assert "has been withdrawn" in cast.compliance.client.get(f"/trail/order/{key}/").text
    assert cast.compliance.client.get("/trail/order/no-such-key/", {"as": "csv"}).status_code == 404


def test_the_disputed_rows_original_is_shown_under_its_header_even_after_a_write_off(cast):
    case = stories.decide(cast.operator, long_order(70), "write-off", reason="immaterial")
    page = cast.compliance.client.get(f"/trail/order/{case.key}/").text
    shown = cast.compliance.client.get(unescape(re.findall(r'hx-get="([^"]*fill=[^"]*)"', page)[-1])).text
    assert "venue,symbol,side,qty,price,time," in shown
    assert ",E69" in shown


def test_the_export_has_every_row_with_its_original_and_every_note_whole(cast):
    case, note = long_order(story.MOST_FILLS), "Asked the venue. " * 100 + "The end."
    handling.comment(cast.operator.actor, [case.id], note).single()
    rows = downloaded(cast, case.key)
    fills = [row for row in rows if row["row"] == "fill"]
    assert len(fills) == 2 * story.MOST_FILLS
    assert all(row["original"].endswith(row["id"]) and row["original_header"].endswith("exec_id") for row in fills)
    assert note in rows[-1]["what"]


def test_a_steps_policy_is_shown_in_words(cast):
    case = stories.price_break()
    assert "USD · Second approval" in cast.compliance.client.get(f"/trail/{case.version}/").text
