"""What every endpoint is built on."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from rest_framework import generics, mixins, serializers
from rest_framework.exceptions import MethodNotAllowed, NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from access.domain.roles import Actor, require
from journal.errors import Refused


class Guarded(APIView):
    """`needs` gives the permission for each method, such as {"GET": "read"}. Other methods are refused."""

    needs: ClassVar[Mapping[str, str]] = {}
    actor: Actor

    def check_permissions(self, request: Request) -> None:
        if not isinstance(request.auth, Actor):
            raise NotAuthenticated
        method = str(request.method)
        if method not in self.needs:
            raise MethodNotAllowed(method)
        self.actor = request.auth
        require(self.actor, self.needs[method])
        if "\0" in request.path or any("\0" in text for _, texts in request.query_params.lists() for text in texts):
            raise Refused("The address holds a NUL character.")

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.needs)


class Endpoint(Guarded, generics.GenericAPIView[Any]):
    def valid(self, serializer: type[serializers.BaseSerializer[Any]], data: Any = None) -> Any:
        """The request's body (or `data`), checked. Anything wrong with it is a 400 that names the fields."""
        reader = serializer(data=self.request.data if data is None else data)
        reader.is_valid(raise_exception=True)
        return reader.validated_data


class Unpaged(Endpoint):
    # A list that is given whole. A docstring here would describe each such endpoint in the schema.
    needs = {"GET": "read"}
    pagination_class = None
    filter_backends = ()


class ListEndpoint(mixins.ListModelMixin, Endpoint):
    """A paged list: give it `serializer_class` and an ordered `get_queryset`."""

    needs = {"GET": "read"}

    def get(self, request: Request, **_: Any) -> Any:
        return self.list(request)

    def list(self, request: Request, *_: Any, **__: Any) -> Response:
        rows = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        serializer: Any = self.get_serializer_class()
        return self.get_paginated_response(_writer(serializer).to_representation(rows))


@cache
def _writer(serializer: Any) -> Any:
    """One serves every request, since making its fields takes longer than writing a short page."""
    return serializer(many=True)
