"""SFTP through fsspec, which by itself trusts whichever host answers. Only installed with the `sftp` extra."""

from pathlib import Path
from typing import Any

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

TIMEOUT_SECONDS = 30


class KnownHostsOnly(SFTPFileSystem):
    cachable = False

    def __init__(self, host: str | None, known_hosts: Path | None, **options: Any) -> None:
        self._known_hosts = known_hosts
        super().__init__(host, **options)

    def _connect(self) -> None:
        self.client = paramiko.SSHClient()
        self.client.load_system_host_keys(self._known_hosts and str(self._known_hosts))
        self.client.set_missing_host_key_policy(paramiko.RejectPolicy)
        try:
            self.client.connect(self.host, timeout=TIMEOUT_SECONDS, **self.ssh_kwargs)
            self.ftp = self.client.open_sftp()
        except BaseException:
            self.client.close()
            raise
        # Without this, a server that stops answering would stall the watcher for good.
        self.ftp.get_channel().settimeout(TIMEOUT_SECONDS)
