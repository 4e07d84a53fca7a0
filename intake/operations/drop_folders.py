"""Folders into which files are dropped: on this machine, or reached by SFTP or S3. Nothing here writes to one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

from django.conf import settings

from journal.errors import Refused

_EXTRA_MODULES = {"sftp": "paramiko", "s3": "s3fs"}


class Stamp(NamedTuple):
    changed: float
    size: int


class DropFolder(Protocol):
    @property
    def address(self) -> str: ...

    def listing(self) -> dict[str, Stamp]:
        """Each file's stamp, by name. Raises `Unreachable`."""

    def open(self, name: str) -> AbstractContextManager[BinaryIO]: ...


class Unreachable(Refused):
    """The folder cannot be read just now. That says nothing about any file in it."""


def at(address: str, *, identity: Path | None = None, known_hosts: Path | None = None) -> DropFolder:
    if "://" not in address:
        return LocalFolder(Path(address).absolute())
    parts = urlsplit(address)
    if parts.scheme not in _EXTRA_MODULES or not parts.hostname:
        raise Refused("A remote folder is written sftp://user@host/folder or s3://bucket/prefix.")
    if parts.password:
        raise Refused("Other users can see a password in an address. Put it in TIEOUT_SFTP_PASSWORD.")
    if not (find_spec("fsspec") and find_spec(_EXTRA_MODULES[parts.scheme])):
        raise Refused(f"Watching this needs an extra: install Tieout as '.[{parts.scheme}]'.")
    return RemoteFolder(address.rstrip("/"), identity, known_hosts)


@dataclass(frozen=True)
class LocalFolder:
    path: Path

    @property
    def address(self) -> str:
        return str(self.path)

    def listing(self) -> dict[str, Stamp]:
        found = {}
        try:
            paths = [path for path in self.path.iterdir() if path.is_file()]
        except OSError as error:
            raise Unreachable(f"{self.path} cannot be read: {error.strerror}.") from None
        for path in paths:
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            found[path.name] = Stamp(status.st_mtime, status.st_size)
        return found

    def open(self, name: str) -> BinaryIO:
        return (self.path / name).open("rb")


class RemoteFolder:
    def __init__(self, address: str, identity: Path | None, known_hosts: Path | None) -> None:
        self.address = address
        self._parts, self._identity, self._known_hosts = urlsplit(address), identity, known_hosts
        self._is_sftp = self._parts.scheme == "sftp"
        self._path = (unquote(self._parts.path) or ".") if self._is_sftp else self._parts.netloc + self._parts.path
        self._files: Any = None

    def listing(self) -> dict[str, Stamp]:
        with self._connected() as files:
            # In S3 a prefix exists only while something is under it.
            if not self._is_sftp and not files.exists(self._path) and files.exists(self._parts.netloc):
                return {}
            return {
                PurePosixPath(entry["name"]).name: Stamp(
                    entry["mtime" if self._is_sftp else "LastModified"].timestamp(), entry["size"]
                )
                for entry in files.ls(self._path, detail=True)
                if entry["type"] == "file" and not entry["name"].endswith("/")
            }

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        # An input is read more than once, so it is fetched whole first.
        with tempfile.TemporaryFile() as copy:
            with (
                self._connected(about_the_file=(PermissionError, FileNotFoundError)) as files,
                files.open(f"{self._path}/{name}", "rb") as remote,
            ):
                shutil.copyfileobj(remote, copy, 1 << 20)
            copy.seek(0)
            yield copy

    @contextmanager
    def _connected(self, about_the_file: tuple[type[OSError], ...] = ()) -> Iterator[Any]:
        try:
            self._files = self._files or self._connect()
            yield self._files
        except about_the_file:
            raise
        except Exception as error:  # Each library has errors of its own, and all of them mean this.
            self.close()
            raise Unreachable(f"{self.address} cannot be read: {str(error) or type(error).__name__}") from None

    def close(self) -> None:
        if self._files and self._is_sftp:
            self._files.client.close()
        self._files = None

    def _connect(self) -> Any:
        if not self._is_sftp:
            import fsspec

            return fsspec.filesystem("s3", use_listings_cache=False, skip_instance_cache=True)
        from intake.operations.sftp import KnownHostsOnly

        return KnownHostsOnly(
            self._parts.hostname,
            known_hosts=self._known_hosts,
            port=self._parts.port or 22,
            username=unquote(self._parts.username or "") or None,
            password=settings.TIEOUT_SFTP_PASSWORD or None,
            key_filename=self._identity and str(self._identity),
        )
