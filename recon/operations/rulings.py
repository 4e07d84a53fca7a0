"""How decisions reach the fold. A decision is named by its sequence number on the log."""

from collections.abc import Iterable, Mapping

import polars as pl

from journal import bulk
from recon.domain.log_events import Directive
from recon.models import Revocation, Ruling


def record(directives: Iterable[tuple[int, Directive]]) -> None:
    """Stores each decision's directives. Fold their fills again in the same transaction."""
    rows = [
        (decision, str(directive.kind), fill_id, directive.key, len(directive.fill_ids))
        for decision, directive in directives
        for fill_id in directive.fill_ids
    ]
    schema = {name: dtype for name, dtype in bulk.schema_of(Ruling).items() if name != "id"}
    bulk.write(Ruling, pl.DataFrame(rows, schema, orient="row"))


def revoke(undoings: Mapping[int, int]) -> list[int]:
    """Each decision is undone by an entry that names it under "revokes". Returns the fills to fold again."""
    Revocation.objects.bulk_create(Revocation(decision=decision, seq=seq) for decision, seq in undoings.items())
    return list(Ruling.objects.filter(decision__in=list(undoings)).values_list("fill_id", flat=True).distinct())
