"""The real commands, on a database that its owner can reach."""

import os
import re
import subprocess
from pathlib import Path

import psycopg
import pytest

from tests.books import as_csv, fill, order
from tests.compliance.desk import sql
from tieout.stack import binaries

GRANTS = Path(__file__).parents[2] / "docs" / "least-privilege.sql"


@pytest.fixture
def inputs(tmp_path):
    rows = {"orders": [order("A", 9)], "firm": [fill("F", "A", 1, "2", 1)], "exchange": [fill("X", "A", 1, "3", 1)]}
    for kind in rows:
        (tmp_path / f"{kind}.csv").write_text(as_csv(kind, rows[kind]))
    return [word for kind in rows for word in (f"--{kind}", tmp_path / f"{kind}.csv")]


def postgres(program, *arguments):
    subprocess.run([binaries.postgres() / program, *map(str, arguments)], check=True, capture_output=True)


def test_an_auditor_checks_a_pack_with_no_database_and_pins_its_key(tieout, inputs, tmp_path):
    pack = tmp_path / "pack.zip"
    tieout("reconcile", *inputs)
    assert tieout("pack", "--output", pack).returncode == 0
    [public_key] = (tieout.home / "checkpoints").glob("*.public.pem")
    fingerprint = tieout("checkpoint").stdout.split("Fingerprint: ")[1].split()[0]

    elsewhere = {"TIEOUT_HOME": str(tmp_path / "unused"), "TIEOUT_DATABASE_URL": "not a database"}
    checked = tieout("verify", pack, "--public-key", public_key, env=elsewhere)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert fingerprint in checked.stdout
    assert tieout("verify", pack, "--public-key", "0" * 64, env=elsewhere).returncode == 1
    pack.write_bytes(pack.read_bytes()[:-30])
    broken = tieout("verify", pack, env=elsewhere)
    assert (broken.returncode, broken.stderr, broken.stdout.count("\n")) == (1, "", 1)
    assert not (tmp_path / "unused").exists()


def test_a_dump_restored_elsewhere_verifies_and_a_cut_tail_there_does_not(tieout, inputs, database_url, tmp_path):
    tieout("reconcile", *inputs, env={"TIEOUT_DATABASE_URL": database_url})
    postgres("pg_dump", "--format=custom", f"--file={tmp_path}/dump", database_url)
    sql("CREATE DATABASE restored")
    tieout.env["TIEOUT_DATABASE_URL"] = restored = database_url.removesuffix("tests") + "restored"
    postgres("pg_restore", "--no-owner", f"--dbname={restored}", tmp_path / "dump")
    whole = tieout("verify")
    assert whole.returncode == 0
    assert "Signed up to" in whole.stdout
    assert "No checkpoint covers" not in whole.stdout

    with psycopg.connect(restored, autocommit=True) as owner:
        with pytest.raises(psycopg.errors.RestrictViolation):
            owner.execute("DELETE FROM journal_entry")
        owner.execute("ALTER TABLE journal_entry DISABLE TRIGGER ALL")
        owner.execute("DELETE FROM journal_entry WHERE seq = (SELECT max(seq) FROM journal_entry)")
    cut = tieout("verify")
    assert (cut.returncode, cut.stderr, cut.stdout.count("\n")) == (1, "", 1)
    assert cut.stdout.startswith("Not whole. The log has lost its tail")
    assert "No checkpoint was made" in tieout("account", "add", "operator", "--role", "operator").stderr
    sql("DROP DATABASE restored WITH (FORCE)")


def test_the_least_privilege_role_does_the_work_and_cannot_touch_history(tieout, inputs, database_url, tmp_path):
    sql("CREATE ROLE tieout_app LOGIN")
    postgres("psql", database_url, "-v", "ON_ERROR_STOP=1", "-v", "app=tieout_app", "-f", GRANTS)
    tieout.env["TIEOUT_DATABASE_URL"] = limited = "postgres://tieout_app@" + database_url.partition("@")[2]
    commands = (["reconcile", *inputs], ["rebuild"], ["pack", "--output", tmp_path / "pack.zip"], ["verify"])
    results = [tieout(*command) for command in commands]
    assert [(result.returncode, result.stderr) for result in results] == [(1, ""), (0, ""), (0, ""), (0, "")]
    with psycopg.connect(limited, autocommit=True) as app:
        for statement in (
            "UPDATE recon_childfill SET qty = 2",
            "DELETE FROM journal_entry",
            "TRUNCATE escalation_case",
            "ALTER TABLE journal_entry DISABLE TRIGGER append_only",
            "DROP FUNCTION journal_refuse_change CASCADE",
            "SET session_replication_role = replica",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                app.execute(statement)


def test_the_least_privilege_roles_backup_is_restored_as_the_manual_says(tieout, inputs, database_url, tmp_path):
    def address(role, database):
        return f"postgres://{role}@{database_url.partition('@')[2].removesuffix('tests')}{database}"

    sql("CREATE ROLE app LOGIN")
    sql("CREATE ROLE keeper LOGIN")
    sql("CREATE DATABASE recovered OWNER keeper")
    postgres("psql", database_url, "-v", "ON_ERROR_STOP=1", "-v", "app=app", "-f", GRANTS)
    tieout("reconcile", *inputs, env={"TIEOUT_DATABASE_URL": address("app", "tests")})
    manual = GRANTS.with_name("deployment.md").read_text().replace("tieout_app", "app")
    script = re.search(r"```sh\n(pg_dump.*?)```", manual, re.DOTALL)[1].replace("docs/", f"{GRANTS.parent}/")
    variables = {"TIEOUT_DATABASE_URL": address("app", "tests"), "OWNER_URL": address("keeper", "recovered")}
    search_path = f"{binaries.postgres()}:{os.defpath}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env={"PATH": search_path, **variables}, check=True)
    assert tieout("verify", env={"TIEOUT_DATABASE_URL": address("app", "recovered")}).returncode == 0
    sql("DROP DATABASE recovered WITH (FORCE)")
