"""What `reconcile` prints about instruments and accounts: what it worked out, and what it has to ask."""

from escalation.queries import cases
from journal.domain.events import Catalogue, LogEvent
from journal.models import Entry
from recon.domain import log_events
from recon.domain.fills import Valuation
from tieout.management.summary import printable

_SHOWN = 10


def learnt_since(seq: int) -> list[str]:
    kinds = (log_events.AccountsPaired.KIND, log_events.AccountsTied.KIND)
    entries = Entry.objects.filter(kind__in=kinds, seq__gt=seq).order_by("seq")
    sentences = dict.fromkeys(entry.read(Catalogue(LogEvent, log_events)).sentence() for entry in entries)
    return [line for text in sentences for line in (printable(text), "")]


def of_unknown_sizes() -> list[str]:
    unsized = cases.still_open().filter(valuation=Valuation.UNKNOWN).order_by("symbol")
    symbols = list(unsized.values_list("symbol", flat=True).distinct())
    if not symbols:
        return []
    named = ", ".join(symbols[:_SHOWN]) + (f" and {len(symbols) - _SHOWN:,} more" if len(symbols) > _SHOWN else "")
    return [
        "",
        printable(f"The contract size of {named} is unknown, so the values above leave it out."),
        "Those exceptions count as above every threshold. Give a symbol and multiplier with --instruments FILE.",
    ]
