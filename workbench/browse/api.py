from datetime import date
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from escalation.queries import fills, orders, search
from recon.models import Book, ChildFill, OrderEvent, Placement
from recon.queries import originals
from workbench.browse.forms import FillFilter, OrderFilter
from workbench.kit.api.base import Endpoint, ListEndpoint
from workbench.kit.api.fields import ExactField, MicrosecondsField

_FILTERS = [
    OpenApiParameter("day", date, description="Valid time, in UTC."),
    OpenApiParameter("venue"),
    OpenApiParameter("state", enum=fills.STATES),
]


class StoredFillSerializer(serializers.ModelSerializer[ChildFill]):
    qty = ExactField()
    price = ExactField()
    fee = ExactField(allow_null=True)
    commission = ExactField(allow_null=True)
    other_fees = ExactField(allow_null=True)
    amount = ExactField(allow_null=True)
    multiplier = ExactField(allow_null=True)
    strike = ExactField(allow_null=True)
    valid_time = MicrosecondsField(source="valid_us")

    class Meta:
        model = ChildFill
        exclude = ("valid_us",)


class PlacedFillSerializer(serializers.Serializer[Any]):
    fill = StoredFillSerializer(help_text="As it came.")
    state = serializers.CharField()
    key = serializers.CharField(allow_null=True, help_text="Of the order that it resolves to.")
    match_id = serializers.IntegerField(allow_null=True)


class FillStorySerializer(PlacedFillSerializer):
    match_id = serializers.IntegerField(source="placement.match_id", allow_null=True)
    transaction_time = serializers.DateTimeField(source="batch.at")
    exceptions = serializers.PrimaryKeyRelatedField[Any](
        source="cases", many=True, read_only=True, pk_field=serializers.IntegerField()
    )


class OriginalSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    line = serializers.IntegerField()
    text = serializers.CharField()


class OrderSummarySerializer(serializers.ModelSerializer[Book]):
    key = serializers.CharField(source="subject")
    opened = MicrosecondsField(source="opened_us")
    fills = serializers.SerializerMethodField(help_text="Counts by state.")

    class Meta:
        model = Book
        fields = ("key", "venue", "client_order_id", "symbol", "side", "opened", "fills")

    def get_fills(self, book: Book) -> dict[str, int]:
        return fills.counted(book.states)


class OrderEventSerializer(serializers.ModelSerializer[OrderEvent]):
    qty = ExactField(allow_null=True)
    multiplier = ExactField(allow_null=True)
    strike = ExactField(allow_null=True)
    valid_time = MicrosecondsField(source="valid_us")

    class Meta:
        model = OrderEvent
        exclude = ("valid_us", "minted_key")


class OrderStorySerializer(serializers.Serializer[Any]):
    order = OrderSummarySerializer(source="book")
    events = OrderEventSerializer(many=True)
    exceptions = serializers.PrimaryKeyRelatedField[Any](
        source="cases", many=True, read_only=True, pk_field=serializers.IntegerField()
    )


class FoundSerializer(serializers.Serializer[Any]):
    is_exact = serializers.BooleanField(help_text="If not, these ids only start with the text.")
    symbol = serializers.CharField(allow_null=True, help_text="Set where the text was no id, but this symbol.")
    orders = OrderSummarySerializer(many=True)
    fills = StoredFillSerializer(many=True)
    exceptions = serializers.PrimaryKeyRelatedField[Any](many=True, read_only=True, pk_field=serializers.IntegerField())


@extend_schema_view(get=extend_schema(parameters=[*_FILTERS, OpenApiParameter("side"), OpenApiParameter("key")]))
class Fills(ListEndpoint):
    """Fills that have been folded. With `key`, those of one order, in order of valid time."""

    serializer_class = PlacedFillSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Placement]:
        conditions = FillFilter(self.request.GET).conditions()
        found = fills.placed(**conditions)
        if key := self.request.GET.get("key"):
            return fills.of_book(orders.with_key(key, conditions["venue"]).id, among=found)
        return found


class Fill(Endpoint):
    needs = {"GET": "read"}
    serializer_class = FillStorySerializer

    def get(self, request: Request, fill_id: int) -> Response:
        return Response(FillStorySerializer(fills.story(fill_id)).data)


class FillOriginal(Endpoint):
    needs = {"GET": "read"}
    serializer_class = OriginalSerializer

    def get(self, request: Request, fill_id: int) -> Response:
        """The row as it came."""
        [original] = originals.of([fills.stored(fill_id).id])
        [(line, text)] = original.rows
        return Response({"file": original.batch.name, "line": line, "text": text})


@extend_schema_view(get=extend_schema(parameters=[*_FILTERS, OpenApiParameter("symbol")]))
class Orders(ListEndpoint):
    serializer_class = OrderSummarySerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Book]:
        return orders.listed(**OrderFilter(self.request.GET).conditions())


class Order(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(parameters=[OpenApiParameter("venue")], responses=OrderStorySerializer)
    def get(self, request: Request, key: str) -> Response:
        return Response(OrderStorySerializer(orders.story(key, request.GET.get("venue"))).data)


class Search(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(parameters=[OpenApiParameter("q", required=True)], responses=FoundSerializer)
    def get(self, request: Request) -> Response:
        """Finds by key, client order id, venue order id, exec id, exception number or symbol."""
        return Response(FoundSerializer(search.by_id(request.GET.get("q", ""))).data)


urlpatterns = [
    path("fills/", Fills.as_view(), name="api-fills"),
    path("fills/<int:fill_id>/", Fill.as_view(), name="api-fill"),
    path("fills/<int:fill_id>/original/", FillOriginal.as_view(), name="api-fill-original"),
    path("orders/", Orders.as_view(), name="api-orders"),
    path("orders/<path:key>/", Order.as_view(), name="api-order"),
    path("search/", Search.as_view(), name="api-search"),
]
