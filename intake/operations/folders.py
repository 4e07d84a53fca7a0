from contextlib import ExitStack
from pathlib import Path

from access.domain.roles import COMMAND_LINE
from escalation.operations import settling
from readers.contract import Kind
from recon.operations import ingest

_KINDS: tuple[Kind, ...] = ("orders", "firm", "exchange", "clock")


def load_day(folder: Path) -> None:
    """Stores and folds the four files that the simulator writes. No agent runs."""
    with ExitStack() as files:
        paths = {kind: folder / f"{kind}.csv" for kind in _KINDS}
        inputs = [
            ingest.open_input(files.enter_context(path.open("rb")), path.name, kind) for kind, path in paths.items()
        ]
        load = ingest.store(inputs, COMMAND_LINE.name, complete=True)
    settling.settle(load.at_hand)
