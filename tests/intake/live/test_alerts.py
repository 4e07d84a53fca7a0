import hashlib
import hmac
import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from intake.domain.messages import retry_delay
from intake.operations.alerts import deliver_due, raise_alert
from intake.queries import alerts

NOW = datetime(2026, 3, 2, 15, tzinfo=UTC)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(db, settings):
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        settings.TIEOUT_WEBHOOK_URL = f"http://127.0.0.1:{server.server_port}/hook"
        settings.TIEOUT_WEBHOOK_SECRET = "shared"
        settings.TIEOUT_ALERT_EMAILS = ["desk@example.com"]
        yield server
        server.shutdown()


def test_an_event_that_is_noticed_twice_sends_one_signed_message_on_each_channel(webhook, mailoutbox):
    for _ in range(2):
        raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/feeds/", NOW)
        deliver_due(NOW)

    [(headers, body)] = webhook.received
    stamp = int(NOW.timestamp())
    digest = hmac.new(b"shared", f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
    assert headers["Tieout-Signature"] == f"t={stamp},v1={digest}"
    assert json.loads(body)["text"].startswith("XNYS is silent.")
    assert [(mail.to, mail.subject) for mail in mailoutbox] == [(["desk@example.com"], "[Tieout] XNYS is silent.")]


def test_a_failed_delivery_is_shown_and_retried_without_holding_up_the_other_channel(webhook, mailoutbox):
    webhook.status = 503
    raise_alert("outage:1", "silent-feed", "XNYS is silent.", "/", NOW)
    deliver_due(NOW)
    deliver_due(NOW + timedelta(seconds=1))
    assert (len(webhook.received), len(mailoutbox)) == (1, 1)
    assert alerts.failing_channels() == ["Alerts not yet delivered by webhook: 1 (HTTP 503)."]

    webhook.status = 200
    deliver_due(NOW + timedelta(seconds=5))
    assert (len(webhook.received), len(mailoutbox), alerts.undelivered()) == (2, 1, 0)


def test_a_venues_name_stays_text_in_slack_and_in_a_mail_header(webhook, mailoutbox):
    raise_alert("outage:1", "silent-feed", "<!channel>\r\nBcc: other@example.com", "/", NOW)
    deliver_due(NOW)
    assert "<!channel>" not in json.loads(webhook.received[0][1])["text"]
    assert mailoutbox[0].message()["Bcc"] is None


def test_retries_slow_down_but_never_stop():
    assert [retry_delay(attempts).total_seconds() for attempts in (1, 2, 3, 10_000)] == [5, 10, 20, 900]
