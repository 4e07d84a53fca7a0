"""Partners, and how far each has come in a period."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from journal.domain.time import DAY_US, HOUR_US, to_us
from journal.errors import Missing
from journal.queries import now
from rebates.domain.programmes import Programme
from rebates.domain.progress import Progress, progress
from rebates.domain.terms import Membership, Terms, in_force
from rebates.models import PartnerVersion, Statement
from rebates.queries.terms import standing_memberships, terms_of


@dataclass(frozen=True)
class Standing:
    statement: Statement
    programme: Programme
    progress: Progress


@dataclass(frozen=True)
class Partner:
    name: str
    terms: Membership
    masters: list[str]
    history: list[Membership]
    latest: Standing | None


def names(containing: str = "") -> QuerySet[PartnerVersion, Any]:
    return standing_memberships().filter(name__icontains=containing).values("name").distinct().order_by("name")


def described(wanted: Sequence[str]) -> list[Partner]:
    terms, now_us = terms_of(wanted), to_us(now())
    with_deals = Statement.objects.filter(partner__in=wanted, deals__gt=0)
    latest = {each.partner: each for each in with_deals.order_by("partner", "-starts_us", "id").distinct("partner")}
    return [
        Partner(
            name,
            in_force(history, now_us) or history[0],
            terms.chain(name, now_us)[1:],
            history,
            _standing(latest[name], terms, now_us) if name in latest else None,
        )
        for name in wanted
        if (history := terms.partners.get(name))
    ]


def named(name: str) -> Partner:
    if found := described([name]):
        return found[0]
    if like := standing_memberships().filter(name__iexact=name).order_by("id").first():
        return named(like.name)
    raise Missing(f"There is no partner {name[:200]!r}.")


def directly_under(master: str) -> list[str]:
    ever = standing_memberships().filter(master=master).values_list("name", flat=True).distinct().order_by("name")
    return [partner.name for partner in described(list(ever)) if partner.terms.master == master]


def standings(statements: Sequence[Statement]) -> list[Standing]:
    terms, now_us = terms_of(), to_us(now())
    return [_standing(statement, terms, now_us) for statement in statements]


def _standing(statement: Statement, terms: Terms, now_us: int) -> Standing:
    version = in_force(terms.programmes.get(statement.programme, ()), min(now_us, statement.ends_us - 1))
    programme = version.programme if version else terms.basis(statement.programme)
    return Standing(statement, programme, progress(programme, statement.lots))


def volume_over_time(statement: Statement) -> list[tuple[int, Decimal]]:
    """The lots so far, at the last deal of each hour, or of each day in a period longer than a month."""
    step_us = HOUR_US if statement.ends_us - statement.starts_us < 32 * DAY_US else DAY_US
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT max(valid_us), sum(sum(CASE kind WHEN 'accrual' THEN lots ELSE -lots END)) "
            "OVER (ORDER BY max(valid_us)) FROM rebates_posting WHERE statement = %s AND kind <> 'correction' "
            "GROUP BY valid_us / %s ORDER BY 1",
            [statement.id, step_us],
        )
        return list(cursor.fetchall())
