"""The demo runs in a home of its own, with none of the caller's settings, so that it cannot reach real books."""

import fcntl
import os
import shutil
import sys
from typing import NoReturn

from django.conf import settings

from journal.errors import Refused
from tieout import children, home
from tieout.stack import keeper
from tieout.stack.postgres import Cluster

MARK = "made-by-tieout-demo"


def restart_inside(arguments: list[str]) -> NoReturn:
    """Empties the demo's home, and replaces this process with a command that runs there."""
    folder = home.folder(settings.TIEOUT_HOME, "demo")
    if any(folder.iterdir()) and not (folder / MARK).exists():
        raise Refused(f"{folder} holds something that the demo did not make. Move it, or set TIEOUT_HOME.")
    mark = os.open(folder / MARK, os.O_CREAT | os.O_RDWR, 0o600)
    busy = Refused(f"Tieout is still running in {folder}. Stop it first.")
    try:
        fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise busy from None
    cluster = Cluster(folder).folder
    if cluster.exists() and keeper.is_held(cluster, "alive"):
        raise busy
    os.set_inheritable(mark, True)
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != MARK:
            path.unlink()
    os.execve(sys.executable, children.command(arguments), children.environment(folder))


def require_inside() -> None:
    if settings.TIEOUT_DATABASE_URL or not (settings.TIEOUT_HOME / MARK).exists():
        raise Refused("The demo runs only in the home that `tieout demo` makes.")
