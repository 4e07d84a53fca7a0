"""Real local servers for what Tieout sends to. Loaded for every test."""

import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(settings):
    """It answers with `status` and `headers`, and keeps each request in `received`."""
    with HTTPServer(("127.0.0.1", 0), _Receiver) as server:
        server.received, server.status, server.headers = [], 200, {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        settings.TIEOUT_WEBHOOK_URL = f"http://127.0.0.1:{server.server_port}/hook"
        settings.TIEOUT_WEBHOOK_SECRET = "shared"
        yield server
        server.shutdown()


class _Mailroom:
    def __init__(self):
        self.received, self.refused = [], set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
def smtp(settings):
    """It keeps each message, with its recipients, in `received`, and turns away the addresses in `refused`."""
    server = Controller(_Mailroom(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    yield server.handler
    server.stop()
