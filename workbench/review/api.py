from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from escalation.domain.alignment import aligned
from escalation.domain.decisions import REASONS
from escalation.models import Case
from escalation.operations.deciding.acting import Stale
from escalation.queries import evidence
from intake.queries import incidents
from journal import queries
from journal.domain.time import from_us
from workbench.kit.api.base import Endpoint, ListEndpoint, Unpaged
from workbench.models import SavedView
from workbench.review import operations, queues, selection, sentence, story
from workbench.review import serializers as shapes
from workbench.review.filters import CaseFilter
from workbench.review.tags import shown


class Exceptions(ListEndpoint):
    """Open and resolved, by id, unless filters or `sort` say otherwise."""

    serializer_class = shapes.ExceptionSerializer
    filterset_class = CaseFilter

    def get_queryset(self) -> QuerySet[Case]:
        return Case.objects.order_by("id")


class OneException(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(responses=shapes.ExceptionDetailSerializer)
    def get(self, request: Request, case_id: int) -> Response:
        with queries.snapshot():
            case = evidence.case_numbered(case_id)
            found = evidence.of(case)
            happenings = story.happenings(case_id)
        lines = aligned(found.fills, set(case.fill_ids), found.match_ids, found.tolerance)
        comparison = [
            {"firm": shown(line.firm), "exchange": shown(line.exchange), "differs": line.differs}
            for line in lines
            if line.in_question
        ]
        vars(case).update(summary=sentence.about(case, lines, found.named), comparison=comparison, history=happenings)
        return Response(shapes.ExceptionDetailSerializer(case).data)


class Act(Endpoint):
    """Answers with the exception as it now stands. If `proposal` is set, the decision awaits a second person."""

    needs = {"POST": "decide"}

    @extend_schema(
        request=shapes.ExceptionActionSerializer,
        responses={200: shapes.ExceptionSerializer, 409: shapes.StaleSerializer},
    )
    def post(self, request: Request, case_id: int) -> Response:
        try:
            case = operations.perform(self.actor, [case_id], self.valid(shapes.ExceptionActionSerializer)).single()
        except Stale as stale:
            changes = [item for item in story.happenings(stale.case_id) if item.seq >= stale.entries[0].seq]
            return Response(shapes.StaleSerializer({"detail": str(stale), "changes": changes}).data, status=409)
        return Response(shapes.ExceptionSerializer(case).data)


class ActOnMany(Endpoint):
    """Each exception is checked by itself, and one refusal stops no other."""

    needs = {"POST": "decide"}

    @extend_schema(request=shapes.BulkActionSerializer, responses=shapes.BulkReportSerializer)
    def post(self, request: Request) -> Response:
        asked = self.valid(shapes.BulkActionSerializer)
        preview = asked.get("preview", False)
        if preview:
            asked.setdefault("version", queries.head_seq())
        case_ids = selection.chosen_ids(queues.Desk(self.actor, queries.now()), asked)
        report = operations.perform(self.actor, case_ids, asked, preview=preview)
        answer = {
            "version": report.version,
            "done": [case.id for case in report.done],
            "awaiting_approval": [{"id": case.id, "why": why} for case, why in report.proposed],
            "refused": [{"id": case_id, "why": str(refusal)} for case_id, refusal in report.refused.items()],
            "values": _amounts(queues.values_by_currency(report.accepted)),
        }
        return Response(shapes.BulkReportSerializer(answer).data)


class Queues(Unpaged):
    @extend_schema(responses=shapes.QueueSerializer(many=True))
    def get(self, request: Request) -> Response:
        counts = queues.Desk(self.actor, queries.now()).counts(Case.objects.all())
        return Response([{"queue": queue, "count": counts[queue]} for queue in queues.LABELS])


class ReasonCodes(Unpaged):
    @extend_schema(responses=shapes.ReasonCodeSerializer(many=True))
    def get(self, request: Request) -> Response:
        codes = ((action, *item) for action, reasons in REASONS.items() for item in reasons.items())
        return Response([{"action": action, "code": code, "meaning": meaning} for action, code, meaning in codes])


class Incidents(Unpaged):
    """The 100 largest groups of two or more open exceptions with one cause."""

    @extend_schema(responses=shapes.IncidentSerializer(many=True))
    def get(self, request: Request) -> Response:
        rows = [
            {
                **vars(incident),
                "since": from_us(incident.first_us),
                "until": from_us(incident.last_us),
                "values": _amounts(incident.values.items()),
                "owners": sorted(filter(None, incident.owners)),
                "matching": selection.query_of(incident),
            }
            for incident in incidents.largest(incidents.open_now(queries.now()))
        ]
        return Response(shapes.IncidentSerializer(rows, many=True).data)


class SavedViews(ListEndpoint):
    needs = {"GET": "own-account", "POST": "own-account"}
    serializer_class = shapes.SavedViewSerializer
    queryset = SavedView.objects.none()

    def get_queryset(self) -> QuerySet[SavedView]:
        return queues.saved_views(self.actor)

    @extend_schema(responses={201: shapes.SavedViewSerializer})
    def post(self, request: Request) -> Response:
        view = operations.save_view(self.actor, **self.valid(shapes.SavedViewSerializer))
        return Response(shapes.SavedViewSerializer(view).data, status=201)


class OneSavedView(Endpoint):
    needs = {"DELETE": "own-account"}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, view_id: int) -> Response:
        operations.remove_view(self.actor, view_id)
        return Response(status=204)


def _amounts(totals: Any) -> list[dict[str, Any]]:
    return [{"currency": currency, "value": value} for currency, value in totals]


urlpatterns = [
    path("exceptions/", Exceptions.as_view(), name="api-exceptions"),
    path("exceptions/bulk/", ActOnMany.as_view(), name="api-exceptions-bulk"),
    path("exceptions/<int:case_id>/", OneException.as_view(), name="api-exception"),
    path("exceptions/<int:case_id>/actions/", Act.as_view(), name="api-exception-act"),
    path("queues/", Queues.as_view(), name="api-queues"),
    path("incidents/", Incidents.as_view(), name="api-incidents"),
    path("reason-codes/", ReasonCodes.as_view(), name="api-reason-codes"),
    path("views/", SavedViews.as_view(), name="api-views"),
    path("views/<int:view_id>/", OneSavedView.as_view(), name="api-view"),
]
