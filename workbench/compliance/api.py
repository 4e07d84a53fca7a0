from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.operations import signing_off, verifying
from compliance.queries import days, integrity, past, reports, story, trail
from journal.errors import Missing
from journal.models import Entry
from workbench.compliance import forms
from workbench.compliance import serializers as shapes
from workbench.compliance.history import story_download
from workbench.compliance.proof import pack_response, public_key_response
from workbench.kit.api.base import Endpoint, ListEndpoint, Unpaged
from workbench.kit.api.bodies import TABLE_FORMAT, TABLE_RESPONSES
from workbench.kit.downloads import download

_TYPES = {"DateTimeField": OpenApiTypes.DATETIME, "DateField": OpenApiTypes.DATE, "IntegerField": OpenApiTypes.INT}
_PAST_TABLES = ["exceptions", "fills", "risk"]


def _parameters(form: type[forms.Question]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(name, _TYPES.get(type(field).__name__, str), description=str(field.help_text))
        for name, field in form().fields.items()
    ]


@extend_schema(parameters=_parameters(forms.TrailForm))
class Trail(ListEndpoint):
    """The log, newest first."""

    serializer_class = shapes.TrailEntrySerializer
    queryset = Entry.objects.none()

    def get_queryset(self) -> QuerySet[Entry]:
        return trail.matching(self.actor, **forms.TrailForm(self.request.query_params).asked())


class Story(Unpaged):
    @extend_schema(
        operation_id="order_story", parameters=[TABLE_FORMAT], responses=shapes.StoryStepSerializer(many=True)
    )
    def get(self, request: Request, key: str) -> HttpResponseBase:
        """With `as`, a table of every step and row, with each row's original text."""
        if format := request.query_params.get("as"):
            return story_download(key, format)
        return Response(shapes.StoryStepSerializer(story.of(key).steps, many=True).data)


class AsOf(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(
        parameters=[
            *_parameters(forms.PastForm),
            TABLE_FORMAT,
            OpenApiParameter("table", location="path", enum=_PAST_TABLES),
        ],
        responses=TABLE_RESPONSES,
    )
    def get(self, request: Request, table: str) -> HttpResponseBase:
        """What was known at a time or after a log entry. The header Tieout-As-Of names that entry."""
        if table not in _PAST_TABLES:
            raise Missing(f"The tables are {', '.join(_PAST_TABLES)}.")
        then = past.as_of(**forms.PastForm(request.query_params).asked())
        response = download(lambda: then.table(table), table, request.query_params.get("as", "jsonl"))
        response["Tieout-As-Of"] = then.seq
        return response


class ReportEndpoint(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(
        parameters=[
            *_parameters(forms.ReportForm),
            TABLE_FORMAT,
            OpenApiParameter("name", location="path", enum=[*reports.REPORTS]),
        ],
        responses=TABLE_RESPONSES,
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        report, scope = reports.named(name), reports.Scope(**forms.ReportForm(request.query_params).asked())
        return download(lambda: report.table(scope), name, request.query_params.get("as", "jsonl"))


class Verification(Endpoint):
    needs = {"GET": "read", "POST": "verify"}
    serializer_class = shapes.StandingSerializer

    def get(self, request: Request) -> Response:
        """The last verification and the latest checkpoints."""
        return Response(shapes.StandingSerializer(integrity.standing()).data)

    @extend_schema(request=None, responses={202: shapes.StandingSerializer})
    def post(self, request: Request) -> Response:
        """Asks a worker to verify the store. `is_requested` is false again once it has."""
        verifying.request(self.actor)
        return Response(shapes.StandingSerializer(integrity.standing()).data, status=202)


class PublicKey(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(responses={(200, "application/x-pem-file"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """The public half of the key that signs checkpoints and packs."""
        return public_key_response()


class Pack(Endpoint):
    needs = {"POST": "pack"}

    @extend_schema(request=shapes.PackSpanSerializer, responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def post(self, request: Request) -> HttpResponseBase:
        return pack_response(self.actor, **self.valid(shapes.PackSpanSerializer))


class Days(Unpaged):
    @extend_schema(parameters=_parameters(forms.DaysForm), responses=shapes.SignOffSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The last 31 days with fills, up to `until`."""
        found, _ = days.recent(**forms.DaysForm(request.query_params).asked())
        return Response(shapes.SignOffSerializer(found, many=True).data)


class Day(Endpoint):
    needs = {"GET": "read", "POST": "sign-off"}

    @extend_schema(responses=shapes.DaySerializer)
    def get(self, request: Request, day: str, venue: str) -> Response:
        found = days.sign_off(venue, days.parsed(day))
        ready = days.readiness(venue, found.day)
        more = {
            "carried": found.carried,
            "changes": [each.sentence for each in found.differences],
            "open_exceptions": days.to_carry(venue, ready.end_us).values_list("id", flat=True),
            "missing_sources": ready.missing,
            "obstacles": ready.obstacles,
        }
        return Response(shapes.DaySerializer({**shapes.SignOffSerializer(found).data, **more}).data)

    @extend_schema(request=shapes.SignOffRequestSerializer, responses=shapes.SignOffSerializer)
    def post(self, request: Request, day: str, venue: str) -> Response:
        """Puts the day forward for sign-off."""
        fields = self.valid(shapes.SignOffRequestSerializer)
        reasons = {each["id"]: each["reason"] for each in fields.pop("carried")}
        return Response(
            shapes.SignOffSerializer(signing_off.request(self.actor, venue, days.parsed(day), reasons, **fields)).data
        )


class Answer(Endpoint):
    needs = {"POST": "sign-off"}

    @extend_schema(request=shapes.SignOffAnswerSerializer, responses=shapes.SignOffSerializer)
    def post(self, request: Request, day: str, venue: str) -> Response:
        """The second person's answer."""
        fields = self.valid(shapes.SignOffAnswerSerializer)
        done = signing_off.answer(
            self.actor,
            venue,
            days.parsed(day),
            fields["version"],
            approve_it=fields["approve"],
            reason=fields["reason"],
        )
        return Response(shapes.SignOffSerializer(done).data)


urlpatterns = [
    path("trail/", Trail.as_view(), name="api-trail"),
    path("trail/order/<path:key>/", Story.as_view(), name="api-order-story"),
    path("as-of/<table>/", AsOf.as_view(), name="api-as-of"),
    path("reports/<name>/", ReportEndpoint.as_view(), name="api-report"),
    path("verification/", Verification.as_view(), name="api-verification"),
    path("verification/public-key/", PublicKey.as_view(), name="api-public-key"),
    path("packs/", Pack.as_view(), name="api-pack"),
    path("sign-offs/", Days.as_view(), name="api-sign-offs"),
    path("sign-offs/answer/<str:day>/<path:venue>/", Answer.as_view(), name="api-sign-off-answer"),
    path("sign-offs/<str:day>/<path:venue>/", Day.as_view(), name="api-sign-off"),
]
