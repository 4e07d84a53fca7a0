"""What a failed verification says, and what it leaves behind."""

import json

import pytest
from django.utils import timezone

from compliance.operations import signing_off, verifying
from compliance.queries import integrity
from intake.operations.alerts import deliver_due
from journal import checkpoints
from journal.errors import Refused
from recon.models import ChildFill
from tests.books import VENUE, fill, order, reconcile
from tests.compliance.desk import DAY, finding, sql, triggers_off


@pytest.fixture(autouse=True)
def clean_day(db):
    twins = [fill(f"E{n}", "A", 1, "5.00", n) for n in range(30)]
    reconcile(orders=[order("A", 100)], firm=twins, exchange=twins)
    checkpoints.sign()


def set_price(price):
    with triggers_off(["recon_childfill"]):
        sql(f"UPDATE recon_childfill SET price = {price} WHERE exec_id = 'E17' AND source_side = 'exchange'")


def test_it_names_the_altered_row_and_what_its_original_says():
    set_price("5.01")
    row = ChildFill.objects.get(exec_id="E17", source_side="exchange")
    assert "(exchange.csv) has been altered" in finding()
    assert finding().endswith(f"Row {row.id} (E17, line 19) has price 5.01 where the original has 5.00.")


@pytest.mark.parametrize(
    ("table", "statement", "said"),
    [
        ("recon_childfill", "DELETE FROM {} WHERE exec_id = 'E17'", "after line 18 of the original, has been removed"),
        ("recon_childfill", "UPDATE {} SET valid_us = valid_us + 1000000", "So do 27 more."),
        (
            "recon_childfill",
            "UPDATE {} SET line = 99 WHERE exec_id = 'E17'",
            "gives line 99, where the original has no",
        ),
        ("recon_orderevent", "UPDATE {} SET qty = 900", "(A, line 2) has qty 900 where the original has 100."),
        ("recon_orderevent", "UPDATE {} SET minted_key = 'x'", "do not match their digest"),
    ],
)
def test_it_says_as_much_as_the_original_can_tell(table, statement, said):
    with triggers_off([table]):
        sql(statement.format(table))
    assert said in finding()


def test_a_failure_stays_on_record_after_the_value_is_put_back(cast):
    set_price("5.01")
    for _ in range(2):
        assert not verifying.verify().whole
    with pytest.raises(Refused, match="the last verification failed"):
        signing_off.request(cast.supervisor.actor, VENUE, DAY, {})
    set_price("5.00")
    for _ in range(2):
        assert verifying.verify().whole
    assert integrity.logged_failures().count() == 1
    for page in ("/audit/", "/trail/"):
        assert "price 5.01 where the original has 5.00" in cast.compliance.client.get(page).text
    assert signing_off.request(cast.supervisor.actor, VENUE, DAY, {}).status == "awaiting-approval"


def test_a_day_cannot_be_approved_while_the_store_is_not_whole(cast):
    pending = signing_off.request(cast.supervisor.actor, VENUE, DAY, {})
    set_price("5.01")
    verifying.verify()
    with pytest.raises(Refused, match="the last verification failed"):
        signing_off.approve(cast.second_supervisor.actor, pending.version)


@pytest.mark.parametrize("run", [verifying.verify, verifying.verify_if_due])
def test_one_alert_goes_out_by_webhook_and_by_mail(run, webhook, smtp, settings):
    settings.TIEOUT_ALERT_EMAILS = ["compliance@example.com"]
    set_price("5.01")
    for _ in range(2):
        run()
        deliver_due(timezone.now())
    [(_, body)], [(recipients, mail)] = webhook.received, smtp.received
    assert json.loads(body)["kind"] == "integrity"
    assert recipients == ["compliance@example.com"]
    for text in (json.loads(body)["summary"], mail.get_content()):
        assert "Verification failed." in text
        assert "price 5.01 where the original has 5.00" in text


def test_a_cut_log_that_stops_a_checkpoint_is_a_failed_verification():
    with triggers_off():
        sql("DELETE FROM journal_entry WHERE seq = (SELECT max(seq) FROM journal_entry)")
    verifying.sign_checkpoint()
    assert "lost its tail" in integrity.last_verdict().fault
