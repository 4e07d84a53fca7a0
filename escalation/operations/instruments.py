"""Changes to the table of instruments. It is a part of the settings, so it has their versions and their approval."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from django.db import transaction

from access.domain.proposals import Proposal
from access.domain.roles import Actor
from escalation.domain.change_events import ChangeProposed
from escalation.operations import changes
from journal import locks
from journal.errors import Refused
from readers.options import ReadOptions
from recon.domain.instruments import file
from recon.domain.instruments.table import Instrument
from recon.domain.settings import Settings
from recon.operations import folding, settings
from recon.queries import settings as stored


def load(files: Sequence[tuple[BinaryIO, str]], actor: str) -> None:
    """Lays these files' rows over the table with no second person."""
    with loading(files, actor):
        pass


@contextmanager
def loading(files: Sequence[tuple[BinaryIO, str]], actor: str) -> Iterator[Callable[[], None]]:
    """The same, if the block succeeds too.

    They are checked first and saved last, so that matching goes on meanwhile. A block that writes to the log must
    first call what this yields, to keep the order of locks.
    """
    with transaction.atomic():
        locks.hold("settings")
        loaded = stored.in_force()
        for stream, name in files:
            loaded = _with_rows(loaded, file.read(stream, name, ReadOptions(), loaded.instruments))
        yield folding.lock_all
        settings.change(loaded, actor, reason=f"Instruments from {', '.join(name for _, name in files)}.")


def propose_file(actor: Actor, stream: BinaryIO, name: str, reason: str) -> Proposal[ChangeProposed]:
    version, current = stored.versioned()
    rows = file.read(stream, name, ReadOptions(), current.instruments)
    return changes.propose(actor, _with_rows(current, rows), reason, version)


def propose_row(actor: Actor, symbol: str, row: Instrument | None, reason: str) -> Proposal[ChangeProposed]:
    """None removes the row."""
    version, current = stored.versioned()
    return changes.propose(actor, _with_rows(current, {symbol: row}), reason, version)


def _with_rows(current: Settings, rows: Mapping[str, Instrument | None]) -> Settings:
    kept = {symbol: row for symbol, row in {**current.instruments, **rows}.items() if row is not None}
    try:
        return Settings(venues=current.venues, sources=current.sources, instruments=kept)
    except ValueError as error:
        raise Refused(f"The table cannot take this: {error}.") from None
