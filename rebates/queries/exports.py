"""Tables for `tieout export` and for downloads. Read them in one snapshot."""

from collections.abc import Iterator

import polars as pl
from django.db.models import QuerySet

from journal import bulk
from journal.writers import Table, frames_of
from rebates.domain.exact import plain
from rebates.models import Statement
from rebates.queries.postings import STANDS
from rebates.queries.terms import terms_of

DEALS_AT_ONCE = 250_000

_STANDING = pl.Schema(
    {
        **dict.fromkeys(("deal_id", "partner", "period", "lots", "rate", "amount"), pl.String),
        "version_id": pl.Int64,
        "valid_us": pl.Int64,
    }
)
_EXACT = ("lots", "earned", "carried", "unapproved", "brought_forward", "carried_forward")


def rebates(chosen: QuerySet[Statement] | None = None) -> Table:
    """One line for each deal that stands, net of its corrections."""
    return Table(_standing(Statement.objects.all() if chosen is None else chosen), numbers=("lots", "rate", "amount"))


def statements(chosen: QuerySet[Statement] | None = None) -> Table:
    """One line for each statement, which is what a payment run needs."""
    rows = (
        (
            s.partner,
            s.programme,
            s.period,
            s.closed,
            s.deals,
            s.currency,
            f"{s.total:f}",
            *(plain(getattr(s, n)) for n in _EXACT),
        )
        for s in _in_order(Statement.objects.all() if chosen is None else chosen).iterator()
    )
    schema = {
        **dict.fromkeys(("partner", "programme", "period"), pl.String),
        "closed": pl.Boolean,
        "deals": pl.Int64,
        **dict.fromkeys(("currency", "total", *_EXACT), pl.String),
    }
    return Table(frames_of(rows, schema), numbers=("total", *_EXACT))


def _in_order(chosen: QuerySet[Statement]) -> QuerySet[Statement]:
    return chosen.order_by("starts_us", "programme", "partner")


def _standing(chosen: QuerySet[Statement]) -> Iterator[pl.DataFrame]:
    programmes = pl.DataFrame(
        [(version.id, version.name, version.programme.currency) for version in terms_of().versions.values()],
        {"version_id": pl.Int64, "programme": pl.String, "currency": pl.String},
        orient="row",
    )
    time = pl.from_epoch("valid_us", "us").dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ")
    for statement_ids in _groups(chosen):
        deals = bulk.read(
            "SELECT deal_id, partner, period, trim_scale(lots), rate, trim_scale(lots * rate), version_id, valid_us "
            f"FROM rebates_posting posting WHERE statement = ANY(%s::bigint[]) AND {STANDS}",
            [statement_ids],
            _STANDING,
        ).join(programmes, "version_id")
        deals = deals.sort("period", "programme", "partner", "valid_us", "deal_id")
        yield deals.select(pl.exclude("version_id", "valid_us", "programme"), "programme", time=time)


def _groups(chosen: QuerySet[Statement]) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for statement, deals in _in_order(chosen).values_list("id", "deals"):
        if group and size + deals > DEALS_AT_ONCE:
            yield group
            group, size = [], 0
        group.append(statement)
        size += deals
    yield group


TABLES = {"rebates": rebates, "statements": statements}
