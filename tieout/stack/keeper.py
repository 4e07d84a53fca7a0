"""The parent of a private server. It stops the server when every user has gone, even if they were killed.

Run as a script, with the standard library alone, so that it starts at once. Three file locks, which the
kernel frees however their holder dies, carry all the state:

- `gate.lock` is held while a process starts, joins, leaves or stops the server;
- `users.lock` is shared by every process that uses the server;
- `alive.lock` is held by the keeper and by every process of the server.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
import time
from typing import IO

WATCH_SECONDS = 0.5
# Both PostgreSQL and Redis take this as a request for a quick, clean shutdown.
STOP_SIGNAL = signal.SIGINT


def lock(folder: "str | os.PathLike[str]", name: str, mode: int = fcntl.LOCK_EX) -> IO[bytes]:
    """Take a lock, which lasts until the returned file is closed."""
    file = open(os.path.join(folder, f"{name}.lock"), "ab")  # noqa: SIM115
    try:
        fcntl.flock(file, mode)
    except BaseException:
        file.close()
        raise
    return file


def is_held(folder: "str | os.PathLike[str]", name: str) -> bool:
    try:
        lock(folder, name, fcntl.LOCK_EX | fcntl.LOCK_NB).close()
    except BlockingIOError:
        return True
    return False


def _stop_when_unused(folder: str, server: "subprocess.Popen[bytes]") -> None:
    try:
        while True:
            time.sleep(WATCH_SECONDS)
            with lock(folder, "gate"):
                if not is_held(folder, "users"):
                    server.send_signal(STOP_SIGNAL)
                    # The gate stays shut until this process ends, so that nobody joins a server that is stopping.
                    threading.Event().wait()
    except OSError:
        # The home was deleted.
        server.send_signal(STOP_SIGNAL)


def _keep(folder: str, sockets: str, launch: str) -> None:
    server = subprocess.Popen(**json.loads(launch))
    with open(os.path.join(folder, "pid"), "w") as file:
        file.write(str(server.pid))
    signal.signal(signal.SIGTERM, lambda *_: server.send_signal(STOP_SIGNAL))
    threading.Thread(target=_stop_when_unused, args=(folder, server), daemon=True).start()
    server.wait()
    for name in os.listdir(sockets):
        os.unlink(os.path.join(sockets, name))
    os.rmdir(sockets)


if __name__ == "__main__":
    _keep(*sys.argv[1:])
