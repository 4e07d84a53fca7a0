from recon.models.caches import Alias, Book, Placement, Tally, Work
from recon.models.feeds import Feed, Outage
from recon.models.stored import ChildFill, ClockSample, Mark, OrderEvent, QuarantinedRow, Report, Revocation, Ruling

__all__ = [
    "Alias",
    "Book",
    "ChildFill",
    "ClockSample",
    "Feed",
    "Mark",
    "OrderEvent",
    "Outage",
    "Placement",
    "QuarantinedRow",
    "Report",
    "Revocation",
    "Ruling",
    "Tally",
    "Work",
]
