from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularAPIView

from workbench.kit.api.base import Guarded
from workbench.kit.guard import PageRequest, allow


class _MadeOnce(SchemaGenerator):
    """The schema is the same for every caller, and takes longer to make than any page."""

    def get_schema(self, request: Any = None, public: bool = False) -> Any:
        return _schema()


@cache
def _schema() -> Any:
    return SchemaGenerator().get_schema(public=True)


class Schema(Guarded, SpectacularAPIView):
    generator_class = _MadeOnce
    needs = {"GET": "identify"}


@allow("read")
def docs(request: PageRequest) -> HttpResponse:
    return render(request, "api_docs.html")
