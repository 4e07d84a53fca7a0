from collections.abc import Collection, Iterable
from typing import Any

import msgspec
import polars as pl
from django.db import connection
from django.db.models import QuerySet

from journal import bulk
from journal.models import Batch
from rebates.domain.programmes import Programme
from rebates.domain.terms import Membership, Terms, Version
from rebates.models import PartnerVersion
from rebates.queries.deal_rows import WITHDRAWN
from recon.queries.stored import is_withdrawn

_MEMBERSHIP = ("id", "effective_us", "name", "programme", "master")
_VERSIONS = f"SELECT id, effective_us, definition, batch_id, {WITHDRAWN} FROM rebates_programmeversion ORDER BY id"
_WITH_MASTERS = f"""
WITH RECURSIVE wanted (name) AS (
    SELECT unnest(%s::text[])
    UNION SELECT master FROM rebates_partnerversion JOIN wanted USING (name) WHERE master IS NOT NULL
)
SELECT {", ".join(_MEMBERSHIP)} FROM rebates_partnerversion JOIN wanted USING (name) WHERE NOT {WITHDRAWN}
"""


def standing_memberships() -> QuerySet[PartnerVersion]:
    return PartnerVersion.objects.exclude(batch_id__in=Batch.objects.filter(is_withdrawn()).values("id"))


def versions() -> list[Version]:
    """But for those of withdrawn files."""
    return _versions()[0]


def all_terms(without_batches: Collection[int] = ()) -> Terms:
    """`without_batches` gives them as they would be if those files were withdrawn."""
    rows = standing_memberships().exclude(batch_id__in=without_batches).values_list(*_MEMBERSHIP)
    standing, withdrawn = _versions(without_batches)
    return Terms(standing, [Membership(*row) for row in rows], withdrawn)


def terms_of(partners: Iterable[str] = ()) -> Terms:
    """Every programme, but only these partners and whoever has ever been above them."""
    names = pl.Series(partners if isinstance(partners, pl.Series) else list(partners), dtype=pl.String)
    memberships = [Membership(*row) for row in _rows(_WITH_MASTERS, bulk.array(names))] if len(names) else []
    standing, withdrawn = _versions()
    return Terms(standing, memberships, withdrawn)


def _rows(query: str, *params: object) -> list[Any]:
    """Every batch of deals asks for terms twice, and the ORM would take several times as long as PostgreSQL does."""
    with connection.cursor() as cursor:
        cursor.execute(query, params)  # type: ignore[arg-type]
        return list(cursor.fetchall())


def _versions(without_batches: Collection[int] = ()) -> tuple[list[Version], list[Version]]:
    """Those that stand, and those that were withdrawn."""
    found: tuple[list[Version], list[Version]] = ([], [])
    for id_, start_us, definition, batch_id, withdrawn in _rows(_VERSIONS):
        version = Version(id_, start_us, msgspec.json.decode(definition, type=Programme))
        found[withdrawn or batch_id in without_batches].append(version)
    return found
