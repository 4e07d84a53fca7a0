"""How a source writes its accounts and its fees, and how that is learnt from fills that both sides report.

What is learnt goes on the log and then stays, so that a fill which goes against it is a break.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from journal.domain.time import DAY_US
from recon.domain.settings import EXCHANGE, FIRM, Settings, SourceSettings

FEE_COLUMNS = ("fee", "commission", "other_fees")
_STREAM = ("venue", "firm", "source")


class Stream(NamedTuple):
    venue: str
    firm: bool
    source: str


class Account(NamedTuple):
    """One of a venue's or clearer's, as its source writes it."""

    source: str
    name: str


@dataclass(frozen=True)
class Conventions:
    accounts: Mapping[Account, str] = field(default_factory=dict)  # The firm's name for each.
    charge_signs: Mapping[Stream, int] = field(default_factory=dict)  # -1 where a charge is written as negative.

    def firm_account(self, settings: Settings, stream: Stream, written: str) -> str:
        mapped = _settings_of(settings, stream).accounts.get(written)
        return mapped or (None if stream.firm else self.accounts.get(Account(stream.source, written))) or written

    def of_the_other_side(self, settings: Settings, venue: str, source: str, written: str) -> str:
        return self.firm_account(settings, Stream(venue, False, source), written)

    def charge_sign(self, settings: Settings, stream: Stream) -> int | None:
        if setting := _settings_of(settings, stream).charges_are:
            return -1 if setting == "negative" else 1
        return self.charge_signs.get(stream)

    def negative_streams(self, settings: Settings, fills: pl.DataFrame) -> list[Stream]:
        if -1 not in self.charge_signs.values() and not any(source.charges_are for source in settings.sources):
            return []
        return [stream for stream in streams_with_fees(fills) if self.charge_sign(settings, stream) == -1]


def _settings_of(settings: Settings, stream: Stream) -> SourceSettings:
    return settings.source(stream.venue, FIRM if stream.firm else EXCHANGE, stream.source)


def with_firms_accounts(fills: pl.DataFrame, settings: Settings, conventions: Conventions) -> pl.DataFrame:
    """Sets `account` from `written_account`."""
    account = pl.col("written_account")
    is_mapped = conventions.accounts or any(source.accounts for source in settings.sources)
    if not is_mapped or fills["written_account"].null_count() == fills.height:
        return fills.with_columns(account=pl.when("compared").then(account))
    names = fills.select(*_STREAM, account).unique().drop_nulls()
    ours = [conventions.firm_account(settings, Stream(*stream), written) for *stream, written in names.iter_rows()]
    mapped = fills.join(names.with_columns(ours=pl.Series(ours)), names.columns, "left", maintain_order="left")
    return mapped.with_columns(account=pl.when("compared").then("ours")).drop("ours")


def streams_with_fees(fills: pl.DataFrame) -> list[Stream]:
    if fills["fee"].null_count() == fills.height:
        return []
    return sorted(
        Stream(*row) for row in fills.lazy().filter(pl.col("fee") != 0).select(_STREAM).unique().collect().rows()
    )


def with_charges_negated(fills: pl.DataFrame, streams: list[Stream]) -> pl.DataFrame:
    if not streams:
        return fills
    negated = pl.any_horizontal(
        pl.all_horizontal(pl.col(column) == value for column, value in zip(_STREAM, stream, strict=True))
        for stream in streams
    )
    return fills.with_columns(pl.col(FEE_COLUMNS) * pl.when(negated).then(-1).otherwise(1))


def counterparts(fills: pl.DataFrame) -> pl.DataFrame:
    """Sets the two sides' fills beside each other, roughly and before any matching, as evidence.

    Takes prepared fills with `is_new`. Gives a row for each lot of a source's fills, with its account, count and fee,
    and with the firm's account, source and fee for the same trading. Lots in which nothing is new are left out.
    """
    day = (pl.col("valid_us") // DAY_US).alias("day")
    rows = fills.filter("counts", "compared", pl.col("action") == "new").with_columns(day)
    account_total = pl.col("qty").sum().over("firm", "source", "account", "symbol", "side", "day")
    rows = rows.with_columns(account_total=account_total)
    ours, theirs = rows.filter("firm"), rows.filter(~pl.col("firm"))
    found = []
    for shared in (["client"], ["venue_name"], ["qty", "price"], ["account_total"]):
        key = ["symbol", "side", "day", *shared]
        firm_lots = ours.group_by(key).agg(
            firm_account=pl.when(pl.col("account").n_unique() == 1).then(pl.col("account").first()),
            firm_venue=pl.col("venue").min(),
            firm_source=pl.col("source").min(),
            firm_fee=pl.col("fee").cast(pl.Float64).sum(),
            firm_is_new=pl.col("is_new").any(),
        )
        lots = theirs.group_by(*key, "batch_id", "venue", "source", "written_account").agg(
            pl.len(), pl.col("fee").cast(pl.Float64).sum(), pl.col("is_new").any()
        )
        found.append(lots.join(firm_lots, on=key).filter(pl.col("is_new") | pl.col("firm_is_new")).drop(key))
        theirs = theirs.join(firm_lots, on=key, how="anti")
    return pl.concat(found)


class Pairing(NamedTuple):
    pairs: dict[Account, str]
    ties: dict[Account, list[str]]  # With the firm's accounts that fit equally well.


def pair_accounts(lots: pl.DataFrame, unpaired: Mapping[Account, Set[str]]) -> Pairing:
    """Pairs two accounts where each holds most of the other's fills. `unpaired` gives the firm's that are taken.

    So an account with a few stray fills is left unpaired, and those fills are raised as being somebody else's.
    """
    counts = lots.drop_nulls("firm_account").group_by("source", "written_account", "firm_account").agg(pl.sum("len"))
    of_theirs: dict[Account, Counter[str]] = defaultdict(Counter)
    of_ours: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for source, written, ours, count in counts.iter_rows():
        if (theirs := Account(source, written)) in unpaired:
            of_theirs[theirs][ours] = of_ours[source, ours][written] = count
    pairing = Pairing({}, {})
    for theirs, candidates in sorted(of_theirs.items()):
        best = _leaders(candidates)
        rivals = _leaders(of_ours[theirs.source, best[0]])
        if len(best) == 1 and (best[0] in unpaired[theirs] or theirs.name not in rivals):
            continue
        if len(best) == len(rivals) == 1:
            pairing.pairs[theirs] = best[0]
        else:
            pairing.ties[theirs] = best
    return pairing


def _leaders(counts: Counter[str]) -> list[str]:
    most = max(counts.values())
    return sorted(name for name, count in counts.items() if count == most)


def charge_signs(lots: pl.DataFrame, unlearnt: Set[Stream]) -> dict[Stream, int]:
    """Whether two sources write charges alike goes by most of a file's fills. Failing that, a desk pays on balance."""
    ours, theirs = pl.col("firm_fee"), pl.col("fee")
    votes = (
        lots.filter(ours != 0, theirs != 0)
        .with_columns(
            alike=(ours.sign() * theirs.sign()).sum().over("batch_id"),
            firm_total=ours.sum().over("firm_source"),
            total=theirs.sum().over("batch_id"),
        )
        .sort("batch_id", "venue", "firm_venue")
        .unique(["venue", "source", "firm_venue", "firm_source"], keep="first", maintain_order=True)
    )
    signs: dict[Stream, int] = {}
    for vote in votes.iter_rows(named=True):
        for stream, sign in _signs_of(vote, unlearnt, signs):
            if stream in unlearnt:
                signs.setdefault(stream, sign)
    return signs


def _signs_of(vote: dict[str, Any], unlearnt: Set[Stream], signs: dict[Stream, int]) -> Iterator[tuple[Stream, int]]:
    firm, other = Stream(vote["firm_venue"], True, vote["firm_source"]), Stream(vote["venue"], False, vote["source"])
    alike = -1 if (vote["alike"] or vote["firm_total"] * vote["total"]) < 0 else 1
    # The fees of a stream whose sign is known have been turned already, so that its charges are positive.
    if firm in signs or firm not in unlearnt:
        firm_sign = signs.get(firm, 1)
    elif other in signs or other not in unlearnt:
        firm_sign = alike * signs.get(other, 1)
    else:
        firm_sign = -1 if vote["firm_total"] < 0 else 1
    yield firm, firm_sign
    yield other, alike * firm_sign
