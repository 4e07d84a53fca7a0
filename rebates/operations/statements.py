from collections.abc import Collection

from journal import bulk
from rebates.domain.terms import StatementKey
from rebates.models import Statement
from rebates.operations import writing
from rebates.queries.statements import worked_out


def refresh(keys: Collection[StatementKey]) -> None:
    """The caller holds the checking lock."""
    Statement.objects.filter(id__in=[key.id for key in keys]).delete()
    bulk.write(Statement, writing.frame_of(Statement, worked_out(keys)))
