"""A seeded stream of clients' deals, in the order in which a platform might deliver them."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from journal.domain.time import DAY_US, SECOND_US, to_us

FILES = ("standard.toml", "network.toml", "partners.csv", "deals.csv")
PROGRAMME = """name = "{name}"
currency = "{currency}"
period = "month"
timezone = "{timezone}"
attribute_to = "{attribute_to}"
tiers = [
    {{ from_lots = "0", per_lot = "5" }},
    {{ from_lots = "100", per_lot = "7" }},
    {{ from_lots = "500", per_lot = "7.75" }},
    {{ from_lots = "2500", per_lot = "8.25" }},
    {{ from_lots = "100000", per_lot = "8.5" }},
]
"""
SIZES = {"0.01": 14, "0.05": 12, "0.1": 24, "0.25": 12, "0.5": 14, "1": 14, "2": 6, "5": 3, "10": 1}
SYMBOLS = ("EURUSD", "GBPUSD", "USDJPY", "XAUUSD", "US500", "BTCUSD")
DISORDER_US = 5 * SECOND_US
LATE_US = 4 * DAY_US


@dataclass(frozen=True)
class Stream:
    """Half of the deals are the first partner's. Every row arrives up to five seconds after its deal, or days late."""

    seed: int
    deals: int
    until: dt.datetime
    days: int = 30
    partners: int = 40
    late_rate: float = 0.002
    cancel_rate: float = 0.002
    repeat_rate: float = 0.002

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        standard, network, partners, deals = (folder / name for name in FILES)
        standard.write_text(PROGRAMME.format(name="standard", currency="USD", timezone="UTC", attribute_to="direct"))
        network.write_text(
            PROGRAMME.format(name="network", currency="EUR", timezone="Europe/London", attribute_to="master")
        )
        self.partner_rows().write_csv(partners)
        self.deal_rows().write_csv(deals)

    def partner_rows(self) -> pl.DataFrame:
        """Of every ten partners, the last three form a chain whose top is credited."""
        rows = [
            (_partner(n), "network" if n % 10 >= 7 else "standard", _partner(n - 1) if n % 10 >= 8 else None)
            for n in range(self.partners)
        ]
        return pl.DataFrame(rows, dict.fromkeys(("partner", "programme", "master"), pl.String), orient="row")

    def deal_rows(self) -> pl.DataFrame:
        random, count = np.random.default_rng(abs(self.seed)), self.deals
        end_us = to_us(self.until)
        times = np.sort(random.integers(end_us - self.days * DAY_US, end_us, count)) // 1000 * 1000
        others = 1 / np.sqrt(np.arange(1, self.partners))
        shares = np.concatenate([[0.5], others / others.sum() / 2])
        weights = np.array(list(SIZES.values()))
        is_late = random.random(count) < self.late_rate
        deals = pl.DataFrame(
            {
                "deal_id": pl.int_range(count, eager=True).cast(pl.String).str.zfill(9),
                "partner": _drawn([_partner(n) for n in range(self.partners)], random, count, shares),
                "lots": _drawn(list(SIZES), random, count, weights / weights.sum()),
                "time": pl.Series(times).cast(pl.Datetime("us")).dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ"),
                "symbol": _drawn(list(SYMBOLS), random, count, None),
                "arrives_us": times + random.integers(0, np.where(is_late, LATE_US, DISORDER_US)),
            }
        ).with_columns(deal_id=f"{self.until:%y%m%d}-{abs(self.seed)}-" + pl.col("deal_id"), action=pl.lit("new"))

        def echoes(rate: float, action: str, soonest_us: int) -> pl.DataFrame:
            some = deals.filter(random.random(count) < rate)
            delay = pl.Series(random.integers(soonest_us, DAY_US, some.height))
            return some.with_columns(action=pl.lit(action), arrives_us=pl.col("arrives_us") + delay)

        # Some cancellations overtake their deals.
        rows = [deals, echoes(self.cancel_rate, "cancel", -DAY_US // 10), echoes(self.repeat_rate, "new", 0)]
        return pl.concat(rows).sort("arrives_us", maintain_order=True).drop("arrives_us")


def _partner(number: int) -> str:
    return f"IB-{number + 1:04}"


def _drawn(words: list[str], random: np.random.Generator, count: int, shares: np.ndarray | None) -> pl.Series:
    return pl.Series(words).gather(random.choice(len(words), count, p=shares))
