from collections.abc import Iterator
from functools import partial

from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from journal.errors import Refused
from journal.queries import snapshot
from rebates.domain.documents.statements import file_name
from rebates.queries import documents, exports, periods
from workbench.kit.downloads import download
from workbench.rebates.filters import StatementFilter


def exported(query: QueryDict, format: str) -> StreamingHttpResponse:
    """The deals or the totals of the statements that the query chooses, as they stand now."""
    table = query.get("table", "rebates")
    if table not in exports.TABLES:
        raise Refused(f"The table is {' or '.join(exports.TABLES)}.")
    chosen = StatementFilter(query, periods.statements()).rows()
    name = file_name(table, *(query.get(part, "") for part in ("partner", "programme", "period")))
    return download(partial(exports.TABLES[table], chosen), name, format)


def statement(statement_id: int, format: str) -> HttpResponse:
    with snapshot():
        return _attached(*documents.statement_file(periods.statement(statement_id), format), format)


def payouts(query: QueryDict, format: str) -> HttpResponseBase:
    """One period's payout list or, as a zip, that and every partner's statement."""
    if not query.get("period"):
        raise Refused("Name the period.")
    chosen = StatementFilter(query, periods.statements()).rows()
    with snapshot():
        # Also for a zip, which cannot be refused once it has begun.
        name, written = documents.payout_file(list(chosen), "csv" if format == "zip" else format)
    if format != "zip":
        return _attached(name, written, format)

    def pieces() -> Iterator[bytes]:
        with snapshot():
            yield from documents.zipped(documents.all_files(list(chosen.all())))

    headers = _disposition(f"{documents.name_of('statements', chosen)}.zip")
    return StreamingHttpResponse(pieces(), content_type="application/zip", headers=headers)


def _attached(name: str, written: bytes, format: str) -> HttpResponse:
    return HttpResponse(written, content_type=documents.FORMATS[format], headers=_disposition(name))


def _disposition(name: str) -> dict[str, str | None]:
    return {"Content-Disposition": content_disposition_header(True, name)}
