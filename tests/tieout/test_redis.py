import socket
import subprocess
from contextlib import contextmanager

import pytest
import redis
import trustme
from kombu import Connection
from kombu.exceptions import OperationalError

from journal.errors import Refused
from tests.commands import eventually
from tests.servers import free_port
from tieout.stack import broker, redis_checks

pytestmark = pytest.mark.slow


@contextmanager
def running(port, *options):
    def is_listening():
        with socket.socket() as knock:
            return knock.connect_ex(("127.0.0.1", port)) == 0

    command = ["redis-server", "--bind", "127.0.0.1", "--save", "", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(is_listening)
            yield
        finally:
            server.kill()


@contextmanager
def over_tls(folder, name):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    tls = ["--tls-cert-file", folder / "server.pem", "--tls-key-file", folder / "server.pem"]
    with running(port, "--port", 0, "--tls-port", port, "--tls-auth-clients", "no", *tls):
        yield f"rediss://127.0.0.1:{port}/0"


def connect(settings, url):
    settings.TIEOUT_REDIS_URL = url
    with Connection(broker.connect()["broker_url"]) as connection:
        return connection.ensure_connection(max_retries=0).default_channel.client.ping()


def test_a_certificate_must_come_from_a_trusted_authority(settings, tmp_path):
    with over_tls(tmp_path, "127.0.0.1") as url:
        with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            connect(settings, url)
        with pytest.raises(Refused, match="not trusted"):
            broker.require_usable()
        assert connect(settings, f"{url}?ssl_ca_certs={tmp_path}/ca.pem")


def test_a_certificate_must_name_the_host(settings, tmp_path):
    with over_tls(tmp_path, "broker.example.com") as url, pytest.raises(OperationalError, match="mismatch"):
        connect(settings, f"{url}?ssl_ca_certs={tmp_path}/ca.pem")


def test_a_configured_redis_is_refused_if_too_old_but_not_if_merely_down(monkeypatch):
    port = free_port()
    url = f"redis://127.0.0.1:{port}/0"
    with running(port, "--port", port):
        redis_checks.require_usable(url)
        monkeypatch.setattr(redis.Redis, "info", lambda *_: {"redis_version": "6.0.16"})
        with pytest.raises(Refused, match=r"version 6\.0\.16, and Tieout needs 6\.2"):
            redis_checks.require_usable(url)
    redis_checks.require_usable(url)


@pytest.mark.parametrize(("version", "is_used"), [("6.0.16", False), ("6.2.0", True), ("10.0.1", True)])
def test_the_machines_redis_is_passed_over_if_too_old(tmp_path, monkeypatch, version, is_used):
    program = tmp_path / "redis-server"
    program.write_text(f"#!/bin/sh\necho 'Redis server v={version} sha=00000000:0 bits=64'\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert bool(redis_checks.local_server.__wrapped__()) == is_used
