"""What other terms would do to the deals that are stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from journal.domain.words import counted, exact
from journal.models import Batch
from rebates.domain import accrual
from rebates.domain.exact import ZERO, exactly
from rebates.domain.periods import ALWAYS_US
from rebates.domain.terms import MENDED_BY_TERMS, Credit, StatementKey, Terms
from rebates.models import Closing, Hold, Posting
from rebates.queries import deal_rows, postings
from rebates.queries.terms import all_terms

STATEMENTS_SHOWN = 50
_DEAL = ("id", "deal_id", "partner", "lots", "valid_us")


@dataclass(frozen=True)
class StatementEffect:
    key: StatementKey
    currency: str
    places: int
    before: Decimal
    after: Decimal
    is_closed: bool

    def in_words(self) -> str:
        earns = f"earns {exact(self.after, self.places)} {self.currency} in place of {exact(self.before, self.places)}"
        closed = " It is closed, so the difference will wait for approval." * self.is_closed
        return f"{self.key.partner}, {self.key.programme} {self.key.period}: {earns}.{closed}"


@dataclass(frozen=True)
class Effect:
    altered: pl.DataFrame  # The accrued deals that would be credited otherwise: `id`, `deal_id`, `valid_us`.
    newly_held: int
    released: int
    statements: Sequence[StatementEffect]

    def lines(self) -> Iterator[str]:
        if self.altered.height:
            held = f", and {self.newly_held:,} of them held for want of terms" * bool(self.newly_held)
            yield f"{counted(self.altered.height, 'accrued deal')} will be worked out again{held}."
        if self.released:
            yield f"{counted(self.released, 'held deal')} will accrue."
        yield from (statement.in_words() for statement in self.statements[:STATEMENTS_SHOWN])
        if len(self.statements) > STATEMENTS_SHOWN:
            yield f"{len(self.statements) - STATEMENTS_SHOWN:,} more statements change."
        if not self.statements:
            yield "No statement changes."


def altered_by(after: Terms, since_us: int) -> pl.DataFrame:
    """The accrued deals that these terms credit otherwise, with `new_statement`, which is null if they hold them."""
    deals = _credited(postings.accrued_since(since_us), after)
    is_same = pl.col("statement").eq_missing(pl.col("new_statement")) & pl.col("version_id").eq_missing(
        pl.col("new_version_id")
    )
    return deals.filter(~is_same).sort("valid_us", "deal_id")


def of_terms(after: Terms, since_us: int) -> Effect:
    """The terms are the same as the stored ones before `since_us`, but for new names."""
    altered = altered_by(after, since_us)
    held = deal_rows.by_id(list(Hold.objects.filter(cause__in=MENDED_BY_TERMS).values_list("id", flat=True)))
    released = _credited(held, after).drop_nulls("new_statement")
    touched = {*altered["statement"], *altered["new_statement"].drop_nulls(), *released["new_statement"]}
    statements = _statements(postings.accrued_on(touched), released, after) if touched else []
    return Effect(altered, altered["new_statement"].null_count(), released.height, statements)


def _credited(deals: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    places, outcomes = terms.credit_all(deals)
    credits = [(o.statement.id, o.version_id) if isinstance(o, Credit) else (None, None) for o in outcomes]
    each = pl.DataFrame(credits, {"new_statement": pl.Int64, "new_version_id": pl.Int64}, orient="row")
    return deals.hstack(each.select(pl.all().gather(places)))


@exactly
def _statements(accrued: pl.DataFrame, released: pl.DataFrame, terms: Terms) -> list[StatementEffect]:
    before, after = (
        _earned_now(accrued, terms),
        _earned_under(terms, pl.concat([accrued.select(_DEAL), released.select(_DEAL)])),
    )
    closed = set(Closing.objects.values_list("programme", "period"))
    return [
        StatementEffect(key, basis.currency, basis.places, before[key], after[key], key[1:] in closed)
        for key in sorted(before.keys() | after.keys(), key=lambda key: (key.period, key.programme, key.partner))
        if before[key] != after[key]
        for basis in [terms.basis(key.programme)]
    ]


def _earned_now(accrued: pl.DataFrame, terms: Terms) -> dict[StatementKey, Decimal]:
    posted = Posting.objects.filter(statement__in=accrued["statement"].unique().to_list()).distinct("statement")
    keys = {p.statement: StatementKey(p.partner, terms.versions[p.version_id].name, p.period) for p in posted}
    earned: dict[StatementKey, Decimal] = defaultdict(lambda: ZERO)
    for statement, lots, rate, count in accrued.group_by("statement", "lots", "rate").len().iter_rows():
        earned[keys[statement]] += Decimal(lots) * Decimal(rate) * count
    return earned


def _earned_under(terms: Terms, deals: pl.DataFrame) -> dict[StatementKey, Decimal]:
    places, outcomes = terms.credit_all(deals)
    deals = deals.with_columns(places)
    deals = deals.join(accrual.held_of(deals, outcomes), "id", "anti")
    earned: dict[StatementKey, Decimal] = defaultdict(lambda: ZERO)
    for key, tallies in accrual.accrue(deals, outcomes, terms, {})[1].items() if deals.height else ():
        earned[key] = sum(
            (t.lots * terms.versions[t.version_id].programme.tiers[t.tier].per_lot for t in tallies), ZERO
        )
    return earned


def of_withdrawing(going: Sequence[Batch]) -> list[str]:
    if going[0].details["kind"] != "deals":
        return list(of_terms(all_terms([batch.id for batch in going]), ALWAYS_US).lines())
    deals = sum(batch.details.get("deals", 0) for batch in going)
    cancellations = sum(batch.details.get("cancellations", 0) for batch in going)
    return [f"{counted(deals, 'deal')} and {counted(cancellations, 'cancellation')} stop counting, unless repeated."]
