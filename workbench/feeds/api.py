"""The endpoints that feeds send to."""

from dataclasses import asdict
from typing import Any, ClassVar

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, OpenApiRequest, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from intake.domain import limits
from intake.operations import receiving
from intake.queries import feeds
from intake.tasks.live import wake_matching
from recon.queries import arrivals
from workbench.feeds import shapes
from workbench.kit.api.base import Endpoint
from workbench.kit.api.bodies import raw_body

_DELIVERY_ID = OpenApiParameter(
    "Idempotency-Key", location="header", description="Tells a new batch from an earlier one with the very same body."
)


class QuarantinedLineSerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField(help_text="The row's place in the array, from 1.")
    reason = serializers.CharField()


class AcceptedSerializer(serializers.Serializer[Any]):
    batch = serializers.IntegerField(allow_null=True, help_text="Null for a heartbeat.")
    already_stored = serializers.BooleanField(help_text="This very body had been stored before.")
    stored = serializers.IntegerField()
    quarantined = QuarantinedLineSerializer(many=True)


class OrderKeySerializer(serializers.Serializer[Any]):
    line = serializers.IntegerField()
    client_order_id = serializers.CharField(allow_null=True)
    key = serializers.CharField()


class AcceptedOrdersSerializer(AcceptedSerializer):
    keys = OrderKeySerializer(many=True)


class Intake(Endpoint):
    needs = {"POST": "send"}
    what: ClassVar[str]

    def take(self, request: Request) -> receiving.Accepted:
        if wait := feeds.wait_for_rate(receiving.scope_of(self.actor), limits.REQUESTS_PER_MINUTE):
            detail = f"A feed may send {limits.REQUESTS_PER_MINUTE:,} requests a minute: send larger batches."
            raise Throttled(wait.total_seconds(), detail)
        body = raw_body(request, limits.BODY_BYTES)
        accepted = receiving.accept(self.actor, self.what, body, request.headers.get(_DELIVERY_ID.name))
        if accepted.stored:
            wake_matching()
        return accepted


def _batch_of(row: dict[str, Any]) -> dict[str, OpenApiRequest]:
    return {"application/json": OpenApiRequest({"type": "array", "maxItems": limits.ROWS_PER_BATCH, "items": row})}


class Orders(Intake):
    what = "orders"

    @extend_schema(
        request=_batch_of(shapes.ORDER),
        responses=AcceptedOrdersSerializer,
        parameters=[OpenApiParameter("keys", bool, description="False leaves `keys` empty, which is quicker.")],
    )
    def post(self, request: Request) -> Response:
        """Registers orders, their replaces, acknowledgements and ends, and returns each row's key."""
        accepted = self.take(request)
        keys = []
        if accepted.batch and accepted.stored and request.query_params.get("keys") != "false":
            keys = arrivals.keys_of_batch(accepted.batch, receiving.scope_of(self.actor).venue)
        return Response({**asdict(accepted), "keys": keys})


class Fills(Intake):
    what = "fills"

    @extend_schema(request=_batch_of(shapes.FILL), responses=AcceptedSerializer, parameters=[_DELIVERY_ID])
    def post(self, request: Request) -> Response:
        """Stores fills, busts and corrections for the token's side and venue. An empty array is a heartbeat."""
        return Response(asdict(self.take(request)))


class Clock(Intake):
    what = "clock"

    @extend_schema(request=_batch_of(shapes.SAMPLE), responses=AcceptedSerializer)
    def post(self, request: Request) -> Response:
        """Stores clock samples for the token's venue."""
        return Response(asdict(self.take(request)))


urlpatterns = [
    path("feed/orders/", Orders.as_view(), name="api-feed-orders"),
    path("feed/fills/", Fills.as_view(), name="api-feed-fills"),
    path("feed/clock/", Clock.as_view(), name="api-feed-clock"),
]
