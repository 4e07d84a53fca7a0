from recon.models.caches import Alias, Book, Placement, Tally, Work
from recon.models.feeds import Feed, Outage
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
    "Alias",
    "BatchStatus",
    "Book",
    "ChildFill",
    "ClockSample",
    "Feed",
    "OrderEvent",
    "Outage",
    "Placement",
    "QuarantinedRow",
    "ReportedDay",
    "Revocation",
    "Ruling",
    "Tally",
    "Work",
]
