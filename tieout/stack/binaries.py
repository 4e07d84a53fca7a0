"""Finds the machine's PostgreSQL programs, or fetches them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from journal.errors import Refused
from tieout.stack import keeper

OLDEST_MAJOR = 15
FETCHED_MAJOR = "17"
# Debian, Red Hat, Homebrew and Postgres.app all keep the server off the PATH.
PACKAGED = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql@*/bin",
    "/usr/local/opt/postgresql@*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


def postgres(major: str | None = None) -> Path:
    """Return the folder of PostgreSQL's programs. An existing cluster needs the major version that made it."""
    for folder in _installed():
        found = _major_version(folder)
        if found == major or (major is None and int(found) >= OLDEST_MAJOR):
            return folder
    return fetch(major or FETCHED_MAJOR)


def fetch(major: str) -> Path:
    """Return conda-forge's build, which is downloaded once for all of a user's homes."""
    # Root's own cache is closed to the account that runs the server.
    cache = site_cache_path("tieout") if os.geteuid() == 0 else user_cache_path("tieout")
    prefix = cache / f"postgresql-{major}"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with keeper.lock(cache, "fetch"):
            if not (prefix / "complete").exists():
                print(f"Fetching PostgreSQL {major} from conda-forge into {prefix} (once).", file=sys.stderr)
                _install(f"postgresql {major}.*", prefix)
                (prefix / "complete").touch()
    except Exception as error:  # py-rattler's errors share no base class.
        raise Refused(
            f"PostgreSQL {major} is not installed and could not be fetched ({str(error).strip()}). Install the package "
            f"`postgresql` (apt, brew) or `postgresql-server` (dnf), or set TIEOUT_DATABASE_URL."
        ) from error
    return prefix / "bin"


def _install(requirement: str, prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        machine = rattler.VirtualPackage.detect()
        channel = os.environ.get("TIEOUT_CONDA_CHANNEL", "conda-forge")
        packages = await rattler.solve([channel], [requirement], virtual_packages=machine)
        await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())

    asyncio.run(solve_and_install())


def _installed() -> Iterator[Path]:
    for pattern in PACKAGED:
        yield from (Path(path).parent for path in sorted(glob(f"{pattern}/initdb"), reverse=True))
    if on_path := shutil.which("initdb"):
        yield Path(on_path).resolve().parent


def _major_version(folder: Path) -> str:
    # Reading it from a packaged path spares every command the start of one more program.
    if named := re.search(r"(?:postgresql[/@]|pgsql-|Versions/)(\d+)/bin$", str(folder)):
        return named[1]
    banner = subprocess.run([folder / "initdb", "--version"], capture_output=True, text=True).stdout
    return stated[1] if (stated := re.search(r"\) (\d+)", banner)) else "0"
