from recon.models.caches import Alias, Book, LiveTail, Placement, Segment, Tally, Work
from recon.models.feeds import Feed, Outage
from recon.models.notes import AccountNote, InstrumentNote
from recon.models.positions import Adjustment, Holding, HoldingDay, Position, TradedDay
from recon.models.statements import Restatement, StatementDay
from recon.models.stored import (
    BatchStatus,
    ChildFill,
    ClockSample,
    OrderEvent,
    QuarantinedRow,
    ReportedDay,
    Revocation,
    Ruling,
)

__all__ = [
    "AccountNote",
    "Adjustment",
    "Alias",
    "BatchStatus",
    "Book",
    "ChildFill",
    "ClockSample",
    "Feed",
    "Holding",
    "HoldingDay",
    "InstrumentNote",
    "LiveTail",
    "OrderEvent",
    "Outage",
    "Placement",
    "Position",
    "QuarantinedRow",
    "ReportedDay",
    "Restatement",
    "Revocation",
    "Ruling",
    "Segment",
    "StatementDay",
    "Tally",
    "TradedDay",
    "Work",
]
