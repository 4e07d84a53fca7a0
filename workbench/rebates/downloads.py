from functools import partial

from django.http import QueryDict, StreamingHttpResponse

from journal.errors import Refused
from rebates.queries import exports, periods
from workbench.kit.downloads import download
from workbench.rebates.filters import StatementFilter


def exported(query: QueryDict, format: str) -> StreamingHttpResponse:
    """The deals or the totals of the statements that the query chooses."""
    name = query.get("table", "rebates")
    if name not in exports.TABLES:
        raise Refused(f"The table is {' or '.join(exports.TABLES)}.")
    return download(partial(exports.TABLES[name], StatementFilter(query, periods.statements()).rows()), name, format)
