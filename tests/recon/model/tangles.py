"""Small, knotty books: few ids, sizes and prices, so that everything collides. Each has a venue to itself."""

from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

from tieout.simulation.rows import timestamp

START_US = 1_772_445_600_000_000
MS, SECOND, DAY = 1_000, 1_000_000, 86_400_000_000
PRICES = [Decimal("10.00"), Decimal("10.00"), Decimal("10.01"), Decimal("10.03")]


@dataclass
class Tangle:
    """Rows in the columns of the input files, with `at` and `resolution` in place of `time`."""

    venue: str
    orders: list = field(default_factory=list)
    fills: list = field(default_factory=list)
    clock: list = field(default_factory=list)

    def rows(self):
        for kind, rows in (("orders", self.orders), ("clock", self.clock), (None, self.fills)):
            for row in rows:
                columns = {name: value for name, value in row.items() if name not in ("at", "resolution", "book")}
                time = timestamp(row["at"], row.get("resolution", 1))
                yield kind or row["book"], {"venue": self.venue, "time": time, **columns}

    def __str__(self):
        return "\n".join(
            f"{kind} {' '.join(f'{k}={v}' for k, v in row.items() if v != '')}" for kind, row in self.rows()
        )


def tangle(seed, sources=("",), days=2):
    """`sources` names the exchange's sources; each reports the same executions in its own way."""
    return _Weaver(seed, sources, days).weave()


class _Weaver:
    def __init__(self, seed, sources, days):
        self.random = Random(seed)
        self.tangle = Tangle(f"V{seed}")
        self.sources, self.days = sources, days
        self.mishap = self.random.choice([0, 0.05, 0.2])
        self.exchange_resolution = self.random.choice([1, 1, MS, MS, SECOND])
        self.serial = 0

    def chance(self, share):
        return self.random.random() < share

    def weave(self):
        if self.chance(0.7):
            for at in (-60 * SECOND, self.random.randint(5, 20) * SECOND):
                dispersion = self.random.choice(["0.002", "0.01", "0.05"])
                self.tangle.clock.append({"at": START_US + at, "dispersion": dispersion})
        places = [(day, symbol, name) for day in range(self.days) for symbol in ("AAA", "BBB") for name in "PQ"]
        for day, symbol, name in sorted(self.random.sample(places, self.random.randint(1, 3))):
            # Exec ids start again for each day and symbol, as order ids do.
            self.serial = "PQ".index(name) * 100
            self.order(START_US + day * DAY + self.random.randint(0, SECOND), symbol, name)
        return self.tangle

    def order(self, at, symbol, name):
        random = self.random
        terms = {"symbol": symbol, "side": random.choice(["buy", "sell"])}
        executions, now = [], at + 5 * SECOND
        for _ in range(random.randint(1, 6)):
            now += random.choice([0, 300, 4 * MS, 25 * MS, 120 * MS, 3 * SECOND, 3 * SECOND]) + random.randint(1, 99)
            executions.append((now, Decimal(random.randint(1, 3)), random.choice(PRICES)))
        total = sum(qty for _, qty, _ in executions)
        link = random.choice(["client", "client", "both", "acknowledged", "late", "taught"])
        # Only an id that the order file gives can be reused: a taught one would contradict the fill that teaches it.
        venue_id = f"O{name}" if link in ("acknowledged", "late") else f"O{name}{symbol}{at}"
        size = max(total + random.choice([0, 0, 0, 5, 5, -1]), 1)
        first = {"client_order_id": name, "qty": size, "at": at, **terms}
        rows = [first | {"venue_order_id": venue_id if link == "acknowledged" else ""}]
        if link == "late":
            rows.append(first | {"venue_order_id": venue_id, "at": at + random.randint(1, 9 * SECOND)})
        if self.chance(0.3):
            change = {"client_order_id": f"{name}2", "orig_client_order_id": name}
            change |= {"status": "cancelled"} if self.chance(0.4) else {"qty": max(size + random.randint(-3, 3), 1)}
            rows.append(first | change | {"at": random.choice(executions)[0] + random.choice([-2, 2, 40]) * SECOND})
        if not self.chance(self.mishap / 2):
            self.tangle.orders += rows
        firm_ids = {"client_order_id": name, "venue_order_id": venue_id if link == "taught" else ""}
        exchange_ids = {"client_order_id": name if link in ("client", "both") else ""}
        exchange_ids["venue_order_id"] = "" if link == "client" else venue_id
        self.report(executions, {"book": "firm", "source": "", "resolution": 1, **terms, **firm_ids})
        for source in self.sources:
            book = {"book": "exchange", "source": source, "resolution": self.exchange_resolution}
            self.report(executions, {**book, **terms, **exchange_ids})

    def report(self, executions, common):
        merging, run = self.random.choice([0, 0, 0.3, 0.7]), []
        anonymous = self.chance(0.05)
        for execution in executions:
            run.append(execution)
            if execution is executions[-1] or not self.chance(merging):
                qty = sum(qty for _, qty, _ in run)
                average = (sum(qty * price for _, qty, price in run) / qty).quantize(Decimal("0.000001"))
                fill = {**common, "exec_id": "" if anonymous else self.exec_id(common), "qty": qty}
                fill |= {"price": run[0][2] if len(run) == 1 else average}
                fill |= {"at": run[-1][0] + self.random.randint(-2 * MS, 2 * MS)}
                for row in self.mishandle(fill) if self.chance(self.mishap) else [fill]:
                    self.tangle.fills.append(row | {"at": row["at"] - row["at"] % row["resolution"]})
                run = []

    def exec_id(self, fill):
        self.serial += 1
        return f"{fill['book'][0].upper()}{self.serial}"

    def mishandle(self, fill):
        random = self.random
        outcomes = [
            [],
            [fill, fill],
            [fill | {"price": fill["price"] + Decimal("0.01")}],
            [fill | {"qty": fill["qty"] + 1}],
            [fill | {"at": fill["at"] + random.choice([-1, 1]) * random.choice([8 * MS, 40 * MS, 2 * SECOND])}],
            [fill | {"side": "sell" if fill["side"] == "buy" else "buy"}],
            [fill | {"client_order_id": "", "venue_order_id": ""}],
            [fill | {"client_order_id": "STRANGER", "venue_order_id": ""}],
        ]
        if not fill["exec_id"] or self.chance(0.6):
            return random.choice(outcomes)
        if self.chance(0.15):
            return [fill, fill | {"price": fill["price"] + 1}]
        chain = [fill | {"qty": fill["qty"] + random.randint(0, 1), "price": fill["price"] + random.randint(0, 1)}]
        for action in random.choice([["bust"], ["correct"], ["correct", "correct"], ["correct", "bust"]]):
            event = {"action": action, "ref_exec_id": chain[-1]["exec_id"], "exec_id": self.exec_id(fill)}
            chain.append(fill | event | {"at": chain[-1]["at"] + random.choice([2, 600]) * SECOND})
        return chain[1:] if len(chain) == 2 and self.chance(0.3) else chain
