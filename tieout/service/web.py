"""The production web server."""

import socket
from typing import Any

from django.conf import settings
from django.db import connections
from gunicorn.app.base import BaseApplication

from journal import links
from journal.errors import Refused
from tieout import home

# More than there are feeds on most desks, so that a health check finds one free while they all wait.
THREADS = 8


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error}. Choose another with --host or --port.") from error
    home.folder(settings.TIEOUT_HOME)
    links.remember(address(listener).replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]"))
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class WebServer(BaseApplication):
    def __init__(self, descriptor: int, processes: int) -> None:
        self.options = {
            "bind": f"fd://{descriptor}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": THREADS,
            "keepalive": 30,
            "graceful_timeout": 5,
            "timeout": 120,
            "control_socket_disable": True,
            "logconfig_dict": settings.LOGGING,
        }
        # A connection must not be shared with the processes that gunicorn forks.
        connections.close_all()
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from tieout.wsgi import application

        return application
