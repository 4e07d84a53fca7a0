"""A desk's day beside its clearer's statement, which shares no id with it, and the truth about their differences."""

import csv
import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from random import Random
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from tieout.simulation.rows import timestamp

Style = Literal["fill", "order", "price", "order-and-price", "day"]
Fault = Literal["lost", "doubled", "mispriced", "misbooked", "late"]
STYLES: tuple[Style, ...] = get_args(Style)
FAULTS: tuple[Fault, ...] = get_args(Fault)

VENUES = ("XNYS", "XNAS", "ARCX", "BATS")
ACCOUNTS = ("P1", "P2", "P3")
_FILLS_PER_INSTRUMENT = 400
_MOST_INSTRUMENTS = 50_000
_SESSION_US = 6 * 3600 * 10**6
_AVERAGE_DECIMALS = 6
_FAULTS_PER_SCOPE = 3  # On a statement by fill. Within one average, two faults cannot be told apart.


class Trade(NamedTuple):
    exec_id: str
    order_id: str
    venue: str
    account: str
    symbol: str
    side: str
    qty: int
    cents: int
    at_us: int
    day: dt.date


_LINE_OF: dict[Style, Callable[[Trade], Hashable]] = {
    "fill": lambda trade: trade.exec_id,
    "order": lambda trade: trade.order_id,
    "price": lambda trade: trade.cents,
    "order-and-price": lambda trade: (trade.order_id, trade.cents),
    "day": lambda trade: None,
}


class Planted(msgspec.Struct, frozen=True):
    """A fault, and by how much the firm's position and cash would change if the statement were right."""

    fault: Fault
    account: str
    symbol: str
    side: str
    exec_id: str
    position: int
    cash: Decimal


@dataclass(frozen=True, kw_only=True)
class ClearedDay:
    """Equal arguments give equal days."""

    seed: int = 1
    fills: int = 1_000  # The firm's.
    style: Style = "fill"
    date: dt.date = dt.date(2026, 3, 2)
    fault_rate: float = 0.005  # A share of the fills, as far as there are instruments to hold them.
    faults: Sequence[Fault] = FAULTS
    instruments: int | None = None
    venues: Sequence[str] = VENUES
    accounts: Sequence[str] = ACCOUNTS

    def make(self) -> "Records":
        random = Random(self.seed)
        booked = sorted(self._trades(random), key=lambda trade: trade.at_us)
        records = Records(self.style, booked)
        chosen = self._victims(booked, random)
        for trade in booked:
            records.cleared += self._faulty(trade, chosen[trade], records, random) if trade in chosen else [trade]
        return records

    def _trades(self, random: Random) -> Iterator[Trade]:
        count = min(self.instruments or max(20, self.fills // _FILLS_PER_INSTRUMENT), _MOST_INSTRUMENTS)
        prices: dict[str, int] = {}
        while len(prices) < count:
            prices["".join(random.choices(ascii_uppercase, k=4))] = random.randrange(1_000, 40_000)
        symbols, made = list(prices), 0
        opens_us = int(dt.datetime.combine(self.date, dt.time(14, 30), dt.UTC).timestamp()) * 10**6
        while made < self.fills:
            symbol, at_us = random.choice(symbols), opens_us + random.randrange(_SESSION_US)
            order = (f"O{self.date:%m%d}-{made}", random.choice(self.venues), random.choice(self.accounts), symbol)
            side, cents = random.choice(("buy", "sell")), prices[symbol] + random.randrange(-200, 200)
            for _ in range(min(random.choice((1, 1, 2, 3, 5, 12)), self.fills - made)):
                made += 1
                qty = random.choice((100, 100, 200, 300, 500)) if random.random() < 0.6 else random.randrange(1, 900)
                cents += random.choice((0, 0, 1, -1))
                at_us += random.randrange(400_000, 20_000_000)
                yield Trade(f"F{self.date:%m%d}-{made}", *order, side, qty, cents, at_us, self.date)

    def _victims(self, booked: list[Trade], random: Random) -> dict[Trade, Fault]:
        chosen: dict[Trade, Fault] = {}
        quantities: dict[Hashable, set[int]] = defaultdict(set)
        most = _FAULTS_PER_SCOPE if self.style == "fill" else 1
        for trade in random.sample(booked, round(len(booked) * self.fault_rate)):
            taken = quantities[trade.symbol, trade.side]
            if len(taken) < most and trade.qty not in taken:
                taken.add(trade.qty)
                chosen[trade] = self.faults[len(chosen) % len(self.faults)]
        return chosen

    def _faulty(self, trade: Trade, fault: Fault, records: "Records", random: Random) -> list[Trade]:
        others = [account for account in self.accounts if account != trade.account]
        next_day = self.date + dt.timedelta(days={4: 3, 5: 2}.get(self.date.weekday(), 1))
        shown = {
            "lost": [],
            "doubled": [trade, trade._replace(exec_id=f"{trade.exec_id} again")],
            "mispriced": [trade._replace(cents=trade.cents + random.choice((-1, 1)) * random.randrange(500, 900) // 2)],
            "misbooked": [trade._replace(account=random.choice(others or ["ERROR"]))],
            "late": [trade._replace(day=next_day)],
        }[fault]
        sign = 1 if trade.side == "buy" else -1
        position = sign * (sum(each.qty for each in shown) - trade.qty)
        cents = -sign * (sum(each.qty * each.cents for each in shown) - trade.qty * trade.cents)
        where = (trade.account, trade.symbol, trade.side, trade.exec_id)
        records.truth.append(Planted(fault, *where, position, Decimal(cents).scaleb(-2)))
        return shown


@dataclass
class Records:
    style: Style
    booked: list[Trade]
    cleared: list[Trade] = field(default_factory=list)
    truth: list[Planted] = field(default_factory=list)

    def firm_rows(self) -> Iterator[dict[str, Any]]:
        for trade in self.booked:
            yield {
                "time": timestamp(trade.at_us, 1_000, -5),
                "venue": trade.venue,
                "client_order_id": trade.order_id,
                **_figures(trade, trade.exec_id, trade.qty, Decimal(trade.cents).scaleb(-2)),
            }

    def statement_rows(self) -> Iterator[dict[str, Any]]:
        lines: dict[Hashable, list[Trade]] = defaultdict(list)
        for trade in self.cleared:
            lines[trade.day, trade.account, trade.symbol, trade.side, _LINE_OF[self.style](trade)].append(trade)
        by_account = sorted(lines.values(), key=lambda trades: (trades[0].day, trades[0].account, trades[0].symbol))
        for number, trades in enumerate(by_account, start=1):
            qty, first = sum(trade.qty for trade in trades), trades[0]
            price = Decimal(first.cents).scaleb(-2)
            if any(trade.cents != first.cents for trade in trades):
                price = round(Decimal(sum(trade.qty * trade.cents for trade in trades)) / qty / 100, _AVERAGE_DECIMALS)
            reference = f"R{self.booked[0].day:%m%d}-{number}"
            yield {"trade_date": first.day.isoformat(), **_figures(first, reference, qty, price)}

    def write(self, folder: Path) -> dict[str, int]:
        """Returns the number of rows in each file. The venues' record, `exchange.csv`, agrees with the firm's."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "truth.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(self.truth))
        at_venues = (row | {"exec_id": f"E{row['exec_id'][1:]}"} for row in self.firm_rows())
        files = {"firm": self.firm_rows(), "exchange": at_venues, "clearing": self.statement_rows()}
        return {kind: _write(folder / f"{kind}.csv", rows) for kind, rows in files.items()}

    def faults_in(self, exceptions: Iterable[Mapping[str, Any]]) -> list[str]:
        """What is wrong with these lines of `tieout export exceptions`: a miss, a false alarm, or a wrong delta."""
        expected: dict[Hashable, list[Planted]] = defaultdict(list)
        for planted in self.truth:
            expected[planted.account, planted.symbol, planted.side, _CAUSE.get(planted.fault)].append(planted)
        found: dict[Hashable, list[Mapping[str, Any]]] = defaultdict(list)
        for each in (each for each in exceptions if each["status"] == "open"):
            moved = next((cause for cause in each["causes"] if cause in _CAUSE.values()), None)
            found[each["account"], each["symbol"], each["side"], moved].append(each)
        alike = {trade.exec_id: trade[3:8] for trade in self.booked}
        return [
            *(f"missed: {expected[where]}" for where in expected.keys() - found.keys()),
            *(f"false: {found[where]}" for where in found.keys() - expected.keys()),
            *(
                f"{wrong}: {expected[where]} gave {found[where]}"
                for where in expected.keys() & found.keys()
                if (wrong := self._misdescribed(expected[where], found[where], alike))
            ),
        ]

    @cached_property
    def _traded(self) -> Counter[Hashable]:
        totals: Counter[Hashable] = Counter()
        for trade in self.booked:
            totals[trade.account, trade.symbol, trade.side] += trade.qty
        return totals

    def _misdescribed(
        self, planted: list[Planted], found: list[Mapping[str, Any]], alike: Mapping[str, Hashable]
    ) -> str | None:
        deltas = [each["risk_delta"] for each in found]
        position, cash = (sum((Decimal(each[name]) for each in deltas), Decimal(0)) for name in ("position", "cash"))
        # A price within an average is known only as closely as the average is written.
        named = {exec_id for each in found for exec_id in each["firm_exec_ids"]}
        is_averaged = self.style != "fill" and len({alike[exec_id] for exec_id in named}) > 1
        where = planted[0].account, planted[0].symbol, planted[0].side
        rounding = Decimal(self._traded[where]).scaleb(-_AVERAGE_DECIMALS) * is_averaged
        if position != sum(each.position for each in planted) or abs(cash - sum(e.cash for e in planted)) > rounding:
            return "wrong delta"
        if not named >= {each.exec_id for each in planted if each.fault in ("lost", "misbooked", "late")}:
            return "fill not named"
        at_fault = {alike[each.exec_id] for each in planted}
        if self.style == "fill" and any(alike[exec_id] not in at_fault for exec_id in named):
            return "other fills named"
        return None


_CAUSE: dict[Fault, str] = {"misbooked": "account", "late": "trade-date"}


def _figures(trade: Trade, exec_id: str, qty: int, price: Decimal) -> dict[str, Any]:
    where = {"account": trade.account, "exec_id": exec_id, "symbol": trade.symbol, "side": trade.side}
    return {**where, "qty": qty, "price": f"{price:f}", "currency": "USD"}


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for count, row in enumerate(rows, start=1):
            writer.writerows([row.values()] if count > 1 else [row.keys(), row.values()])
    return count
