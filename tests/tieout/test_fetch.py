"""Fetching PostgreSQL, from a channel on disk."""

import hashlib
import io
import json
import tarfile

import pytest

from journal.errors import Refused
from tieout.stack import binaries

ARCHIVE = "postgresql-99.1-0.tar.bz2"
RECORD = {"name": "postgresql", "version": "99.1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}


@pytest.fixture
def channel(monkeypatch, tmp_path):
    monkeypatch.setenv("TIEOUT_CONDA_CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.setenv("RATTLER_CACHE_DIR", str(tmp_path / "downloads"))
    monkeypatch.setattr(binaries, "site_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(binaries, "user_cache_path", lambda name: tmp_path / name)
    folder = tmp_path / "channel" / "noarch"
    folder.mkdir(parents=True)
    files = {"bin/initdb": "fetched", "info/files": "bin/initdb\n", "info/index.json": json.dumps(RECORD)}
    with tarfile.open(folder / ARCHIVE, "w:bz2") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    digest = hashlib.sha256((folder / ARCHIVE).read_bytes()).hexdigest()
    (folder / "repodata.json").write_text(json.dumps({"packages": {ARCHIVE: RECORD | {"sha256": digest}}}))
    return folder


def test_a_version_that_the_machine_lacks_is_fetched_once(channel):
    programs = binaries.postgres("99")
    assert (programs / "initdb").read_text() == "fetched"
    (channel / "repodata.json").unlink()
    assert binaries.postgres("99") == programs


def test_a_failed_fetch_names_the_package_to_install(channel):
    with pytest.raises(Refused, match="Install the package `postgresql`"):
        binaries.postgres("98")
