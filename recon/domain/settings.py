"""Settings of venues and sources. The defaults are strict: anything looser has to be asked for."""

import string
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
import polars as pl

from journal.errors import Refused
from readers.options import ReadOptions
from recon.domain.allowances import FeeTolerance, PriceTolerance, Tariff
from recon.domain.calendars import Calendar, calendar_named, calendar_of
from recon.domain.documents import Document
from recon.domain.documents import parse as parse
from recon.domain.instruments import table
from recon.domain.instruments.table import Instrument

SourceSide = Literal["trading-system", "exchange"]
FIRM: SourceSide = "trading-system"
EXCHANGE: SourceSide = "exchange"

MAX_ID_RULES, MAX_REWRITTEN_BYTES = 100, 1000

Decimals = Annotated[int, msgspec.Meta(ge=0, le=18)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=7 * 86400)]
Multiple = Annotated[float, msgspec.Meta(ge=0, le=100)]


class IdRule(Document, frozen=True, kw_only=True):
    """Rewrites an id on a source's fills into the firm's spelling."""

    pattern: Annotated[str, msgspec.Meta(max_length=200)]
    replacement: Annotated[str, msgspec.Meta(max_length=200)] = ""
    field: Literal["client_order_id", "venue_order_id"] = "client_order_id"

    def __post_init__(self) -> None:
        try:
            pl.Series([""]).str.replace_all(self.pattern, self.replacement)
        except pl.exceptions.PolarsError:
            raise ValueError(f"{self.pattern!r} is not a regular expression") from None

    def applied(self, ids: pl.Expr) -> pl.Expr:
        """An id that could come out longer than any real one is left as it is."""
        matches = ids.str.count_matches(self.pattern)
        longest = ids.str.len_bytes() * (1 + self.replacement.count("$")) + matches * len(self.replacement.encode())
        return (
            pl.when(longest <= MAX_REWRITTEN_BYTES)
            .then(ids)
            .str.replace_all(self.pattern, self.replacement)
            .fill_null(ids)
        )


def check_id_rules(rules: Sequence[IdRule]) -> None:
    """For settings that are about to be saved. Those on the log must always be readable."""
    if len(rules) > MAX_ID_RULES:
        raise Refused(f"A source may have at most {MAX_ID_RULES} id rules.")
    for rule in rules:
        empty_matches = pl.Series([string.ascii_letters]).str.extract_all(rule.pattern).list.count_matches("").item()
        if rule.replacement and empty_matches > 2:
            raise Refused(
                f"The id rule {rule.pattern!r} matches between characters, so it would repeat its replacement all "
                "through an id. To add a prefix or a suffix, use ^ or $."
            )


class SourceSettings(Document, frozen=True, kw_only=True):
    """Applies to the sources of `side`; a name or venue narrows that. Narrower entries override wider ones."""

    side: SourceSide = EXCHANGE
    name: str | None = None
    venue: str | None = None
    reading: ReadOptions = ReadOptions()
    symbols: dict[str, str] = {}
    currencies: dict[str, str] = {}
    id_rules: tuple[IdRule, ...] = ()
    key_from_exec_id: bool = False
    # Multipliers, by the symbol as the source writes it; "*" stands for any other.
    contract_sizes: dict[str, Decimal] = {}
    price_scales: dict[str, Decimal] = {}
    minor_to_major: bool = False  # Converts minor units before `currencies` renames them, and not only after.
    qty_decimals: Decimals | None = None
    price_decimals: Decimals | None = None
    average_decimals: Decimals | None = None
    price_tolerance: PriceTolerance | None = None
    accounts: dict[str, str] = {}  # Its name for each, and the firm's.
    charges_are: Literal["positive", "negative"] | None = None  # By default, as its first fills showed.
    fee_tolerance: FeeTolerance | None = None
    tariff: Tariff | None = None  # What its fees should be, where the firm states none.
    settle_date_tolerance_days: Annotated[int, msgspec.Meta(ge=0, le=366)] = 0
    unchecked: tuple[Literal["account", "fee", "settle-date"], ...] = ()
    summary_time: Literal["execution", "order", "day"] = "execution"
    # These two describe the order file, so they are read from the firm's side.
    replace_qty: Literal["total", "remainder"] = "total"
    order_size: Literal["quantity", "cash"] = "quantity"
    delivery: Literal["live", "statement"] | None = None  # By default, the way in which it last delivered.
    live_allowance_s: Seconds = 2
    silent_after_s: Seconds = 30  # A live source that owes fills and says nothing for this long is in an outage.
    heard_between: tuple[time, time] | None = None  # In these hours, it is so even if it owes nothing.
    heard_at_weekends: bool = False
    statement_due: time = time(9)
    due_from: date | None = None  # From then on a named source of a named venue is due every day.
    due_until: date | None = None  # The last day for which its statement is owed.
    only_accounts: tuple[str, ...] = ()  # It answers for these alone, by the firm's names for them.

    def __post_init__(self) -> None:
        for factor in (*self.contract_sizes.values(), *self.price_scales.values()):
            if not factor.is_finite() or not Decimal("1e-12") <= factor <= Decimal("1e12"):
                raise ValueError(f"a contract size or price scale must be between 1e-12 and 1e12, not {factor}")

    @property
    def scope(self) -> tuple[SourceSide, str | None, str | None]:
        return self.side, self.name, self.venue

    def is_due_on(self, day: date) -> bool:
        return self.due_until is None or day <= self.due_until

    def covers(self, account: str | None) -> bool:
        return not self.only_accounts or account is None or account in self.only_accounts


class VenueSettings(Document, frozen=True, kw_only=True):
    also_called: tuple[str, ...] = ()  # Rows that come under one of these names are stored under the venue's own.
    timezone: str = "UTC"
    end_of_day: time = time(0)
    calendar: str | None = None  # By default, that of the market after which the venue is named.
    window_multiple: Multiple = 3
    grace_multiple: Multiple = 5
    assumed_dispersion_s: Seconds = 0.05
    dispersion_ceiling_s: Seconds = 5  # A bad clock must not widen the window without limit.
    clock_stale_after_s: Seconds = 3600

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{self.timezone!r} is not a time zone such as Europe/London") from None
        if self.calendar is not None and calendar_named(self.calendar) is None:
            raise ValueError(f"{self.calendar!r} is not a calendar; give a market such as XNYS, weekdays or every-day")

    @property
    def has_own_day(self) -> bool:
        return (self.timezone, self.end_of_day) != ("UTC", time(0))


class Settings(Document, frozen=True, kw_only=True):
    venues: dict[str, VenueSettings] = {}  # "*" stands for any venue that has no entry.
    sources: tuple[SourceSettings, ...] = ()
    instruments: dict[table.Name, Instrument] = {}  # By symbol.

    def __post_init__(self) -> None:
        table.check(self.instruments)
        if self.venue("*").also_called:
            raise ValueError("only a named venue can have other names")
        for name, venue in self.venues.items():
            for other in venue.also_called:
                if self.venue_named(other) != name or (other in self.venues and other != name):
                    raise ValueError(f"{other!r} cannot be the name of two venues")

    def venue_named(self, written: str) -> str:
        """The venue's own name, for any that it is called by."""
        wanted = written.casefold()
        called = (name for name, venue in self.venues.items() if wanted in map(str.casefold, venue.also_called))
        return next(called, written)

    def bearing_on(self, venue: str) -> object:
        """All that the fold of a venue reads. How files are read only matters to the next load."""
        plain = SourceSettings()
        entries = [msgspec.structs.replace(entry, reading=plain.reading) for entry in self.sources]
        return (
            self.venue(venue),
            self.instruments,
            [
                entry
                for entry in entries
                if entry.venue in (None, venue)
                and entry != SourceSettings(side=entry.side, name=entry.name, venue=entry.venue)
            ],
        )

    def venue(self, name: str) -> VenueSettings:
        return self.venues.get(name) or self.venues.get("*") or _DEFAULT_VENUE

    def calendar(self, venue: str) -> Calendar:
        return calendar_of(venue, self.venue(venue).calendar)

    def source(self, venue: str | None, side: str, name: str | None) -> SourceSettings:
        entries = [s for s in self.sources if s.side == side and s.name in (None, name) and s.venue in (None, venue)]
        if len(entries) < 2:
            return entries[0] if entries else _DEFAULT_SOURCE
        merged: dict[str, Any] = {}
        for entry in sorted(entries, key=lambda s: (s.name is not None, s.venue is not None)):
            for field, value in msgspec.to_builtins(entry).items():
                merged[field] = {**merged.get(field, {}), **value} if isinstance(value, dict) else value
        return msgspec.convert(merged, SourceSettings)

    @property
    def naming(self) -> list[object]:
        """All that bears on which order a fill belongs to, as against how it is compared."""
        rules = [(s.scope, (s.symbols, s.id_rules, s.key_from_exec_id)) for s in self.sources]
        return [self.instruments, *((scope, rule) for scope, rule in rules if any(rule))]

    def updated(self, changes: "Settings") -> "Settings":
        """These settings, with each venue, source and instrument of `changes` in place of the one with its scope."""
        sources = {source.scope: source for source in (*self.sources, *changes.sources)}
        return Settings(
            venues=self.venues | changes.venues,
            sources=tuple(sources.values()),
            instruments=self.instruments | changes.instruments,
        )


_DEFAULT_VENUE = VenueSettings()
_DEFAULT_SOURCE = SourceSettings()
