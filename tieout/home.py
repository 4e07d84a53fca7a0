"""The folder that holds one installation's data."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from journal.errors import Refused


def locate() -> Path:
    return Path(os.environ.get("TIEOUT_HOME") or user_data_path("tieout")).expanduser().resolve()


def folder(home: Path, name: str = "") -> Path:
    """Return a folder of the home, creating both for their owner alone."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / name).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise Refused(f"Cannot keep data in {home} ({error.strerror}): set TIEOUT_HOME to another folder.") from error
    return home / name


def secret(home: Path, name: str) -> str:
    """Return a secret of this installation, generated on first use."""
    path = home / name
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder(home)) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            # A link appears whole and never replaces, so racing commands all end up with the first one's secret.
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text()
