from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers

from recon.models import Position
from workbench.kit.api.base import ListEndpoint
from workbench.kit.api.fields import ExactField
from workbench.positions.views import PositionFilter

_FILTERS = [
    *map(OpenApiParameter, ("clearer", "account", "symbol")),
    OpenApiParameter("show", enum=["differing", "unexplained"]),
]


class PositionSerializer(serializers.ModelSerializer[Position]):
    opening = ExactField()
    traded = ExactField()
    adjusted = ExactField()
    ours = ExactField(help_text="Opening, traded and adjusted together.")
    theirs = ExactField()
    explained = ExactField(help_text="The part of the difference that open exceptions on fills account for.")
    rest = ExactField()
    price = ExactField(allow_null=True)
    multiplier = ExactField()

    class Meta:
        model = Position
        exclude = ("opening_price",)


@extend_schema_view(get=extend_schema(parameters=_FILTERS))
class Positions(ListEndpoint):
    """Each holding as last compared, those with an unexplained difference first."""

    needs = {"GET": "read"}
    serializer_class = PositionSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Position]:
        return PositionFilter(self.request.GET).positions()


urlpatterns = [path("positions/", Positions.as_view(), name="api-positions")]
