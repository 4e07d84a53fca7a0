"""Tables as files, for pages and endpoints."""

from collections.abc import Callable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from journal import queries, writers
from journal.errors import Refused


def download(table: Callable[[], writers.Table], name: str, format: str) -> StreamingHttpResponse:
    """The table is read in one snapshot, as it is sent."""
    if format not in writers.FORMATS:
        raise Refused(f"A table can be exported as {', '.join(writers.FORMATS)}.")

    def pieces() -> Iterator[bytes]:
        with queries.snapshot():
            yield from writers.write(table(), format)

    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    return StreamingHttpResponse(pieces(), content_type=writers.FORMATS[format], headers=headers)
