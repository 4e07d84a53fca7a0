"""Helps `tieout reconcile` to fold a large load. A second thread would only take turns with the first at Python.

It takes its rounds as a worker does, under the venues' locks, so whatever it leaves undone is still there to be done.
"""

import ctypes
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from journal.spool import Spool
from tieout import children, cli

if TYPE_CHECKING:
    from escalation.domain.state import CaseState
    from escalation.operations.settling import Settled

WORTH_STARTING = 8 << 20  # Bytes of input. Less is folded before it could be of use.
_WORTH_ADVISING = 2_000  # Exceptions. The agent takes a tenth of a second however few there are.


def _fold_and_advise(at_hand: Spool, on_round: Callable[["Settled"], None]) -> None:
    """Takes one process's share of the rounds, and has the built-in agent answer on what they raise."""
    from escalation.operations import backlog

    raised: list[CaseState] = []
    for settled in backlog.share(at_hand):
        on_round(settled)
        raised += settled.changed
        if len(raised) >= _WORTH_ADVISING:
            advise(raised)
            raised = []
    advise(raised)


def advise(changed: Sequence["CaseState"]) -> None:
    if any(case.awaits for case in changed):
        from agents.operations import builtin  # Slow to load, and a clean day needs no agent.

        builtin.answer_after_round(changed)


def _give_back_freed_memory() -> None:
    """glibc keeps the buffers that storing has freed, up to 500 MB, and folding allocates elsewhere."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class SecondProcess(ExitStack):
    _process: subprocess.Popen[bytes] | None = None

    def start_for(self, paths: Iterable[Path]) -> None:
        """Call it first, so that it loads its code while a core is still free."""
        if sum(path.stat().st_size for path in paths if path.is_file()) < WORTH_STARTING or cli.cores() < 2:
            return
        self._line, theirs = socket.socketpair()
        environment = children.environment(settings.TIEOUT_HOME, keep=("TIEOUT_",))
        with theirs:
            command = [sys.executable, "-Pm", __name__]
            # In a group of its own, so that Ctrl-C is answered once. It ends when the line is closed.
            process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.PIPE, env=environment, process_group=0
            )
        self._process = self.enter_context(process)
        self.enter_context(self._line)

    def fold_together(self, at_hand: Spool, on_round: Callable[["Settled"], None]) -> list[str]:
        """Folds most of the load, if the process was started. Gives the orders that its own rounds found to loop."""
        if not (self._process and self._process.stdout):
            return []
        with suppress(ConnectionError):
            socket.send_fds(self._line, [b"."], [at_hand.file.fileno()])
            self._line.sendall(pickle.dumps(at_hand.places))
        _give_back_freed_memory()
        _fold_and_advise(at_hand, on_round)
        looped: list[str] = json.loads(self._process.stdout.readline() or "[]")
        self._line.close()
        return looped


def _fold() -> None:
    # Loaded while the command is still storing, so that the first round need not wait for it.
    import escalation.operations.backlog  # noqa: F401

    line = socket.socket(fileno=sys.stdin.fileno())
    _, descriptors, *_ = socket.recv_fds(line, 1, 1)
    if not descriptors:
        return
    at_hand = Spool.of_another_process(descriptors[0], pickle.load(line.makefile("rb")))

    def end_with_the_command() -> None:
        line.recv(1)
        os._exit(0)

    threading.Thread(target=end_with_the_command, daemon=True).start()
    looped: list[str] = []
    _fold_and_advise(at_hand, lambda settled: looped.extend(settled.looped))
    print(json.dumps(looped), flush=True)


if __name__ == "__main__":
    cli.run_beside(_fold)
