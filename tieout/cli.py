"""The `tieout` command: runs a management command, and turns each way that it can end into an exit status."""

import atexit
import difflib
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import django
from django.core.management import get_commands, load_command_class

from journal.errors import Refused

EXIT_REFUSED = 2
# Python's own status for a crash is 1, which `reconcile` uses for open exceptions.
EXIT_FAULT = 70
# The engine makes millions of short-lived objects and almost no cycles, so the default wastes whole seconds.
GC_THRESHOLD = 200_000
# A thread that feeds PostgreSQL or Polars needs Python only briefly, and by default would wait 5 ms for each turn.
THREAD_TURN_SECONDS = 0.001
# A sender is better told to try again than kept waiting, and a waiting thread cannot answer a health check.
LOCK_WAIT_SECONDS = {"web": 8, "worker": 60}


def main() -> None:
    _guarded(partial(_run, sys.argv[1:]))


def run_beside(job: Callable[[], None]) -> None:
    """For a process that a command has started to share its work."""

    def run() -> None:
        django.setup()
        sys.setswitchinterval(THREAD_TURN_SECONDS)
        job()

    _guarded(run)


def _guarded(job: Callable[[], None]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tieout.settings"
    gc.set_threshold(GC_THRESHOLD)
    # Otherwise Python searches every module's objects for cycles as it exits, several times over.
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        try:
            job()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        _fail("Interrupted.", 128 + signal.SIGINT)
    except (Refused, OSError) as error:
        _fail(str(error))
    except Exception as error:
        from journal import availability

        if cause := availability.cause_of(error):
            _fail(f"{cause.removesuffix('.')}: {error}")
        traceback.print_exc()
        sys.exit(EXIT_FAULT)


def _run(arguments: list[str]) -> None:
    match arguments:
        case ["--version" | "version"]:
            from importlib.metadata import version

            print(f"tieout {version('tieout')}")
        case [] | ["-h" | "--help" | "help"]:
            django.setup()
            print(_overview())
        case ["help", name]:
            _run([name, "--help"])
        case [name, *_]:
            if name in ("web", "worker"):
                # These scale by processes, and on small batches a hand-over between threads costs more than it saves.
                os.environ.setdefault("POLARS_MAX_THREADS", "1")
                os.environ.setdefault("TIEOUT_LOCK_WAIT_SECONDS", str(LOCK_WAIT_SECONDS[name]))
            if name in ("reconcile", "ingest", "rebuild", "verify"):
                # These fill and free gigabytes, so large pages that are kept a while save seconds of page faults.
                os.environ.setdefault("POLARS_THP", "1")
                os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:5000")
                sys.setswitchinterval(THREAD_TURN_SECONDS)
            if name == "reconcile":
                # PostgreSQL needs the other cores while files are stored, and a second process while they are folded.
                os.environ.setdefault("POLARS_MAX_THREADS", str(max(1, cores() // 2)))
            django.setup()
            if name not in get_commands():
                guesses = difflib.get_close_matches(name, _product_commands(), n=1)
                hint = f"Did you mean `tieout {guesses[0]}`?" if guesses else "See `tieout --help`."
                raise Refused(f"There is no command {name!r}. {hint}")
            load_command_class(get_commands()[name], name).run_from_argv(["tieout", *arguments])


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _product_commands() -> list[str]:
    return sorted(name for name, app in get_commands().items() if app == "tieout")


def _overview() -> str:
    summaries = {name: load_command_class(get_commands()[name], name).help for name in _product_commands()}
    return "\n".join(
        [
            "usage: tieout COMMAND [options]",
            "",
            "Checks a trading firm's fills against each venue's record.",
            "",
            *(f"  {name:<12}{summary.splitlines()[0]}" for name, summary in summaries.items()),
            "",
            "`tieout COMMAND --help` describes one command. Data is kept in TIEOUT_HOME.",
        ]
    )


def _fail(message: str, status: int = EXIT_REFUSED) -> NoReturn:
    print("tieout:", " ".join(line.strip() for line in message.splitlines()), file=sys.stderr)
    sys.exit(status)
