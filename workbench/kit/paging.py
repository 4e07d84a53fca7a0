"""Pages of a list, by the API's cursors: a page costs the same however deep it is, and new rows shift nothing."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from rest_framework.exceptions import APIException
from rest_framework.request import Request

from journal.errors import Refused
from workbench.kit.api.paging import Cursor


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    previous_url: str | None
    next_url: str | None


def page_of(request: HttpRequest, rows: QuerySet[Any, Any], size: int = 50) -> Page:
    """`rows` must be ordered by columns that are never null, ending in a unique one."""
    cursor = Cursor()
    cursor.page_size = size
    try:
        found = cursor.paginate_queryset(rows, Request(request))
    except APIException:
        raise Refused("That link to a page of the list is damaged.") from None
    return Page(found, cursor.get_previous_link(), cursor.get_next_link())
