"""What each statement comes to."""

from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from django.db.models import Sum

from rebates.domain.exact import ZERO, exactly, rounded
from rebates.domain.periods import period_named
from rebates.domain.terms import StatementKey
from rebates.models import Adjustment, CarryForward, Closing, Payout, Posting, Tally
from rebates.queries.terms import terms_of


def all_keys() -> set[StatementKey]:
    """Every statement that the postings imply."""
    versions = terms_of().versions
    posted = Posting.objects.values_list("partner", "version_id", "period").distinct()
    carried = Adjustment.objects.filter(paid_in__isnull=False).values_list("partner", "programme", "paid_in")
    keys = {StatementKey(partner, versions[version].name, period) for partner, version, period in posted}
    taken = CarryForward.objects.values_list("partner", "programme", "taken_in")
    return keys | {StatementKey(partner, programme, str(period)) for partner, programme, period in (*carried, *taken)}


@exactly
def worked_out(keys: Collection[StatementKey]) -> list[dict[str, Any]]:
    """The rows of `Statement`, from the checked tallies and from what people have closed and approved."""
    terms, by_id = terms_of(), {key.id: key for key in keys}
    tallies = defaultdict(list)
    checked = Tally.objects.filter(statement__in=by_id, fresh=False)
    for statement, version, tier, deals, lots in checked.values_list(
        "statement", "version_id", "tier", "deals", "lots"
    ):
        tallies[statement].append((deals, lots, lots * terms.versions[version].programme.tiers[tier].per_lot))
    closed = set(Closing.objects.values_list("programme", "period"))
    payouts = {payout.statement: payout for payout in Payout.objects.filter(statement__in=by_id)}
    decided, carried = _sums(Adjustment, "statement", by_id), _sums(Adjustment, "paid_by_statement", by_id)
    short_at_close, taken = _sums(CarryForward, "statement", by_id), _sums(CarryForward, "taken_by_statement", by_id)

    rows = []
    for statement, key in by_id.items():
        programme = terms.basis(key.programme)
        period = period_named(programme.period, programme.timezone, key.period)
        deals, lots, earned = map(sum, zip((0, ZERO, ZERO), *tallies[statement], strict=True))
        balance = rounded(earned + carried.get(statement, ZERO) + taken.get(statement, ZERO), programme.places)
        # A partner is never asked to pay, and one partner's debt is never set against another's due.
        total, short, unapproved = max(balance, ZERO), min(balance, ZERO), ZERO
        if is_closed := (key.programme, key.period) in closed:
            # A partner whose first deal came after the close has no payout.
            payout = payouts.get(statement, Payout(earned=ZERO, total=ZERO))
            total, unapproved = payout.total, earned - payout.earned - decided.get(statement, ZERO)
            short = short_at_close.get(statement, ZERO)
        rows.append(
            {
                "id": statement,
                **key._asdict(),
                "starts_us": period.starts_us,
                "ends_us": period.ends_us,
                "currency": programme.currency,
                "deals": deals,
                "lots": lots,
                "earned": earned,
                "carried": carried.get(statement, ZERO),
                "brought_forward": taken.get(statement, ZERO),
                "carried_forward": short,
                # As text, so that it keeps the currency's places.
                "total": f"{rounded(total, programme.places):f}",
                "closed": is_closed,
                "unapproved": unapproved,
            }
        )
    return rows


def _sums(model: type[Adjustment | CarryForward], column: str, statements: Collection[int]) -> dict[int, Decimal]:
    found = model.objects.filter(**{f"{column}__in": list(statements)})
    return dict(found.values_list(column).annotate(sum=Sum("amount")))
