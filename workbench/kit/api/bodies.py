"""Requests and answers that do not pass through a serializer."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from journal.errors import TooLarge
from journal.writers import FORMATS

TABLE_FORMAT = OpenApiParameter("as", enum=list(FORMATS), default="jsonl")
TABLE_RESPONSES = {(200, media.partition(";")[0]): OpenApiTypes.BINARY for media in FORMATS.values()}


def raw_body(request: Request, most_bytes: int) -> bytes:
    """The bytes as they came, so that they are kept as the original and no number passes through a float."""
    if int(request.META.get("CONTENT_LENGTH") or 0) <= most_bytes:
        # Django reads nothing of a body that is sent in chunks, with no length.
        stream = request.META["wsgi.input"] if request.META.get("wsgi.input_terminated") else request
        body: bytes = stream.read(most_bytes + 1)
        if len(body) <= most_bytes:
            return body
    raise TooLarge(f"A request's body holds at most {most_bytes >> 20} MiB.")
