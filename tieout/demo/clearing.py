"""A second desk, whose trades a clearer reports two days back in averages, with a fault of every kind."""

from datetime import date
from io import BytesIO
from pathlib import Path

from access.domain.roles import COMMAND_LINE
from agents.operations import tier
from escalation.operations import settling
from readers.contract import Kind
from recon.domain.calendars import calendar_of
from recon.operations import ingest
from tieout.simulation.statements import ClearedDay

CLEARER = "NORTH"
_VENUE = "ARCX"


def load(folder: Path, seed: int, today: date) -> None:
    calendar = calendar_of(_VENUE)
    day = calendar.previous_business_day(calendar.previous_business_day(today))
    desk = ClearedDay(
        seed=seed, fills=400, style="order", date=day, fault_rate=0.015, venues=[_VENUE], accounts=["ARB-1", "ARB-2"]
    )
    desk.make().write(folder)
    kinds: tuple[Kind, ...] = ("firm", "exchange", "clearing")
    inputs = [
        ingest.open_input(
            BytesIO((folder / f"{kind}.csv").read_bytes()),
            f"arbitrage-{kind}.csv",
            kind,
            venue=CLEARER if kind == "clearing" else None,
        )
        for kind in kinds
    ]
    settling.settle(ingest.store(inputs, COMMAND_LINE.name, complete=True, infer_orders=True).at_hand)
    tier.run()
