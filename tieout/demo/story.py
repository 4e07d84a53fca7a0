"""A simulated day, put through the real pipeline and then worked on for a while by the desk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from io import BytesIO
from pathlib import Path

from msgspec.structs import replace

from access.domain.roles import COMMAND_LINE, Actor, Role
from access.operations.accounts import create_account
from agents.operations import tier
from escalation.operations import instruments
from escalation.operations.changes import propose
from intake.operations import folders
from recon.domain.allowances import FeeTolerance
from recon.domain.settings import SourceSettings
from recon.operations import ingest
from recon.queries import settings as stored_settings
from tieout.demo import agents, clearing, compliance, counterparties, desk, positions, rebates
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario

ACCOUNTS = {
    "operator": Role.OPERATOR,
    "supervisor": Role.SUPERVISOR,
    "second-supervisor": Role.SUPERVISOR,
    "compliance": Role.COMPLIANCE,
}
TRADING = timedelta(hours=8)
# Corrections trail their fills, and a venue in the wrong zone stamps them later still.
HEAD_START = timedelta(minutes=15)


@dataclass
class Demo:
    now: datetime
    folder: Path  # For the files that the day is loaded from.
    seed: int
    fills: int = 30_000
    break_rate: float = 0.012
    people: dict[str, Actor] = field(default_factory=dict)
    passwords: dict[str, str] = field(default_factory=dict)


def open_accounts(demo: Demo) -> None:
    for name, role in ACCOUNTS.items():
        account, demo.passwords[name] = create_account(COMMAND_LINE, name, role)
        demo.people[name] = account.actor


def trust_the_agent_a_little(demo: Demo) -> None:
    agents.set_small_limit(demo.people["supervisor"], demo.people["second-supervisor"])


def list_instruments(demo: Demo) -> None:
    table = "symbol,type,multiplier,tick_size,currency\nES,future,50,0.25,USD\nNQ,future,20,0.25,USD\n"
    instruments.load([(BytesIO(table.encode()), "instruments.csv")], COMMAND_LINE.name)


def trade(demo: Demo) -> None:
    opens = demo.now - TRADING - HEAD_START
    scenario = Scenario(
        seed=demo.seed,
        fills=demo.fills,
        date=opens.date(),
        opens=opens.time(),
        duration=TRADING,
        break_rate=demo.break_rate,
        recoverable_rate=0.006,
        decoy_rate=0.001,
    )
    Day(scenario).write(demo.folder)
    folders.load_day(demo.folder)
    tier.run()


def load_mistyped_tickets(demo: Demo) -> None:
    at = (demo.now - HEAD_START).strftime("%Y-%m-%dT%H:%M:%SZ")
    tickets = (
        "Venue,Exec ID,Ticker,B/S,Quantity,Price,Time\n"
        f"XNYS,VOICE-1,ACME,Buy,2OO,41.15,{at}\n"
        f"XNYS,1.23E+17,ACME,Sell,50,41.20,{at}\n"
    )
    item = ingest.open_input(BytesIO(tickets.encode()), "voice-tickets.csv", "firm")
    ingest.store([item], demo.people["operator"].name, complete=True)


def work_the_queues(demo: Demo) -> None:
    desk.work(demo.now, demo.people["operator"], demo.people["supervisor"])


def confirm_suggestions(demo: Demo) -> None:
    agents.confirm_a_habit(demo.now, demo.people["operator"])


def propose_a_setting(demo: Demo) -> None:
    current = stored_settings.in_force()
    looser = SourceSettings(venue="XCBO", fee_tolerance=FeeTolerance(cash=Decimal(1)))
    reason = "A dollar on a fee is not worth querying with this venue."
    propose(demo.people["operator"], replace(current, sources=(*current.sources, looser)), reason)


def accrue_rebates(demo: Demo) -> None:
    rebates.accrue(demo.folder / "rebates", demo.seed, demo.now, demo.people["supervisor"])


STEPS: list[Callable[[Demo], None]] = [
    open_accounts,
    trust_the_agent_a_little,
    list_instruments,
    trade,
    load_mistyped_tickets,
    work_the_queues,
    lambda demo: clearing.load(demo.folder / "cleared", demo.seed, demo.now.date()),
    confirm_suggestions,
    lambda demo: counterparties.ask_the_broker(demo.people["operator"]),
    lambda demo: positions.load(demo.now.date()),
    propose_a_setting,
    accrue_rebates,
    # Last, so that nothing changes the day after its sign-off.
    lambda demo: compliance.close_the_day(demo.people),
]
