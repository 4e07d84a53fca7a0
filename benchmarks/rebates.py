"""Accrues and checks a month of deals, half of them one partner's, beside baselines that serialise by partner.

Every row is checked afterwards against the true order by `tieout verify`. docs/rebates.md has the method.
"""

import datetime as dt
import io
import multiprocessing
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import service
from benchmarks.harness import Home, add_seed, scratch_folder, scratch_home, timed
from rebates.domain.programmes import parse
from rebates.domain.terms import Credit, Membership, Terms, Version
from tieout.management.arguments import positive
from tieout.simulation.deals import Stream

WORKERS = 2
SENDERS = 3
FEED = ("platform", "deals")
IS_BUSY = """
SELECT EXISTS (SELECT FROM rebates_pendingrun) OR EXISTS (SELECT FROM rebates_pendingreversal)
    OR EXISTS (SELECT FROM rebates_tally WHERE fresh)
"""
CHECK_EVERY_BATCHES = 10
BASELINE_TABLES = """
CREATE TABLE volume (statement bigint PRIMARY KEY, lots numeric NOT NULL);
CREATE TABLE accrual (deal_id text PRIMARY KEY, statement bigint, lots numeric, rate numeric, amount numeric)
"""


def load_terms(home: Home, folder: Path) -> None:
    programmes = (folder / "standard.toml", folder / "network.toml")
    home.tieout("rebates", "--programme", *programmes, "--partners", folder / "partners.csv")


def outcome(home: Home, deals: int, seconds: float) -> str:
    home.tieout("verify")
    with home.connect() as connection:
        [(checks, read, corrections)] = connection.execute(
            "SELECT count(*), coalesce(sum(deals_read), 0), coalesce(sum(corrections), 0) FROM rebates_boundarycheck"
        )
    return f"{seconds:.1f} s | {deals / seconds:,.0f} | {checks:,} | {read / deals:.2%} | {corrections:,} | yes"


def from_file(folder: Path, options: Namespace) -> str:
    with scratch_home() as home:
        load_terms(home, folder)
        run = home.tieout("rebates", "--deals", folder / "deals.csv")
        return f"`tieout rebates`, one file ({run.peak_mb:,.0f} MB) | {outcome(home, options.deals, run.seconds)}"


def batches(folder: Path, size: int) -> Iterator[bytes]:
    for batch in pl.read_csv(folder / "deals.csv", infer_schema=False).iter_slices(size):
        yield batch.write_json().encode()


def take_batch(work: tuple[int, bytes, bool]) -> None:
    """What the API and then a worker do with one request, and now and then what the scheduler's task does."""
    from django.db import transaction

    from access.domain.roles import SYSTEM
    from journal import locks
    from rebates.domain.files.deals import read_deals
    from rebates.operations import accrual, checking, deals

    number, body, serialised = work
    file = read_deals(io.BytesIO(body), "batch", live=True)
    for run in deals.store_deals(SYSTEM, [file])[1]:
        with transaction.atomic():
            if serialised:
                locks.hold(*file.rows["partner"].unique())
            accrual.accrue(run)
    if number % CHECK_EVERY_BATCHES == 0:
        checking.check(wait=False)


def finish(_: object = None) -> None:
    from rebates.operations import checking

    checking.catch_up()


def as_stream(folder: Path, options: Namespace, *, serialised: bool) -> str:
    work = [(number, body, serialised) for number, body in enumerate(batches(folder, options.batch))]
    with scratch_home() as home:
        load_terms(home, folder)
        with home.connect(), multiprocessing.get_context("spawn").Pool(WORKERS, home.set_up_django) as workers:
            workers.map(finish, range(WORKERS))
            with timed() as timing:
                workers.map(take_batch, work, chunksize=1)
                workers.apply(finish)
        manner = (
            "Baseline: the same, with a lock on each partner"
            if serialised
            else "A stream in two processes, with no HTTP or broker"
        )
        return f"{manner}, {options.batch:,} deals a batch | {outcome(home, options.deals, timing.seconds)}"


def through_the_service(folder: Path, options: Namespace) -> str:
    """From the first request until the last statement is right. The senders share the machine."""
    bodies = list(batches(folder, options.batch))
    with scratch_home() as home:
        load_terms(home, folder)
        with service.running(home, [FEED], WORKERS) as running, home.connect() as connection:

            def send(turn: int) -> None:
                with closing(service.Sender(running)) as sender:
                    for body in bodies[turn::SENDERS]:
                        sender.post(FEED, "rebates/deals/", body)

            with timed() as timing, ThreadPoolExecutor(SENDERS) as senders:
                list(senders.map(send, range(SENDERS)))
                while connection.execute(IS_BUSY).fetchall()[0][0]:
                    time.sleep(0.05)
        work = f"A stream through the API and the workers, {options.batch:,} deals a request"
        return f"{work} | {outcome(home, options.deals, timing.seconds)}"


def one_by_one(work: tuple[Home, list[tuple[str, int, str, Version]]]) -> None:
    home, deals = work
    with home.connect() as connection:
        for deal_id, statement, size, version in deals:
            with connection.transaction():
                [(before,)] = connection.execute(
                    "INSERT INTO volume VALUES (%(statement)s, %(lots)s) ON CONFLICT (statement) "
                    "DO UPDATE SET lots = volume.lots + %(lots)s RETURNING lots - %(lots)s",
                    {"statement": statement, "lots": (lots := Decimal(size))},
                )
                rate = version.programme.tiers[version.programme.tier_at(before)].per_lot
                connection.execute(
                    "INSERT INTO accrual VALUES (%s, %s, %s, %s, %s)", (deal_id, statement, lots, rate, lots * rate)
                )


def counter_row(folder: Path, options: Namespace) -> str:
    """The usual design. It keeps no original and no log, and pays by order of arrival, so its ledger is not exact."""
    programmes = [parse((folder / f"{name}.toml").read_bytes(), "toml")[0] for name in ("standard", "network")]
    members = [Membership(0, 0, *row) for row in pl.read_csv(folder / "partners.csv").iter_rows()]
    terms = Terms([Version(number, 0, each) for number, each in enumerate(programmes)], members)
    sample = pl.read_csv(folder / "deals.csv", infer_schema=False, n_rows=options.sample).unique("deal_id")
    sample = sample.with_columns(valid_us=pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("us")).sort("time")
    places, credits = terms.credit_all(sample)
    deals = [
        (deal_id, credit.statement.id, lots, terms.versions[credit.version_id])
        for deal_id, lots, place in zip(sample["deal_id"], sample["lots"], places, strict=True)
        if isinstance(credit := credits[place], Credit)
    ]
    with scratch_home() as home, home.connect() as connection:
        connection.execute(BASELINE_TABLES)
        with multiprocessing.get_context("spawn").Pool(WORKERS) as workers:
            workers.map(one_by_one, [(home, [])] * WORKERS)
            with timed() as timing:
                workers.map(one_by_one, [(home, deals[worker::WORKERS]) for worker in range(WORKERS)])
    work = f"Baseline: a locked counter row for each partner, a deal at a time ({len(deals):,} deals)"
    return f"{work} | {timing.seconds:.1f} s | {len(deals) / timing.seconds:,.0f} | | | | no"


ROWS: dict[str, Callable[[Path, Any], str]] = {
    "file": from_file,
    "service": through_the_service,
    "stream": lambda folder, options: as_stream(folder, options, serialised=False),
    "locked-stream": lambda folder, options: as_stream(folder, options, serialised=True),
    "counter-row": counter_row,
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.rebates", description=__doc__)
    add_seed(parser)
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, default=list(ROWS), help="default: all")
    add("--deals", type=positive, default=1_000_000, help="default: %(default)s")
    add("--partners", type=positive, default=200, help="default: %(default)s")
    add("--batch", type=positive, default=2000, help="deals in each of a stream's batches (default: %(default)s)")
    add("--sample", type=positive, default=20_000, help="deals for the counter row (default: %(default)s)")
    add("--late-rate", type=float, default=0, help="share of deals that are days late, and that are cancelled")
    options = parser.parse_args()
    print(f"Seed {options.seed}, {options.deals:,} deals, {options.partners} partners, {os.cpu_count()} cores\n")
    print("| Work | Time | Deals a second | Checks | Deals read by checks | Corrections | Serial result |")
    print("|---|--:|--:|--:|--:|--:|---|", flush=True)
    month = {"until": dt.datetime(2026, 7, 1, tzinfo=dt.UTC), "partners": max(2, options.partners)}
    with scratch_folder() as folder:
        disorder = {"late_rate": options.late_rate, "cancel_rate": options.late_rate}
        Stream(options.seed, options.deals, **month, **disorder).write(folder)
        for name in options.only:
            print(f"| {ROWS[name](folder, options)} |", flush=True)


if __name__ == "__main__":
    main()
