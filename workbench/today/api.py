from datetime import date
from typing import Any

from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from escalation.queries import risk
from workbench.kit.api.base import Endpoint, Unpaged
from workbench.kit.api.fields import ExactField
from workbench.today import queries
from workbench.today.views import asked_day


class RiskTotalSerializer(serializers.Serializer[Any]):
    currency = serializers.CharField(allow_null=True)
    count = serializers.IntegerField()
    gross_value = ExactField()
    net_cash = ExactField()


class RiskLineSerializer(RiskTotalSerializer):
    venue = serializers.CharField()
    symbol = serializers.CharField()
    net_position = ExactField()


class VenueDaySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    fills = serializers.DictField(source="fills.by_state", child=serializers.IntegerField())
    open_exceptions = serializers.IntegerField()
    window_us = serializers.IntegerField(source="window.width_us")
    window_is_assumed = serializers.BooleanField(source="window.is_assumed")


class AgeSerializer(serializers.Serializer[Any]):
    from_minutes = serializers.IntegerField()
    to_minutes = serializers.IntegerField(allow_null=True)
    count = serializers.IntegerField()


class TodaySerializer(serializers.Serializer[Any]):
    day = serializers.DateField()
    fills = serializers.DictField(source="fills.by_state", child=serializers.IntegerField())
    venues = VenueDaySerializer(many=True)
    open_exceptions = serializers.IntegerField()
    by_class = serializers.DictField(child=serializers.IntegerField())
    overdue = serializers.IntegerField()
    ages = AgeSerializer(many=True)
    risk = RiskTotalSerializer(many=True)


class Today(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(parameters=[OpenApiParameter("day", date)], responses=TodaySerializer)
    def get(self, request: Request) -> Response:
        """One UTC day's fills (by default the latest), and all open exceptions."""
        return Response(TodaySerializer(queries.today(timezone.now(), asked_day(request))).data)


class Risk(Unpaged):
    @extend_schema(responses=RiskLineSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Risk state: the open exceptions by venue, symbol and currency."""
        return Response(RiskLineSerializer(risk.state("venue", "symbol"), many=True).data)


urlpatterns = [
    path("today/", Today.as_view(), name="api-today"),
    path("risk/", Risk.as_view(), name="api-risk"),
]
