"""Orders in one symbol and ten minutes, whose venue names each by an id that the firm never learnt."""

import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

OPENS = datetime(2026, 6, 3, 14, 30, tzinfo=UTC)
COLUMNS = (
    "venue",
    "symbol",
    "side",
    "currency",
    "client_order_id",
    "venue_order_id",
    "exec_id",
    "qty",
    "price",
    "time",
)
KINDS = ("orders", "firm", "exchange")


def write(folder: Path, seed: int, count: int) -> None:
    random = Random(seed)
    rows: dict[str, list[tuple[object, ...]]] = {kind: [] for kind in KINDS}
    for number in range(count):
        trade, client_id = ("XNYS", "ACME", random.choice(["buy", "sell"]), "USD"), f"C{number:06d}"
        venue_id, at = f"V{random.getrandbits(48):x}", OPENS + timedelta(seconds=random.uniform(0, 600))
        sizes = [100 * random.randint(1, 5) for _ in range(random.randint(1, 3))]
        rows["orders"].append((*trade, client_id, "", "", sum(sizes), "", at.isoformat()))
        for leg, size in enumerate(sizes):
            at += timedelta(seconds=random.uniform(0.2, 3))
            terms = (size, f"{random.uniform(99, 101):.2f}", at.isoformat())
            rows["firm"].append((*trade, client_id, "", f"F{number}-{leg}", *terms))
            rows["exchange"].append((*trade, "", venue_id, f"{client_id[::-1]}/{leg}", *terms))
    for kind in KINDS:
        with (folder / f"{kind}.csv").open("w") as file:
            csv.writer(file).writerows([COLUMNS, *rows[kind]])


def judged(case: dict[str, Any]) -> str:
    """What the agent advised on an unknown key. Its exec ids hold its true order's id, backwards."""
    suggestion, meant = case["suggestion"], case["exchange_exec_ids"][0].partition("/")[0][::-1]
    if not suggestion:
        return "with no advice"
    if suggestion["action"] != "suggest-match":
        return str(suggestion["action"])
    return "right match" if suggestion["client_order_id"] == meant else "wrong match"
