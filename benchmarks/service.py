"""Runs `tieout up` in a scratch home, and sends to it as a feed would."""

import http.client
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.harness import ROOT, Home
from tieout.simulation.rows import Kind, Row

SIDE_OF = {"orders": "trading-system", "firm": "trading-system", "clock": "trading-system", "exchange": "exchange"}
PATH_OF = {"orders": "orders/?keys=false", "firm": "fills/", "exchange": "fills/", "clock": "clock/"}
PATIENCE_SECONDS = 180

_ISSUE_TOKENS = """
from access.operations.tokens import issue_token
from access.domain.roles import COMMAND_LINE
for venue, side in {feeds}:
    print(issue_token(COMMAND_LINE, f"{{venue}}-{{side}}", "feed", side=side, venue=venue)[1])
"""

Feed = tuple[str, str]  # A venue and a side.


class Batch(NamedTuple):
    venue: str
    kind: Kind
    rows: int
    body: bytes

    @property
    def feed(self) -> Feed:
        return self.venue, SIDE_OF[self.kind]


def batches_of(rows: Iterable[Row]) -> list[Batch]:
    """One batch for each venue and kind, orders first."""
    records = defaultdict(list)
    for row in rows:
        record = row.record()
        records[row.kind != "orders", record["venue"], row.kind].append(record)
    return [
        Batch(venue, kind, len(held), json.dumps(held).encode()) for (_, venue, kind), held in sorted(records.items())
    ]


@dataclass
class Service:
    process: "subprocess.Popen[str]"
    address: str
    tokens: dict[Feed, str]


class Sender:
    """One connection. It sends each batch until it is acknowledged, as the API allows."""

    def __init__(self, service: Service) -> None:
        self._tokens = service.tokens
        self._connection = http.client.HTTPConnection(urlsplit(service.address).netloc, timeout=60)
        self.retries = 0
        self.crashes = 0  # Answers of 500, where a sender is owed a 503.

    def send(self, batch: Batch) -> int:
        """Returns the id under which the batch is stored."""
        return int(self.post(batch.feed, f"feed/{PATH_OF[batch.kind]}", batch.body)["batch"])

    def post(self, feed: Feed, path: str, body: bytes) -> Any:
        headers = {"Authorization": f"Bearer {self._tokens[feed]}", "Content-Type": "application/json"}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                self._connection.request("POST", f"/api/v1/{path}", body, headers)
                response = self._connection.getresponse()
                answer = response.read()
            except (OSError, http.client.HTTPException):
                self._connection.close()
            else:
                if response.status == 200:
                    return json.loads(answer)
                self.crashes += response.status == 500
                if response.status < 500:
                    raise RuntimeError(f"A batch was refused: {answer!r}")
            self.retries += 1
            time.sleep(0.1)
        raise TimeoutError("A batch was never acknowledged.")

    def close(self) -> None:
        self._connection.close()


@contextmanager
def started(home: Home, *arguments: object, **settings: str) -> Iterator["subprocess.Popen[str]"]:
    """A long-running command, whose log is `service.log` beside the home."""
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
    environment = home.environment | settings
    with (
        home.path.with_name("service.log").open("a") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def running(home: Home, feeds: Iterable[Feed], workers: int, **settings: str) -> Iterator[Service]:
    feeds = sorted(set(feeds))
    secrets = home.tieout("shell", "--no-imports", "-c", _ISSUE_TOKENS.format(feeds=feeds)).output.split()
    with started(home, "up", "--port", 0, "--workers", workers, **settings) as process:
        assert process.stdout
        address = process.stdout.readline().split()[3]
        _await_workers(home)
        yield Service(process, address, dict(zip(feeds, secrets, strict=True)))


def _await_workers(home: Home) -> None:
    """`up` gives every queue the same first pulse, so they differ once each worker has answered."""
    with home.connect() as connection:
        for _ in range(PATIENCE_SECONDS * 5):
            if connection.execute("SELECT count(DISTINCT at) = count(*) FROM intake_pulse").fetchall()[0][0]:
                return
            time.sleep(0.2)
    raise TimeoutError("The workers did not start.")
