"""The demo and the first start, as a stranger meets them."""

import re
import signal

import pytest
import requests

from access.domain.roles import PEOPLE
from tests.commands import Tieout
from tieout.stack import keeper
from tieout.stack.postgres import Cluster

pytestmark = pytest.mark.slow


def read_until(process, words):
    output = ""
    while words not in output:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        output += line
    return output


def signed_in(address, name, password):
    session = requests.Session()
    session.trust_env = False
    form = session.get(address)
    assert "/accounts/login/" in form.url
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    assert (
        "Tied out" in session.post(form.url, {"login": name, "password": password, "csrfmiddlewaretoken": token}).text
    )
    return session


def test_the_demo_serves_every_role_a_day_with_something_in_every_queue_and_leaves_real_books_alone(tmp_path):
    tieout = Tieout(tmp_path / "home", {"TIEOUT_DATABASE_URL": f"postgres:///books?host={tmp_path}/nothing-here"})
    demo = tieout.start("demo")
    try:
        output = read_until(demo, "The demo is at")
        address = re.search(r"http://127\.0\.0\.1:\d+/", output)[0]
        passwords = dict(re.findall(r"^  ([a-z-]+) +([0-9a-f-]{27})$", output, re.MULTILINE))
        sessions = {role: signed_in(address, role, passwords[role]) for role in PEOPLE}
        queues = sessions["operator"].get(f"{address}api/v1/queues/").json()
        assert queues
        # The broker has a day in which to answer.
        assert [row["queue"] for row in queues if not row["count"]] == ["to-chase"]
        assert "still running" in tieout("demo", "--no-serve").stderr
    finally:
        demo.send_signal(signal.SIGINT)
        errors = demo.communicate(timeout=60)[1]

    assert (demo.returncode, "Traceback" in errors) == (0, False), errors
    assert [path.name for path in tieout.home.iterdir()] == ["demo"]
    assert not keeper.is_held(Cluster(tieout.home / "demo").folder, "alive")


def test_the_demo_never_empties_a_folder_that_it_did_not_make(tmp_path):
    notes = tmp_path / "demo" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    result = Tieout(tmp_path)("demo", "--no-serve")
    assert (result.returncode, notes.read_text()) == (2, "mine")


def test_the_first_start_says_how_to_make_the_first_account(tieout):
    service = tieout.start("up", "--port", "0", "--workers", "1")
    try:
        assert "--role supervisor" in read_until(service, "tieout account add")
    finally:
        service.send_signal(signal.SIGINT)
        service.communicate(timeout=60)
