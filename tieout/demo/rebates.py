"""Six weeks of clients' deals: a closed period that has since changed, and a few deals that need a person."""

from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path

import polars as pl

from access.domain.roles import COMMAND_LINE, Actor
from journal.domain.time import to_us
from rebates.domain.files.deals import read_deals
from rebates.domain.files.partners import read_partners
from rebates.domain.files.programmes import read_programme
from rebates.operations import checking, closing, loading
from rebates.queries import periods
from tieout.simulation.deals import Stream

WITHHELD = 3


def accrue(folder: Path, seed: int, now: datetime, supervisor: Actor) -> None:
    stream = Stream(seed, deals=12_000, until=now - timedelta(minutes=5), days=45, partners=20)
    stream.write(folder)
    programmes = [read_programme(BytesIO(path.read_bytes()), path.name) for path in sorted(folder.glob("*.toml"))]
    loading.load(
        supervisor, programmes, [read_partners(BytesIO((folder / "partners.csv").read_bytes()), "partners.csv")]
    )

    rows = stream.deal_rows()
    withheld = rows.filter(partner="IB-0001").slice(20, WITHHELD)
    _send(rows.join(withheld, "deal_id", "anti"), "deals.csv")
    for period in periods.periods().filter(programme="standard", ends_us__lte=to_us(now)):
        closing.close_period(supervisor, period["programme"], period["period"])

    latest = rows.filter(action="new").sort("time").tail(3)
    strangers = latest.head(2).with_columns(pl.col("deal_id") + "-b", partner=pl.lit("IB-0099"))
    _send(pl.concat([withheld, strangers, latest.tail(1).with_columns(lots=pl.lit("12"))]), "late-deals.csv")


def _send(rows: pl.DataFrame, name: str) -> None:
    loading.load(COMMAND_LINE, deal_files=[read_deals(BytesIO(rows.write_csv().encode()), name)])
    checking.catch_up()
