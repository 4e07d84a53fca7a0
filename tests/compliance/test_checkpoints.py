import shutil

import pytest

from compliance import tasks
from compliance.operations import verifying
from compliance.queries import integrity
from intake.models import Alert
from journal import checkpoints, vault
from journal.errors import Refused
from journal.models import Entry
from tests.compliance.desk import finding, sql, triggers_off
from tests.escalation.stories import price_break
from tieout.celery import SCHEDULE


def test_the_schedule_signs_a_head_that_has_moved_and_no_other(db):
    assert {tasks.sign_checkpoint.name, tasks.verify_if_due.name} <= set(SCHEDULE)
    tasks.sign_checkpoint()
    assert vault.checkpoints() == []
    price_break()
    tasks.sign_checkpoint()
    tasks.sign_checkpoint()
    assert [signed.seq for signed in vault.checkpoints()] == [Entry.objects.count()]
    assert (vault.folder() / vault.PRIVATE_KEY).stat().st_mode & 0o077 == 0


def test_what_a_retired_key_signed_still_verifies_and_it_vouches_for_its_successor(db):
    price_break()
    old = checkpoints.sign()
    new = checkpoints.rotate_key("system")
    assert [(signed.seq, signed.key) for signed in vault.checkpoints()[1:]] == [(new.seq, old.key), (new.seq, new.key)]
    assert Entry.objects.get(seq=new.seq).body == {"fingerprint": new.signer, "previous": old.signer}
    assert finding() is None
    vault.public_key_path(old.key).unlink()
    assert "unknown key" in finding()


def test_a_lost_key_is_never_replaced_silently(db):
    price_break()
    checkpoints.sign()
    (vault.folder() / vault.PRIVATE_KEY).unlink()
    with pytest.raises(Refused, match="signing key is not in"):
        checkpoints.sign()
    assert Entry.objects.get(seq=checkpoints.rotate_key("system").seq).body["previous"] is None
    assert finding() is None


def test_a_store_parted_from_its_checkpoints_is_not_whole_until_they_are_started_again_on_the_record(db):
    price_break()
    checkpoints.sign()
    with pytest.raises(Refused, match="nothing to start again"):
        checkpoints.restart("system", "For no reason.")
    shutil.rmtree(vault.folder())
    assert "holds no checkpoints" in finding()
    restarted = Entry.objects.get(seq=checkpoints.restart("system", "The disk was lost.").seq)
    assert (restarted.kind, restarted.body["reason"]) == ("checkpoints.restarted", "The disk was lost.")
    assert finding() is None


def test_a_forged_checkpoint_is_found_and_a_torn_one_is_not_held_against_the_store(db):
    price_break()
    first = checkpoints.sign()
    path = vault.folder() / vault.CHECKPOINTS
    path.write_text(path.read_text() + '{"seq":')
    assert finding() is None
    price_break("B")
    second = checkpoints.sign()
    assert vault.checkpoints() == [first, second]
    path.write_text(path.read_text().replace(first.at, "1999" + first.at[4:]))
    assert "does not match its signature" in finding()
    path.write_bytes(b"\xff\n")
    assert "not a checkpoint" in finding()


def test_the_scheduled_verification_runs_when_due_or_asked_and_raises_the_alarm(cast, settings):
    price_break()
    tasks.verify_if_due()
    first = integrity.last_verdict()
    assert first.whole
    with triggers_off(["recon_childfill"]):
        sql("UPDATE recon_childfill SET price = 10")
    tasks.verify_if_due()
    assert integrity.last_verdict() == first

    verifying.request(cast.compliance.actor)
    tasks.verify_if_due()
    second = integrity.last_verdict()
    assert "recon_childfill" in second.fault
    assert not integrity.is_requested()
    assert second.fault in Alert.objects.get(kind="integrity").text
    assert "The last verification failed" in cast.operator.client.get("/").text

    settings.TIEOUT_VERIFY_HOURS = 0
    tasks.verify_if_due()
    assert integrity.last_verdict().at > second.at
