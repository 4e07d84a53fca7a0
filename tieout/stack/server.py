"""A server in the home that the first command to need it starts and the last one stops."""

import atexit
import contextlib
import fcntl
import json
import os
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO, Any

from journal.errors import Unavailable
from tieout import home as homes
from tieout.stack import keeper

# Long enough for PostgreSQL to replay its largest write-ahead log after a crash.
START_LIMIT_SECONDS = 600
POLL_SECONDS = 0.004

_holds: dict[Path, IO[bytes]] = {}
_keepers: dict[Path, subprocess.Popen[bytes]] = {}


class PrivateServer(ABC):
    """Listens on a Unix socket only. See `keeper` for the locks."""

    name: str

    def __init__(self, home: Path) -> None:
        self.folder = homes.folder(home, self.name)
        self.log = self.folder / "server.log"

    @abstractmethod
    def prepare(self, cleanup: contextlib.ExitStack) -> dict[str, Any]:
        """Make ready to start, and return the arguments of `subprocess.Popen` that run the server."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def sockets(self) -> Path:
        return (self.folder / "sockets").readlink()

    @property
    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def hold(self) -> None:
        """Have the server running, and keep it so until `release` or the end of this process."""
        with keeper.lock(self.folder, "gate"):
            if self.folder not in _holds:
                _holds[self.folder] = keeper.lock(self.folder, "users", fcntl.LOCK_SH)
                atexit.register(self.release)
            self._ensure_ready()

    def release(self) -> None:
        """Let go of the server, and stop it if nobody else holds it."""
        if self.folder not in _holds:
            return
        # With the home deleted or the wait interrupted, the keeper does the stopping.
        with (
            contextlib.suppress(FileNotFoundError, KeyboardInterrupt),
            _holds.pop(self.folder) as hold,
            keeper.lock(self.folder, "gate"),
        ):
            hold.close()
            if not keeper.is_held(self.folder, "users"):
                self._stop()

    def _ensure_ready(self) -> None:
        started = False
        deadline = time.monotonic() + START_LIMIT_SECONDS
        while time.monotonic() < deadline:
            if not keeper.is_held(self.folder, "alive"):
                if started:
                    break
                self._start()
                started = True
            elif (self.folder / "pid").exists() and self.is_ready():
                return
            time.sleep(POLL_SECONDS)
        last_words = self.log.read_text(errors="replace").strip().splitlines()[-3:]
        raise Unavailable(f"The private {self.name} did not start (see {self.log}): {' '.join(last_words)}")

    def _start(self) -> None:
        (self.folder / "pid").unlink(missing_ok=True)
        with contextlib.ExitStack() as cleanup:
            self._make_socket_folder()
            try:
                launch = self.prepare(cleanup)
            except BaseException:
                self.sockets.rmdir()
                raise
            alive = cleanup.enter_context(keeper.lock(self.folder, "alive"))
            log = cleanup.enter_context(self.log.open("ab"))
            launch["pass_fds"] = [*launch.get("pass_fds", []), alive.fileno()]
            # In a session of its own, so that Ctrl-C in one command's terminal spares the others' server.
            _keepers[self.folder] = subprocess.Popen(
                [sys.executable, "-IS", keeper.__file__, self.folder, self.sockets, json.dumps(launch, default=str)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=launch["pass_fds"],
                start_new_session=True,
            )

    def _make_socket_folder(self) -> None:
        # A socket's path is limited to about 100 bytes, which the home or TMPDIR may exceed.
        with contextlib.suppress(OSError):
            # The last name again, if it is free, so that running clients find a restarted server.
            self.sockets.mkdir(mode=0o700)
            return
        link = self.folder / "sockets"
        link.unlink(missing_ok=True)
        link.symlink_to(tempfile.mkdtemp(prefix=f"tieout-{self.name}-", dir="/tmp"))

    def _stop(self) -> None:
        if keeper.is_held(self.folder, "alive"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, keeper.STOP_SIGNAL)
            keeper.lock(self.folder, "alive").close()
        if started_here := _keepers.pop(self.folder, None):
            started_here.wait()
