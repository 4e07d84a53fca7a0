"""The table of instruments, and the contracts whose size nobody has given."""

from dataclasses import dataclass

from django.db.models import Count, Max

from escalation.queries import cases
from journal import queries
from journal.domain.time import DAY_US, from_us
from recon.domain.fills import Valuation
from recon.domain.instruments import spelling, table
from recon.domain.instruments.directory import Description
from recon.domain.instruments.table import Instrument
from recon.models import Book
from recon.queries import settings as stored_settings
from recon.queries.stored import View

DAYS = 30


@dataclass(frozen=True)
class Unsized:
    symbol: str
    root: str | None  # One row for it would size the other months too.
    open_exceptions: int


def of_unknown_size() -> list[Unsized]:
    """Those in open exceptions first, and then any other that was ordered in the last days of trading."""
    waiting = cases.still_open().filter(valuation=Valuation.UNKNOWN).values_list("symbol").annotate(Count("id"))
    counts: dict[str, int] = dict(waiting)
    latest_us = Book.objects.aggregate(latest=Max("last_us"))["latest"] or 0
    recent = Book.objects.filter(last_us__gt=latest_us - DAYS * DAY_US).values_list("symbol", flat=True).distinct()
    directory, year = View.at().reference.directory, from_us(latest_us).year
    for symbol in recent:
        if symbol and directory.identify(Description(symbol, year)).valuation == Valuation.UNKNOWN:
            counts.setdefault(symbol, 0)
    found = (Unsized(symbol, spelling.of_symbol(symbol, year).root, count) for symbol, count in counts.items())
    return sorted(found, key=lambda each: (-each.open_exceptions, each.symbol))


def row_named(name: str) -> tuple[str, Instrument | None]:
    """The symbol under which the table lists this instrument, in any of its names, and its row."""
    listed = stored_settings.in_force().instruments
    symbol = table.listed_as(listed, name, queries.now().year)
    return symbol, listed.get(symbol)
