"""Where Celery's messages go: the named Redis, a private one, or files in the home."""

import contextlib
import socket
from typing import Any

from django.conf import settings

from tieout import home
from tieout.stack import redis_checks
from tieout.stack.server import PrivateServer


class Redis(PrivateServer):
    name = "redis"

    @property
    def socket_path(self) -> str:
        return str(self.sockets / "redis.sock")

    def prepare(self, cleanup: contextlib.ExitStack) -> dict[str, Any]:
        # Nothing is saved: the work to be done is rows in PostgreSQL, and a sweep replaces lost messages.
        options = ["--port", "0", "--unixsocket", self.socket_path, "--save", "", "--loglevel", "warning"]
        return {"args": [redis_checks.local_server(), *options], "cwd": self.folder}

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as knock:
            return knock.connect_ex(self.socket_path) == 0


def connect() -> dict[str, Any]:
    """Return Celery's settings for the broker. A private Redis is started, or started again, and held."""
    if settings.TIEOUT_REDIS_URL:
        return _redis(redis_checks.verifying(settings.TIEOUT_REDIS_URL))
    if redis_checks.local_server():
        server = Redis(settings.TIEOUT_HOME)
        server.hold()
        return _redis(f"redis+socket://{server.socket_path}")
    folder = str(home.folder(settings.TIEOUT_HOME, "broker"))
    return {
        "broker_transport": "tieout.stack.file_transport:Transport",
        "broker_url": "filesystem://",
        "broker_transport_options": {
            "data_folder_in": folder,
            "data_folder_out": folder,
            "control_folder": folder,
            "polling_interval": 0.05,
        },
    }


def require_usable() -> None:
    if settings.TIEOUT_REDIS_URL:
        redis_checks.require_usable(settings.TIEOUT_REDIS_URL)


def _redis(url: str) -> dict[str, Any]:
    return {"broker_url": url, "broker_transport_options": {"socket_connect_timeout": 1, "socket_timeout": 5}}
