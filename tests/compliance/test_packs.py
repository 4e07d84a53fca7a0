import csv
import hashlib
import io
import json
import random
import tempfile
import zipfile
from datetime import date

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.core.management import call_command

from access.domain.roles import COMMAND_LINE
from compliance.operations import packing, signing_off
from journal import checkpoints, vault
from journal.domain import chain, packs, signing
from journal.errors import Refused
from journal.models import Entry
from tests.books import configure, fill, order, reconcile
from tests.compliance.desk import DAY, busy_day, sql, triggers_off
from tests.escalation.stories import decide, price_break
from workbench.compliance.pack_report import render_report


def export(*days):
    with tempfile.TemporaryFile(buffering=0) as file:
        packing.export(COMMAND_LINE, file, render_report, *days)
        with zipfile.ZipFile(file) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return file.getvalue()


def fault(pack, pinned=None):
    try:
        packs.verify(io.BytesIO(zipped(pack) if isinstance(pack, dict) else pack), pinned)
    except packs.Broken as broken:
        return str(broken)


def signed_again(members, key=None, **changes):
    """By the firm's own key unless another is given, so that only the inner checks are left to object."""
    key, manifest = key or vault.private_key(), json.loads(members[packs.MANIFEST])
    for name in manifest["members"]:
        manifest["members"][name] = {"size": len(members[name]), "sha256": hashlib.sha256(members[name]).hexdigest()}
    text = json.dumps({**manifest, "signer": signing.public_key(key), **changes}).encode()
    return {**members, packs.MANIFEST: text, packs.SIGNATURE: key.sign(text)}


def edits(content):
    """Each line altered, deleted, repeated, swapped with the next, and cut off with all that follows."""
    lines = content.splitlines(keepends=True)
    for at, line in enumerate(lines):
        before, rest = lines[:at], lines[at + 1 :]
        digit = max(position for position, byte in enumerate(line[:-3]) if chr(byte).isdigit())
        altered = line[:digit] + str((int(chr(line[digit])) + 1) % 10).encode() + line[digit + 1 :]
        for middle, end in (([altered], rest), ([], rest), ([line, line], rest), ([], [])):
            yield b"".join([*before, *middle, *end])
        if rest:
            yield b"".join([*before, rest[0], line, *rest[1:]])


@pytest.fixture
def pack(cast):
    busy_day(cast)
    members = export()
    assert fault(members) is fault(signed_again(members)) is None
    return members


def test_the_manifest_covers_every_member(pack):
    for name, content in pack.items():
        assert fault({**pack, name: content[:-1] + bytes([content[-1] ^ 1])})
        assert fault({**pack, name: content + b"\n"})
        assert "missing" in fault({other: pack[other] for other in pack if other != name})
    assert "not in the manifest" in fault({**pack, "../extra.txt": b""})


def test_events_and_rows_edited_at_any_position_are_found_even_under_a_good_manifest(pack):
    for name in (packs.EVENTS, packs.ROWS):
        for edited in edits(pack[name]):
            assert fault({**pack, name: edited})
            assert fault(signed_again({**pack, name: edited}))


def test_a_chain_hashed_again_or_cut_contradicts_the_checkpoints(pack):
    lines = [json.loads(line) for line in pack[packs.EVENTS].splitlines()]
    for at in range(len(lines)):
        digest, forged = chain.GENESIS, []
        for position, line in enumerate(lines):
            payload = line["payload"].replace('"actor":"', '"actor":"x', int(position == at))
            digest = chain.link(digest, payload)
            forged.append(json.dumps({**line, "payload": payload, "hash": digest}).encode() + b"\n")
        last = {"seq": len(lines), "hash": digest}
        assert "rewritten" in fault(signed_again({**pack, packs.EVENTS: b"".join(forged)}, last=last))
    assert "do not end in a checkpoint" in fault(signed_again({**pack, packs.CHECKPOINTS: b""}))


def test_a_pinned_key_refuses_a_pack_that_a_stranger_signed(pack):
    firm = vault.last_checkpoint().signer
    assert fault(pack, firm) is None
    assert "not by the one expected" in fault(signed_again(pack, Ed25519PrivateKey.generate()), firm)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_hostile_zip_gets_a_quick_finding(pack):
    assert "two members" in fault(zipped([*pack.items(), ("fills.csv", b"")]))
    assert "times its size" in fault(signed_again({**pack, "fills.csv": bytes(50 << 20)}))
    assert "other than deflate" in fault(zipped(pack, zipfile.ZIP_BZIP2))
    assert "far more members" in fault(zipped({f"{number:0900}": b"" for number in range(2500)}))
    assert "larger than" in fault({**pack, packs.MANIFEST: random.Random(1).randbytes(2 << 20)})
    for nonsense in (b"[" * 100_000, b'{"x":' * 100_000, b"\xff", b"null"):
        assert "pack format" in fault({**pack, packs.MANIFEST: nonsense})
        assert "pack format" in fault(signed_again({**pack, packs.EVENTS: nonsense}))
    assert "not a sound zip" in fault(b"")


def test_damaged_bytes_never_crash_the_verifier_or_change_what_passes(pack):
    whole, chance = zipped(pack), random.Random(7)
    for _ in range(600):
        damaged = bytearray(whole)
        # The directory, at the end, is where a zip reader is most easily misled.
        damaged[chance.choice([chance.randrange(len(whole)), -chance.randint(1, 600)])] = chance.randrange(256)
        if fault(bytes(damaged)) is None:
            archive = zipfile.ZipFile(io.BytesIO(damaged))
            assert {name: archive.read(name) for name in archive.namelist()} == pack


def test_a_verifier_written_from_the_format_page_alone_accepts_a_pack(pack):
    manifest, rows = json.loads(pack["manifest.json"]), io.BytesIO(pack["rows.txt"])
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(manifest["signer"])).verify(
        pack["manifest.sig"], pack["manifest.json"]
    )
    assert {name: told["sha256"] for name, told in manifest["members"].items()} == {
        name: hashlib.sha256(content).hexdigest() for name, content in pack.items() if not name.startswith("manifest.")
    }
    hashes = {manifest["after"]["seq"]: manifest["after"]["hash"]}
    for line in map(json.loads, pack["events.jsonl"].splitlines()):
        linked = bytes.fromhex(hashes[line["seq"] - 1]) + line["payload"].encode()
        assert hashes.setdefault(line["seq"], hashlib.sha256(linked).hexdigest()) == line["hash"]
        event = json.loads(line["payload"])
        for part in event["body"]["parts"] if event["kind"] == "batch.stored" else ():
            if part["table"] in manifest["tables"]:
                assert hashlib.sha256(rows.read(int(rows.readline().split()[-1]))).hexdigest() == part["sha256"]
    assert rows.read() == b""
    for signed in map(json.loads, pack["checkpoints.jsonl"].splitlines()):
        message = f"tieout-checkpoint-1\n{signed['seq']}\n{hashes[signed['seq']]}\n{signed['at']}\n".encode()
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(signed["key"])).verify(
            bytes.fromhex(signed["signature"]), message
        )
    assert signed["seq"] == manifest["last"]["seq"]


def test_a_span_of_days_holds_their_trades_and_the_policy_then_and_starts_mid_chain(db):
    configure(venues={"XNYS": {"window_multiple": 4}})
    for day in range(3):
        at = day * 86400
        reconcile(orders=[order(f"O{day}", 9, at)], firm=[fill(f"F{day}", f"O{day}", 1, "2", at + 1)])
        checkpoints.sign()
    checkpoints.rotate_key("system")
    middle = export(date(2026, 6, 4), date(2026, 6, 4))
    assert fault(middle) is None
    assert [row["exec_id"] for row in csv.DictReader(io.StringIO(middle["fills.csv"].decode()))] == ["F1"]
    assert [b"F%d" % day in middle[packs.ROWS] for day in range(3)] == [False, True, False]
    assert [version["version"] for version in json.loads(middle["policies.json"])["settings"]] == [0, 1]
    assert Entry.objects.latest("seq").kind == "pack.exported"
    with pytest.raises(Refused, match="Nothing was traded"):
        export(date(2020, 1, 1), date(2020, 1, 2))


def test_a_pack_of_the_day_of_a_correction_shows_the_exception_that_it_left_open(db):
    twins = [fill("E1", "A", 10, "5", 1)]
    reconcile(orders=[order("A", 100)], firm=twins, exchange=twins)
    reconcile(exchange=[fill("C1", "A", 10, "6", 86400, action="correct", ref_exec_id="E1")])
    members = export(date(2026, 6, 4), date(2026, 6, 4))
    assert b"Nothing is at risk" not in members["report.html"]
    assert [row["status"] for row in csv.DictReader(io.StringIO(members["exceptions.csv"].decode()))] == ["open"]


def test_the_report_says_what_was_decided_carried_and_changed(cast):
    configure(venues={"XNYS": {"window_multiple": 4}})
    note = "Agreed with the venue. " * 80 + "The end."
    decide(cast.operator, price_break("ORD-1", symbol="BOLT"), "write-off", reason="immaterial", note=note)
    carried = price_break("ORD-2")
    signing_off.request(cast.supervisor.actor, "XNYS", DAY, {carried.id: "The venue is checking."})
    members = export()
    report = " ".join(members["report.html"].decode().split())
    for told in ("XNYS BOLT, order ORD-1", note, "The venue is checking.", "Window multiple: from not set to 4"):
        assert told in report
    rows = {row["action"]: row for row in csv.DictReader(io.StringIO(members["trail.csv"].decode()))}
    assert (rows["exception.written-off"]["order"], note in rows["exception.written-off"]["what"]) == ("ORD-1", True)
    assert "The venue is checking." in rows["sign-off.requested"]["particulars"]


def test_a_pack_is_for_its_owner_alone(db, tmp_path):
    price_break()
    call_command("pack", "--output", tmp_path / "pack.zip", stdout=io.StringIO())
    assert (tmp_path / "pack.zip").stat().st_mode & 0o777 == 0o600


def test_the_public_key_that_an_officer_downloads_is_the_one_that_signs(cast, tmp_path):
    assert cast.compliance.client.get("/audit/public-key/").status_code == 404
    checkpoints.sign()
    (tmp_path / "key.pem").write_bytes(cast.compliance.client.get("/audit/public-key/").getvalue())
    assert fault(export(), signing.fingerprint(vault.public_key_in(tmp_path / "key.pem"))) is None


def test_users_text_stays_text_in_the_report_and_the_tables(db):
    price_break("<script>alert(1)</script>", symbol="=cmd")
    members = export()
    assert b"&lt;script&gt;" in members["report.html"]
    assert b"<script" not in members["report.html"]
    assert b",'=cmd," in members["fills.csv"]


@pytest.mark.parametrize("tampering", ["UPDATE recon_childfill SET qty = 1", "UPDATE escalation_case SET value = 1"])
def test_a_store_that_was_tampered_with_is_not_packed_and_every_page_says_so(cast, tampering):
    price_break()
    with triggers_off(["recon_childfill"]):
        sql(tampering)
    with pytest.raises(Refused, match="not whole"):
        export()
    assert "The last verification failed" in cast.operator.client.get("/trail/").text
