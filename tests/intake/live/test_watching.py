import asyncio
import os
import threading

import asyncssh
import pytest

from intake.operations import drop_folders
from intake.operations.watching import LOOKS_BEFORE_ALERT, Watcher
from intake.queries import health
from journal.errors import Refused
from journal.models import Batch
from recon.models import ChildFill
from recon.operations import batch_status, ingest
from tests.books import as_csv, fill, order
from tests.commands import Tieout, eventually

ORDERS = as_csv("orders", [order("A", "100")])


def fills(exec_id):
    return as_csv("exchange", [fill(exec_id, "A", "100", "10.25", 1)])


def store(kind, name, file):
    return ingest.store([ingest.open_input(file, name, kind)], "system")


def watching(folder, other_kind="exchange", **patterns):
    return Watcher(drop_folders.at(str(folder)), store, patterns, other_kind)


def two_looks(watcher):
    return [watcher.look() for _ in range(2)]


def stored():
    return list(ChildFill.objects.order_by("id").values_list("exec_id", "source_side"))


def test_a_file_is_taken_only_once_it_has_stopped_growing(db, tmp_path):
    watcher = watching(tmp_path)
    (tmp_path / "upload.csv.part").write_text(fills("E9"))
    (tmp_path / "statement.csv").write_text(fills("E1")[:-3])
    assert not watcher.look()
    (tmp_path / "statement.csv").write_text(fills("E1"))
    assert [watcher.look() for _ in range(3)] == [False, True, False]
    assert stored() == [("E1", "exchange")]


def test_a_restart_does_not_bring_back_a_withdrawn_file(db, tmp_path):
    (tmp_path / "statement.csv").write_text(fills("E1"))
    assert two_looks(watching(tmp_path)) == [False, True]
    batch_status.withdraw(Batch.objects.get(), "system", "It was another desk's.")
    assert two_looks(watching(tmp_path)) == [False, False]


def test_a_refused_file_is_shown_until_it_is_removed_and_the_others_go_on(db, tmp_path):
    watcher = watching(tmp_path, "orders")
    (tmp_path / "notes.txt").write_text("not,an,order\n1,2,3\n")
    (tmp_path / "orders.csv").write_text(ORDERS)
    assert two_looks(watcher) == [False, True]
    [fault] = health.overview().faults
    assert "notes.txt" in fault
    (tmp_path / "notes.txt").unlink()
    watcher.look()
    assert health.overview().faults == []


def test_each_file_is_of_the_kind_whose_pattern_it_fits(db, tmp_path):
    files = {
        "OMS_0603.CSV": fills("F1"),
        "drop_0603.csv": fills("E1"),
        "oms_drop.csv": fills("X"),
        "advice.pdf": "%PDF",
    }
    for age, (name, text) in enumerate(files.items()):
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (1000 - age, 1000 - age))
    two_looks(watching(tmp_path, None, firm=["oms_*.csv"], exchange=["*drop*"]))
    assert stored() == [("E1", "exchange"), ("F1", "trading-system")]
    [fault] = health.overview().faults
    assert "oms_drop.csv: its name fits the patterns for both firm and exchange" in fault


def test_a_folder_that_vanishes_is_shown_until_it_is_back(db, tmp_path):
    watcher = watching(tmp_path / "mount")
    for _ in range(LOOKS_BEFORE_ALERT):
        assert health.overview().faults == []
        watcher.look()
    assert "cannot be read" in health.overview().faults[0]
    (tmp_path / "mount").mkdir()
    watcher.look()
    assert health.overview().faults == []


class SftpServer:
    def __init__(self, folder):
        self.root, self.identity, self.known_hosts = folder / "served", folder / "identity", folder / "known_hosts"
        (self.root / "out").mkdir(parents=True)
        host_key, client_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
        client_key.write_private_key(self.identity)
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()
        self.listener = self.run(self._listen(host_key, client_key))
        self.address = f"sftp://desk@127.0.0.1:{self.listener.get_port()}/out"
        self.trust(host_key)

    async def _listen(self, host_key, client_key):
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_host_keys=[host_key],
            authorized_client_keys=asyncssh.import_authorized_keys(client_key.export_public_key().decode()),
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(self.root)),
        )

    def run(self, step):
        return asyncio.run_coroutine_threadsafe(step, self.loop).result()

    def trust(self, key):
        self.known_hosts.write_text(f"[127.0.0.1]:{self.listener.get_port()} {key.export_public_key().decode()}")

    def folder(self):
        return drop_folders.at(self.address, identity=self.identity, known_hosts=self.known_hosts)


@pytest.fixture
def sftp(tmp_path):
    server = SftpServer(tmp_path)
    yield server
    server.loop.call_soon_threadsafe(server.listener.close)
    server.loop.call_soon_threadsafe(server.loop.stop)
    server.thread.join()


def test_the_command_takes_each_kind_from_an_sftp_server(sftp, database_url, tmp_path):
    (sftp.root / "out" / "oms.csv").write_text(fills("F1"))
    tieout = Tieout(tmp_path / "home", {"TIEOUT_DATABASE_URL": database_url})
    keys = ["--identity", sftp.identity, "--known-hosts", sftp.known_hosts]
    watcher = tieout.start("watch", sftp.address, *keys, "--firm", "oms*", "--exchange", "drop*", "--steady", 1)
    try:
        assert "Watching" in watcher.stdout.readline(), watcher.stderr.read()
        eventually(stored)
        (sftp.root / "out" / "drop.csv").write_text(fills("E1"))
        eventually(lambda: stored() == [("F1", "trading-system"), ("E1", "exchange")])
    finally:
        watcher.terminate()
    assert watcher.communicate()[1] == ""


@pytest.mark.parametrize(("is_known", "cause"), [(False, "not found in known_hosts"), (True, "does not match")])
def test_a_host_whose_key_is_not_the_known_one_is_refused(sftp, is_known, cause):
    sftp.trust(asyncssh.generate_private_key("ssh-ed25519"))
    if not is_known:
        sftp.known_hosts.write_text("")
    with pytest.raises(Refused, match=cause):
        sftp.folder().listing()


@pytest.mark.parametrize(
    ("address", "cause"),
    [("sftp://desk:secret@localhost/out", "TIEOUT_SFTP_PASSWORD"), ("ftp://localhost/", "sftp://")],
)
def test_an_address_that_will_not_do_is_refused_without_being_repeated(address, cause):
    with pytest.raises(Refused, match=cause) as refusal:
        drop_folders.at(address)
    assert "secret" not in str(refusal.value)
