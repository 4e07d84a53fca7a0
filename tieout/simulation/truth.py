"""What was planted in a day, and what a right reconciliation says about it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from tieout.simulation.ticket import Fill, Ticket

Answer = Literal["suggest-match", "suggest-break", "escalate"]
Category = Literal["break", "recoverable", "decoy"]


class Expected(msgspec.Struct, frozen=True):
    """An exception that must be open once the day is in."""

    class_: str = msgspec.field(name="class")
    venue: str
    # The order's first id; None for an unknown key.
    client_order_id: str | None
    # It must give these causes, and may give more.
    causes: tuple[str, ...]
    # Exactly the fills that it names. An over-fill lists none.
    firm_exec_ids: tuple[str, ...] = ()
    exchange_exec_ids: tuple[str, ...] = ()


class Case(msgspec.Struct):
    """One planted fault, with every exception that follows from it."""

    exceptions: list[Expected]
    # What an agent that knew everything would say. Only for `suggest-match` is a match right.
    answer: Answer = "suggest-break"
    # The order to which the fills truly belong; None for a stranger's.
    client_order_id: str | None = None
    kind: str = ""
    category: Category = "break"


def missing_pair(ticket: Ticket, fills: list[Fill], *causes: str) -> Expected:
    return Expected("missing-pair", ticket.venue.name, ticket.client_order_id, causes, *_exec_ids(fills))


def unknown_key(ticket: Ticket, fills: list[Fill], cause: str) -> Expected:
    return Expected("unknown-key", ticket.venue.name, None, (cause,), *_exec_ids(fills))


def over_fill(ticket: Ticket, *causes: str) -> Expected:
    return Expected("over-fill", ticket.venue.name, ticket.client_order_id, causes)


def write_truth(path: Path, cases: Iterable[Case]) -> None:
    path.write_bytes(msgspec.json.Encoder().encode_lines(cases))


def read_truth(path: Path) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines(path.read_bytes())


def _exec_ids(fills: list[Fill]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return (
        tuple(sorted({fill.exec_id for fill in fills if fill.source_side == "firm"})),
        tuple(sorted({fill.exec_id for fill in fills if fill.source_side == "exchange"})),
    )
