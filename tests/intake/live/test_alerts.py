import hashlib
import hmac
import json
from datetime import UTC, datetime, timedelta

import pytest

from intake.domain.messages import asked_wait, retry_delay
from intake.operations.alerts import deliver_due, raise_alert
from intake.queries import alerts
from tieout.service import web

NOW = datetime(2026, 3, 2, 15, tzinfo=UTC)


@pytest.fixture
def mail(db, smtp, settings):
    settings.TIEOUT_ALERT_EMAILS = ["desk@example.com"]
    return smtp


def later(seconds):
    return NOW + timedelta(seconds=seconds)


def test_an_event_that_is_noticed_twice_sends_one_signed_message_on_each_channel(webhook, mail):
    for _ in range(2):
        raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/feeds/", NOW)
        deliver_due(NOW)

    [(headers, body)] = webhook.received
    stamp = int(NOW.timestamp())
    digest = hmac.new(b"shared", f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
    assert headers["Tieout-Signature"] == f"t={stamp},v1={digest}"
    assert json.loads(body)["text"].startswith("XNYS is silent.")
    assert [(to, sent["Subject"]) for to, sent in mail.received] == [(["desk@example.com"], "[Tieout] XNYS is silent.")]


def test_a_failed_delivery_is_shown_and_retried_without_holding_up_the_other_channel(webhook, mail):
    webhook.status = 503
    raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/", NOW)
    deliver_due(NOW)
    deliver_due(later(1))
    assert (len(webhook.received), len(mail.received)) == (1, 1)
    assert alerts.failing_channels() == ["Alerts not yet delivered by webhook: 1 (HTTP 503)."]

    webhook.status = 200
    deliver_due(later(5))
    assert (len(webhook.received), len(mail.received), alerts.undelivered()) == (2, 1, 0)


def test_mail_that_one_recipient_refuses_is_still_owed_to_that_one_alone(mail, settings):
    settings.TIEOUT_ALERT_EMAILS = ["risk@example.com", "desk@example.com"]
    mail.refused.add("risk@example.com")
    raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/", NOW)
    deliver_due(NOW)
    [failing] = alerts.failing_channels()
    assert "email to risk@example.com: 1" in failing

    mail.refused.clear()
    deliver_due(later(5))
    assert [to for to, _ in mail.received] == [["desk@example.com"], ["risk@example.com"]]


def test_a_receiver_that_asks_for_a_pause_gets_nothing_until_it_is_over(db, webhook):
    webhook.status, webhook.headers = 429, {"Retry-After": "120"}
    raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/", NOW)
    deliver_due(NOW)
    webhook.status = 200
    raise_alert("outage:2", "silent-feed", "XLON is silent.", "/", later(60))
    deliver_due(later(119))
    assert len(webhook.received) == 1
    deliver_due(later(120))
    assert (len(webhook.received), alerts.undelivered()) == (3, 0)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("30", 30), ("Mon, 02 Mar 2026 15:02:00 GMT", 120), ("86400", 3600), ("9" * 30, 0), ("soon", 0), ("", 0)],
)
def test_a_pause_is_asked_for_in_seconds_or_by_a_date(header, seconds):
    assert asked_wait(header, NOW) == timedelta(seconds=seconds)


def test_a_link_names_the_port_that_is_served(db, webhook):
    with web.listen("127.0.0.1", 0) as listener:
        raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/feeds/", NOW)
        deliver_due(NOW)
        assert json.loads(webhook.received[0][1])["url"] == f"http://127.0.0.1:{listener.getsockname()[1]}/feeds/"


def test_a_venues_name_stays_text_in_slack_and_in_a_mail_header(webhook, mail):
    raise_alert("outage:1", "silent-feed", "<!channel>\r\nBcc: other@example.com", "/", NOW)
    deliver_due(NOW)
    assert "<!channel>" not in json.loads(webhook.received[0][1])["text"]
    assert [(to, sent["Bcc"]) for to, sent in mail.received] == [(["desk@example.com"], None)]


def test_retries_slow_down_but_never_stop():
    assert [retry_delay(attempts).total_seconds() for attempts in (1, 2, 3, 10_000)] == [5, 10, 20, 900]
