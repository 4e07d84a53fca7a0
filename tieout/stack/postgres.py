"""The private PostgreSQL cluster."""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Any

from journal.errors import Refused
from tieout.stack import binaries
from tieout.stack.server import PrivateServer

ROLE = "tieout"
PORT = 5432

# Sized for bulk COPY. Commits stay durable: fsync and synchronous_commit keep their defaults.
TUNING = """
shared_buffers = 256MB
work_mem = 64MB
maintenance_work_mem = 256MB
wal_buffers = 16MB
wal_level = minimal
max_wal_senders = 0
max_wal_size = 4GB
backend_flush_after = 2MB
random_page_cost = 1.1
jit = off
timezone = 'UTC'
log_timezone = 'UTC'
log_min_messages = fatal
log_checkpoints = off
dynamic_shared_memory_type = mmap
client_connection_check_interval = 1s
"""


class Cluster(PrivateServer):
    name = "postgres"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def connection_parameters(self) -> dict[str, Any]:
        """Hold the cluster, and say how to reach it."""
        self.hold()
        return {"host": str(self.sockets), "port": PORT, "user": ROLE}

    def prepare(self, cleanup: contextlib.ExitStack) -> dict[str, Any]:
        if not self.data.exists():
            self._create(cleanup)
        programs = binaries.postgres((self.data / "PG_VERSION").read_text().strip())
        # Nothing holds the `alive` lock, so this is left from a crash, and its process id may be another's by now.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        _hand_over(self.sockets)
        path, launch = _as_server_account(self.data, cleanup)
        return {"args": [programs / "postgres", "-D", path, "-k", self.sockets, "-h", "", "-p", str(PORT)], **launch}

    def is_ready(self) -> bool:
        try:
            # The eighth line is the status that pg_ctl waits for. A killed server leaves it behind, hence the knock.
            status = (self.data / "postmaster.pid").read_bytes().splitlines()[7]
            if status.strip() != b"ready":
                return False
            with socket.socket(socket.AF_UNIX) as knock:
                knock.connect(f"{self.sockets}/.s.PGSQL.{PORT}")
        except (FileNotFoundError, ConnectionError, IndexError):
            return False
        return True

    def _create(self, cleanup: contextlib.ExitStack) -> None:
        # Built aside and renamed, so that a first run that is killed leaves no half-made cluster.
        for abandoned in self.folder.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = self.folder / f"draft-{os.getpid()}"
        draft.mkdir(mode=0o700)
        path, launch = _as_server_account(draft, cleanup)
        options = ["--username", ROLE, "--auth=trust", "--encoding=UTF8", "--locale=C"]
        result = subprocess.run(
            [binaries.postgres() / "initdb", "-D", path, *options],
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "TZ": "UTC"},
            **launch,
        )
        if result.returncode:
            raise Refused(f"The private PostgreSQL could not be created in {self.folder}: {result.stderr}")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(TUNING)
        draft.rename(self.data)


def _as_server_account(data: Path, cleanup: contextlib.ExitStack) -> tuple[str, dict[str, Any]]:
    """Return the path by which PostgreSQL reaches its data, and the `Popen` arguments that go with it."""
    if os.geteuid() != 0:
        return str(data), {}
    # PostgreSQL will not run as root, and no other account may enter a home such as /root. An open
    # descriptor lets the server in without loosening the permissions of any folder on the way.
    _hand_over(data)
    descriptor = os.open(data, os.O_RDONLY)
    cleanup.callback(os.close, descriptor)
    account = _server_account()
    launch = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "pass_fds": [descriptor]}
    return f"/proc/self/fd/{descriptor}", launch


def _server_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def _hand_over(folder: Path) -> None:
    """Give root's own folder, new or restored from a copy, to the account that runs the server."""
    if os.geteuid() != 0:
        return
    account = _server_account()
    if folder.stat().st_uid == account.pw_uid:
        return
    if folder.stat().st_uid != 0:
        raise Refused(f"{folder} belongs to another user: run Tieout as that user.")
    for path in [*folder.rglob("*"), folder]:
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
