"""Django's PostgreSQL back end, which turns to the private cluster when no database is named."""

import os
import socket
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base
from psycopg import IsolationLevel, ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from journal.errors import Refused
from tieout.stack import postgres

# Each end gives up on a machine that has vanished after about half a minute, rather than two hours.
_KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4, "tcp_user_timeout": 30_000}
_SERVER_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"
# Django turns prepared statements off, and `journal.sql` asks for them.
_PREPARED_ON_REQUEST = {"prepare_threshold": 2**31}
# So that PostgreSQL has rows to go on with while the thread that sends them waits for its turn. TCP sizes its own.
_SEND_BUFFER_BYTES = 4 << 20


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        defaults = {"application_name": "tieout", "connect_timeout": 10, **_KEEPALIVES}
        parameters = defaults | super().get_connection_params() | _PREPARED_ON_REQUEST
        if settings.TIEOUT_DATABASE_URL:
            return parameters | _parse(settings.TIEOUT_DATABASE_URL)
        # Asked on every new connection, so that a long-lived process brings a crashed cluster back.
        return parameters | postgres.Cluster(settings.TIEOUT_HOME).connection_parameters()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        # Under a stricter default, whoever waited for a lock would not see what its last holder committed.
        connection.isolation_level = IsolationLevel.READ_COMMITTED
        with socket.socket(fileno=os.dup(connection.fileno())) as line:
            if line.family == socket.AF_UNIX:
                line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        return connection

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute(f"{_SERVER_KEEPALIVES}; SET lock_timeout = '{settings.TIEOUT_LOCK_WAIT_SECONDS:d}s'")


def _parse(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except ProgrammingError:
        # The driver's message quotes the address, password and all.
        raise Refused("TIEOUT_DATABASE_URL is not of the form postgres://user:password@host/database.") from None
