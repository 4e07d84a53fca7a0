"""Runs each part of the service as a command of its own, and starts again any that ends."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db import connections

from intake.domain.queues import QUEUES
from tieout import children
from tieout.stack import broker

logger = logging.getLogger(__name__)

SUPERVISED = "TIEOUT_SUPERVISED"
WATCH_SECONDS = 0.25
RESTART_SECONDS = 2
STOP_SECONDS = 10


@dataclass
class Part:
    arguments: Sequence[str]
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = None
    started: float = float("-inf")

    def keep_running(self) -> None:
        if (self.process and self.process.poll() is None) or time.monotonic() < self.started + RESTART_SECONDS:
            return
        if self.process:
            fields = {"part": " ".join(self.arguments), "status": self.process.returncode}
            logger.warning("A part ended, and is being started again.", extra={"fields": fields})
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            children.command(self.arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=_environment(),
            pass_fds=self.descriptors,
            process_group=0,
        )

    def ask_to_stop(self) -> None:
        if self.process:
            self.process.terminate()

    def await_stop(self, deadline: float) -> None:
        if self.process:
            try:
                self.process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()


def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    workers: int = 1,
    extra: Sequence[Sequence[str]] = (),
    announce: Callable[[str], object] = print,
) -> None:
    """Run the service, and any `extra` commands beside it, until Ctrl-C or SIGTERM. `announce` gets its address."""
    from intake.operations import watchdog
    from tieout.service import web

    broker.require_usable()
    with web.listen(host, port) as listener:
        parts = [
            Part(["web", "--descriptor", str(listener.fileno()), "--processes", str(workers)], [listener.fileno()]),
            *(Part(["worker", "matching"]) for _ in range(workers)),
            Part(["worker", "agents"]),
            Part(["worker", "rebates", "upkeep"]),
            Part(["scheduler"]),
            *map(Part, extra),
        ]
        # The workers get as long to start as they would to answer, before pages say that they have stopped.
        watchdog.pulse(QUEUES)
        connections.close_all()
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        try:
            _keep_running(parts)
            announce(web.address(listener))
            sys.stdout.flush()
            while not stopping.is_set():
                _keep_running(parts)
                time.sleep(WATCH_SECONDS)
        finally:
            for part in parts:
                part.ask_to_stop()
            deadline = time.monotonic() + STOP_SECONDS
            for part in parts:
                part.await_stop(deadline)


def give_way_to_matching() -> None:
    """On a busy machine. Much nicer, and a starved process would sit on a lock that matching is waiting for."""
    os.nice(5)


def end_with_supervisor() -> None:
    """Have a supervised part stop when its supervisor has gone, even if that was killed."""

    def wait() -> None:
        # The supervisor holds the other end of standard input, and never writes to it.
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=wait, daemon=True).start()


def _keep_running(parts: Sequence[Part]) -> None:
    broker.connect()
    for part in parts:
        part.keep_running()


def _environment() -> dict[str, str]:
    return {
        **children.environment(settings.TIEOUT_HOME, keep=("TIEOUT_",)),
        SUPERVISED: "1",
        "TIEOUT_DATABASE_URL": settings.TIEOUT_DATABASE_URL,
        "TIEOUT_REDIS_URL": settings.TIEOUT_REDIS_URL,
    }
