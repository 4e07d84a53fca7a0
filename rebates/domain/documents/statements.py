"""What a partner's statement, and a period's payout list, say."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from journal.domain.time import from_us
from journal.domain.words import exact
from rebates.domain.documents.sections import Column, Document, Holds, Row, Section
from rebates.domain.exact import ZERO, exactly
from rebates.domain.periods import NEVER_US, period_named
from rebates.domain.programmes import Programme
from rebates.domain.terms import StatementKey, Version

MOST_ROWS_PRINTED = 2000
COUNT, LOTS, MONEY = Holds.COUNT, Holds.LOTS, Holds.MONEY


class Stretch(NamedTuple):
    """One sub-partner's deals of one day at one rate."""

    sub_partner: str
    day: date
    version: Version
    tier: int
    deals: int
    lots: Decimal
    amount: Decimal


class Correction(NamedTuple):
    """What changed one deal's amount after it was first accrued, or after its period was closed."""

    period: str
    deal_id: str
    cause: str
    amount: Decimal


@dataclass(frozen=True)
class Balance:
    earned: Decimal
    corrections: Sequence[tuple[str, Decimal]]  # To earlier, closed periods.
    brought_forward: Decimal
    carried_forward: Decimal  # Zero or less, as is what was brought.
    payable: Decimal

    @exactly
    def corrected(self) -> Decimal:
        return sum((amount for _, amount in self.corrections), ZERO)

    @exactly
    def rounding(self) -> Decimal:
        return self.payable + self.carried_forward - self.earned - self.corrected() - self.brought_forward

    @exactly
    def beyond_deals(self) -> list[tuple[str, Decimal]]:
        """With what the deals earned, these add up to what is payable."""
        lines = [(f"Correction to {period_in_words(period)}", amount) for period, amount in self.corrections]
        lines += [("Shortfall brought forward", self.brought_forward), ("Rounding", self.rounding())]
        lines += [("Shortfall carried forward to a later statement", -self.carried_forward)]
        return [(label, amount) for label, amount in lines if amount]


@dataclass(frozen=True)
class Figures:
    """A closed statement as it was closed, and an open one as it stands."""

    key: StatementKey
    programme: Programme
    closed_at: datetime | None
    balance: Balance
    stretches: Sequence[Stretch]
    earlier_corrections: Callable[[], Sequence[Correction]]
    own_corrections: Callable[[], Sequence[Correction]]
    # By sub-partner, in true order: sub-partner, id, local time, symbol, lots, volume before, rate, amount.
    deals: Callable[[], Iterable[Row]]


def period_in_words(period: str) -> str:
    if found := re.fullmatch(r"([0-9]{4})-([0-9]{2})", period):
        return f"{date(int(found[1]), int(found[2]), 1):%B %Y}"
    return "all time" if period == "lifetime" else " ".join(reversed(period.split("-")))


def file_name(*parts: str) -> str:
    return "-".join(re.sub(r"[^\w.-]+", "_", part).strip("._")[:60] or "_" for part in parts if part)


def overview(figures: Figures) -> list[Section]:
    """The summary, the tiers and the sub-partners."""
    places, balance, currency = figures.programme.places, figures.balance, figures.programme.currency
    sums = [Column("Deals", COUNT), Column("Lots", LOTS), Column(f"Amount, {currency}", MONEY)]
    lines = [("Earned on this period's deals", balance.earned), *balance.beyond_deals()]
    total = _sums(figures.stretches)
    tiers = _tiers(figures)
    partners = [(name, *sums) for name, sums in _by(figures.stretches, lambda each: each.sub_partner)]
    return [
        Section("Summary", [Column("Item"), sums[-1]], lambda: lines, places, ("Payable", balance.payable)),
        Section(
            "Tiers",
            [Column("Tier"), Column("Rate a lot", MONEY), *sums],
            lambda: tiers,
            places,
            ("Total", None, *total),
            "A whole deal earns the rate of the tier that had been reached before it.",
        ),
        Section("By sub-partner", [Column("Introduced by"), *sums], lambda: partners, places, ("Total", *total)),
    ]


def statement(figures: Figures) -> Document:
    key, programme = figures.key, figures.programme
    state = f"Closed on {figures.closed_at:%Y-%m-%d}" if figures.closed_at else "Provisional: the period is not closed"
    lists = [
        _corrections(
            "Earlier periods corrected", figures.earlier_corrections(), programme, "These are in the summary."
        ),
        _corrections(
            "Corrections in this period", figures.own_corrections(), programme, "The deals' amounts include these."
        ),
    ]
    return Document(
        "Rebate statement",
        f"{key.partner}, {period_in_words(key.period)}",
        file_name("statement", *key),
        [
            ("Programme", key.programme),
            ("Period", _span(programme, key.period)),
            ("State", state),
            ("Payable", f"{exact(figures.balance.payable, programme.places)} {programme.currency}"),
        ],
        overview(figures),
        [*filter(None, lists), *([deals_section(figures)] if figures.stretches else [])],
    )


class Payment(NamedTuple):
    key: StatementKey
    programme: Programme
    is_closed: bool
    balance: Balance


@exactly
def payout_list(payments: Sequence[Payment], name: str) -> Document:
    """A section for each currency, so that no total mixes two."""
    headings = ("Earned", "Corrections", "Brought forward", "Rounding", "Carried forward", "Payable")
    columns = [
        *map(Column, ("Partner", "Programme", "Period", "State", "Currency")),
        *(Column(h, MONEY) for h in headings),
    ]
    rows, places = defaultdict(list), {}
    for key, programme, is_closed, due in payments:
        figures = (due.earned, due.corrected(), due.brought_forward, due.rounding(), -due.carried_forward, due.payable)
        rows[programme.currency].append((*key, "Closed" if is_closed else "Provisional", programme.currency, *figures))
        places[programme.currency] = programme.places
    sections, facts = [], []
    for currency, own in sorted(rows.items()):
        totals = [sum(cells, ZERO) for cells in zip(*(row[-len(headings) :] for row in own), strict=True)]
        total = ("Total", None, None, None, currency, *totals)
        sections.append(Section(f"Payable in {currency}", columns, own.copy, places[currency], total))
        facts.append((f"Total in {currency}", exact(totals[-1], places[currency])))
    if not all(payment.is_closed for payment in payments):
        facts.append(("State", "Provisional: not every period here is closed"))
    periods = ", ".join(map(period_in_words, sorted({payment.key.period for payment in payments})))
    return Document("Rebate payouts", periods, name, facts, sections)


def _span(programme: Programme, name: str) -> str:
    period, zone = period_named(programme.period, programme.timezone, name), ZoneInfo(programme.timezone)
    if period.ends_us == NEVER_US:
        return f"All time ({zone})"
    first, last = (from_us(at_us).astimezone(zone) for at_us in (period.starts_us, period.ends_us - 1))
    return f"{first:%Y-%m-%d} to {last:%Y-%m-%d} ({zone})"


@exactly
def _sums(stretches: Sequence[Stretch]) -> tuple[int, Decimal, Decimal]:
    deals = sum(each.deals for each in stretches)
    return deals, sum((each.lots for each in stretches), ZERO), sum((each.amount for each in stretches), ZERO)


def _by(stretches: Sequence[Stretch], key: Callable[[Stretch], Any]) -> list[tuple[Any, tuple[int, Decimal, Decimal]]]:
    grouped = defaultdict(list)
    for stretch in stretches:
        grouped[key(stretch)].append(stretch)
    return [(name, _sums(grouped[name])) for name in sorted(grouped)]


def _tiers(figures: Figures) -> list[Row]:
    """Every tier, reached or not, of each set of rates under which there were deals."""
    versions = sorted({each.version for each in figures.stretches}, key=lambda version: version.effective_us)
    sums = dict(_by(figures.stretches, lambda each: (each.version.id, each.tier)))
    rows: list[Row] = []
    for version in versions:
        began = from_us(version.effective_us).astimezone(ZoneInfo(version.programme.timezone))
        since = f", at the rates from {began:%Y-%m-%d %H:%M}" * (version != versions[0])
        for number, tier in enumerate(version.programme.tiers):
            reached = sums.get((version.id, number), (0, ZERO, ZERO))
            rows.append((f"From {exact(tier.from_lots)} lots{since}", tier.per_lot, *reached))
    return rows


@exactly
def _corrections(title: str, rows: Sequence[Correction], programme: Programme, note: str) -> Section | None:
    if not rows:
        return None
    amount, total = Column(f"Amount, {programme.currency}", MONEY), sum((row.amount for row in rows), ZERO)
    in_brief = None
    if len(rows) > MOST_ROWS_PRINTED // 10:
        alike = defaultdict(list)
        for row in rows:
            alike[row.period, row.cause].append(row.amount)
        brief = [(*key, len(amounts), sum(amounts, ZERO)) for key, amounts in sorted(alike.items())]
        columns = [Column("Period"), Column("Cause"), Column("Deals", COUNT), amount]
        whole = ("Total", None, len(rows), total)
        in_brief = Section(title, columns, lambda: brief, programme.places, whole, f"{note} The workbook lists each.")
    columns = [Column("Period"), Column("Deal"), Column("Cause"), amount]
    return Section(title, columns, lambda: rows, programme.places, ("Total", None, None, total), note, in_brief)


def deals_section(figures: Figures) -> Section:
    programme, (count, lots, amount) = figures.programme, _sums(figures.stretches)
    money = Column(f"Amount, {programme.currency}", MONEY)
    in_brief = None
    if count > MOST_ROWS_PRINTED:
        days = [(*key, *sums) for key, sums in _by(figures.stretches, lambda each: (each.sub_partner, each.day))]
        columns = [Column("Introduced by"), Column("Day"), Column("Deals", COUNT), Column("Lots", LOTS), money]
        total = ("Total", None, count, lots, amount)
        in_brief = Section(
            "Deals by day", columns, lambda: days, programme.places, total, "The workbook lists each deal."
        )
    columns = [*map(Column, ("Introduced by", "Deal", "Time", "Symbol")), Column("Lots", LOTS)]
    columns += [Column("Volume before", LOTS), Column("Rate", MONEY), money]
    whole = ("Total", None, None, None, lots, None, None, amount)
    return Section(
        "Deals", columns, figures.deals, programme.places, whole, f"Times are in {programme.timezone}.", in_brief
    )
