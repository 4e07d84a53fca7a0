"""What users stored with the first release opens, whole. README.md says what these books hold."""

import json
from io import StringIO

import pytest
from django.conf import global_settings
from django.core.management import call_command
from django.db import connection
from django.test import Client
from rest_framework.test import APIClient

from tests.compliance.desk import finding, sql, triggers_off
from tests.released.books import FOLDER, PASSWORD, exported_then

TABLES = ("exceptions", "fills", "log", "rebates", "statements")
SIGN_OFFS = {"XNYS": "signed-off", "EDGX": "changed", "MEMX": "awaiting-approval", "XNAS": "open"}
# The upgrade values these exceptions again, which voids an agent's answer: pence, a future of unknown size, an option.
REVALUED = {
    30: {"price": "2.11", "value": "422", "currency": "GBP", "risk_delta": {"position": "200", "cash": "-422"}},
    31: {"queue": "size"},
    32: {"value": "320", "risk_delta": {"position": "0", "cash": "-10"}},
}
ADOPTED = {
    "alerts_alert": "intake_alert",
    "alerts_delivery": "intake_delivery",
    "alerts_notice": "intake_notice",
    "feeds_feed": "recon_feed",
    "feeds_outage": "recon_outage",
    "files_piece": "intake_piece",
    "files_upload": "intake_upload",
    "files_uploadedfile": "intake_uploadedfile",
    "live_bookmark": "intake_bookmark",
    "live_fault": "intake_fault",
    "live_pulse": "intake_pulse",
    "review_savedview": "workbench_savedview",
}


def run(*arguments):
    """A command that fails exits, and so fails the test with what it said."""
    said = StringIO()
    try:
        call_command(*map(str, arguments), stdout=said)
    except SystemExit:
        pytest.fail(said.getvalue())
    return said.getvalue()


def query(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return [value for (value,) in cursor.fetchall()]


def rows_of(table):
    return [json.loads(row) for row in query(f"SELECT to_jsonb(t)::text FROM {table} AS t ORDER BY t")]


def with_fields_of(then, now):
    """Later releases may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: with_fields_of(then[name], now[name]) for name in then}
    return now


def assert_same_rows(then, now, table):
    assert len(now) == len(then) > 0, table
    for old, new in zip(then, now, strict=True):
        assert with_fields_of(old, new) == old, table


def assert_exports_hold(folder):
    for table in TABLES:
        run("export", table, "--output", folder / "export.jsonl")
        then = exported_then(table)
        if table == "exceptions":
            then = [row | REVALUED[row["id"]] | {"suggestion": None} if row["id"] in REVALUED else row for row in then]
        now = [json.loads(line) for line in (folder / "export.jsonl").read_text().splitlines()]
        assert_same_rows(then, now[: len(then)] if table == "log" else now, table)


def operators_api():
    return APIClient(headers={"Authorization": f"Bearer {(FOLDER / 'token.txt').read_text()}"})


def sign_offs():
    days = {venue: operators_api().get(f"/api/v1/sign-offs/2026-06-03/{venue}/").json() for venue in SIGN_OFFS}
    return {venue: day["status"] for venue, day in days.items()}


def signed_in(name):
    client = Client()
    assert client.login(username=name, password=PASSWORD)
    return client


def test_the_books_are_as_they_were_before_and_after_a_rebuild(released, tmp_path):
    assert run("verify").startswith("Whole")
    assert_exports_hold(tmp_path)
    assert sign_offs() == SIGN_OFFS

    run("rebuild")
    assert run("verify").startswith("Whole")
    assert_exports_hold(tmp_path)
    assert sign_offs() == SIGN_OFFS

    run("pack", "--output", tmp_path / "pack.zip")
    assert run("verify", tmp_path / "pack.zip").startswith("Whole")


def test_a_value_put_in_a_column_that_the_release_did_not_have_is_found(released):
    with triggers_off(["recon_childfill"]):
        sql("UPDATE recon_childfill SET multiplier = 100 WHERE exec_id = 'M2'")
    assert "stored with no multiplier" in finding()


def test_the_pack_verifies(db):
    assert run("verify", FOLDER / "pack.zip").startswith("Whole: log entries 1 to 182")


def test_tables_that_moved_to_another_app_keep_their_rows(unmigrated):
    before = {table: rows_of(table) for table in ADOPTED}
    call_command("migrate", verbosity=0)
    assert not set(ADOPTED) & set(connection.introspection.table_names())
    for old, new in ADOPTED.items():
        assert_same_rows(before[old], rows_of(new), new)
        if ids := [row["id"] for row in before[old] if "id" in row]:
            assert query(f"SELECT nextval(pg_get_serial_sequence('{new}', 'id'))")[0] > max(ids), new


def test_every_record_still_has_its_page(released, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    client = signed_in("supervisor")
    exceptions = exported_then("exceptions")
    one_of_each_kind = {entry["kind"]: entry["seq"] for entry in exported_then("log")}
    pages = [
        *("/", "/trail/", "/audit/", "/reports/", "/as-of/", "/sign-off/", "/files/", "/rebates/"),
        *(f"/sign-off/2026-06-03/{venue}/" for venue in SIGN_OFFS),
        *(f"/exceptions/{case['id']}/" for case in exceptions),
        *(f"/trail/{seq}/" for seq in one_of_each_kind.values()),
        *(f"/trail/order/{case['key']}/" for case in exceptions if case["venue"] == "XNYS"),
    ]
    assert [page for page in pages if client.get(page, follow=True).status_code != 200] == []
