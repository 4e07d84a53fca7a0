"""Keyset paging over every column of a list's ordering.

The framework's own cursor keeps only the first column and an offset, so it repeats or loses rows when
thousands share a value, as the exceptions of one incident do.
"""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from rest_framework.exceptions import ParseError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param


class Cursor(CursorPagination):
    """Pages by the queryset's own `order_by`: names of columns that are never null, the last one unique."""

    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.url = request.build_absolute_uri()
        self.columns = [str(column) for column in queryset.query.order_by]
        size = self.get_page_size(request) or self.page_size
        cursor = request.query_params.get(self.cursor_query_param)
        backwards = False
        if cursor:
            try:
                backwards, values = json.loads(urlsafe_b64decode(cursor))
                if not all(isinstance(value, str) and "\0" not in value for value in values):
                    raise ValueError(values)
                queryset = queryset.filter(beyond(self.columns, values, bool(backwards)))
            except (ValueError, TypeError, ValidationError):
                raise ParseError("The cursor is not one that this list gave out.") from None
        rows = list((queryset.reverse() if backwards else queryset)[: size + 1])
        more = len(rows) > size
        self.page = rows[:size][::-1] if backwards else rows[:size]
        self.has_previous, self.has_next = (more, True) if backwards else (bool(cursor), more)
        return self.page

    def get_next_link(self) -> str | None:
        return self._link(self.page[-1], backwards=False) if self.page and self.has_next else None

    def get_previous_link(self) -> str | None:
        return self._link(self.page[0], backwards=True) if self.page and self.has_previous else None

    def _link(self, row: Any, *, backwards: bool) -> str:
        names = [column.removeprefix("-") for column in self.columns]
        values = [str(row[name] if isinstance(row, dict) else getattr(row, name)) for name in names]
        cursor = urlsafe_b64encode(json.dumps([backwards, values]).encode()).decode()
        return replace_query_param(self.url, self.cursor_query_param, cursor)


def beyond(columns: list[str], values: list[str], backwards: bool) -> Q:
    found = Q()
    for column, value in reversed(list(zip(columns, values, strict=True))):
        name = column.removeprefix("-")
        past = "lt" if column.startswith("-") != backwards else "gt"
        strictly = Q(**{f"{name}__{past}": value})
        # Written as "at or past, and then ...", so that an index on the first column bounds the scan.
        found = Q(**{f"{name}__{past}e": value}) & (strictly | found) if found else strictly
    return found
