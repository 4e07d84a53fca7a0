from io import BytesIO
from typing import Any

from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from rebates import tasks
from rebates.domain.files.deals import read_deals
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.partners import read_partners
from rebates.domain.files.programmes import ProgrammeFile, read_programme
from rebates.models import BoundaryCheck, HoldDecision, Posting
from rebates.operations import closing, deals, held, loading
from rebates.queries import documents, exports, holds, partners, periods, plans, terms
from workbench.kit.api.base import Endpoint, ListEndpoint, Unpaged
from workbench.kit.api.bodies import TABLE_FORMAT, TABLE_RESPONSES, raw_body
from workbench.rebates import downloads
from workbench.rebates import serializers as shapes
from workbench.rebates.filters import HoldFilter, PostingFilter, StatementFilter

MAX_BODY_BYTES = 16 << 20
TERMS_SCHEMA: dict[str, Any] = {
    "parameters": [shapes.TermsQuerySerializer],
    "responses": dict.fromkeys((200, 202), shapes.TermsReceiptSerializer),
}


def _body(request: Request) -> BytesIO:
    return BytesIO(raw_body(request, MAX_BODY_BYTES))


def _change_terms(view: Endpoint, programmes: list[ProgrammeFile], partner_files: list[ParsedFile]) -> Response:
    asked = view.valid(shapes.TermsQuerySerializer, view.request.query_params)
    answer: dict[str, Any] = {"changes": [], "unread": 0, "quarantined": [], "proposal": None}
    if asked["preview"]:
        plan = plans.plan(programmes, partner_files)
    else:
        load = loading.load(view.actor, programmes, partner_files, reason=asked.get("reason"))
        tasks.announce(load.runs)
        assert load.plan
        plan, answer = load.plan, {**vars(load.terms[0]), "proposal": load.proposal and load.proposal.id}
    answer |= {"effect": plan.lines(), "warnings": plan.warnings(), "is_correction": plan.is_correction}
    return Response(shapes.TermsReceiptSerializer(answer).data, 202 if answer["proposal"] else 200)


class Deals(Endpoint):
    needs = {"GET": "read", "POST": "send-deals"}

    @extend_schema(parameters=[OpenApiParameter("deal_id", required=True)], responses=shapes.DealHistorySerializer)
    def get(self, request: Request) -> Response:
        """Every row that came with a deal's id, and its postings."""
        arrivals, postings = holds.history(request.query_params.get("deal_id", ""))
        return Response(shapes.DealHistorySerializer({"arrivals": arrivals, "postings": postings}).data)

    @extend_schema(
        request=shapes.NewDealSerializer(many=True),
        parameters=[OpenApiParameter("timezone", description="For times that have no zone.")],
        responses=shapes.DealsReceiptSerializer,
    )
    def post(self, request: Request) -> Response:
        """Stores deals and cancellations for the workers, and answers once they are committed. It is safe to repeat."""
        deals.require_sender(self.actor)
        name, zone = f"deals from {self.actor.name}", request.query_params.get("timezone")
        load = loading.load(
            self.actor, deal_files=[read_deals(_body(request), name, timezone=zone, live=True)], live=True
        )
        tasks.announce(load.runs)
        return Response(shapes.DealsReceiptSerializer(load.deals[0]).data)


class Programmes(Unpaged):
    needs = {"GET": "read", "POST": "manage-rebates"}

    @extend_schema(responses=shapes.ProgrammeVersionSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every version of every programme."""
        return Response(shapes.ProgrammeVersionSerializer(terms.versions(), many=True).data)

    @extend_schema(request=shapes.NewProgrammeSerializer, **TERMS_SCHEMA)
    def post(self, request: Request) -> Response:
        """Adds a programme, or changes its rates from a date."""
        file = read_programme(_body(request), f"programme from {self.actor.name}", "json")
        return _change_terms(self, [file], [])


class Partners(Endpoint):
    needs = {"GET": "read", "POST": "manage-rebates"}
    filter_backends = ()

    @extend_schema(
        parameters=[OpenApiParameter("name", description="Part of a name.")],
        responses=shapes.PartnerSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """Partners, with their masters and their progress to the next tier."""
        page = self.paginate_queryset(partners.names(request.query_params.get("name", ""))) or []
        found = partners.described([row["name"] for row in page])
        return self.get_paginated_response(shapes.PartnerSerializer(found, many=True).data)

    @extend_schema(request=shapes.NewPartnerSerializer(many=True), **TERMS_SCHEMA)
    def post(self, request: Request) -> Response:
        """Adds partners, or changes their programme or master from a date. Those left out stay as they are."""
        return _change_terms(self, [], [read_partners(_body(request), f"partners from {self.actor.name}")])


class Statements(ListEndpoint):
    serializer_class = shapes.StatementSerializer
    filterset_class = StatementFilter
    queryset = periods.statements()


class OneStatement(Endpoint):
    needs = {"GET": "read"}
    serializer_class = shapes.StatementDetailSerializer

    def get(self, request: Request, statement_id: int) -> Response:
        [standing] = partners.standings([periods.statement(statement_id)])
        detail = {**vars(standing), "adjustments": periods.adjustments(statement_id)}
        return Response(self.get_serializer(detail).data)


class Postings(ListEndpoint):
    """A statement's accruals, corrections and reversals, in the true order of their deals."""

    serializer_class = shapes.PostingSerializer
    filterset_class = PostingFilter
    queryset = Posting.objects.none()

    def get_queryset(self) -> Any:
        return periods.postings(periods.statement(self.kwargs["statement_id"]).id)


class Checks(ListEndpoint):
    serializer_class = shapes.BoundaryCheckSerializer
    queryset = BoundaryCheck.objects.none()

    def get_queryset(self) -> Any:
        return periods.checks(periods.statement(self.kwargs["statement_id"]).id)


class ChangeDecision(Endpoint):
    needs = {"POST": "manage-rebates"}

    @extend_schema(request=shapes.ChangeDecisionSerializer, responses=shapes.StatementSerializer)
    def post(self, request: Request, statement_id: int) -> Response:
        """Approves a change to a closed statement, which the next open period then pays, or declines it."""
        closing.decide_change(self.actor, statement_id, **self.valid(shapes.ChangeDecisionSerializer))
        return Response(shapes.StatementSerializer(periods.statement(statement_id)).data)


class Periods(ListEndpoint):
    serializer_class = shapes.RebatePeriodSerializer
    queryset = periods.periods()


class PeriodClosing(Endpoint):
    needs = {"POST": "manage-rebates"}

    @extend_schema(request=shapes.PeriodNameSerializer, responses=shapes.RebatePeriodSerializer)
    def post(self, request: Request) -> Response:
        """Closes a period that has ended, and whose deals have all been accrued and checked."""
        named = self.valid(shapes.PeriodNameSerializer)
        closing.close_period(self.actor, **named)
        return Response(shapes.RebatePeriodSerializer(periods.periods().get(**named)).data)


class Held(ListEndpoint):
    serializer_class = shapes.HeldRowSerializer
    filterset_class = HoldFilter
    queryset = holds.holds()

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return holds.described(super().paginate_queryset(queryset) or [])


class HeldDismissal(Endpoint):
    needs = {"POST": "manage-rebates"}

    @extend_schema(request=shapes.HeldDismissalSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """The rows stay stored, and earn nothing unless they are restored."""
        held.dismiss(self.actor, **self.valid(shapes.HeldDismissalSerializer))
        return Response(status=204)


class Dismissed(ListEndpoint):
    serializer_class = shapes.DismissedRowSerializer
    filter_backends = ()
    queryset = HoldDecision.objects.none()

    def get_queryset(self) -> Any:
        return holds.dismissals()

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return holds.described_dismissals(super().paginate_queryset(queryset) or [])


class Restoring(Endpoint):
    needs = {"POST": "manage-rebates"}

    @extend_schema(request=shapes.RestorationSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Each row accrues, or is held again if it still has cause."""
        tasks.announce(held.restore(self.actor, **self.valid(shapes.RestorationSerializer)))
        return Response(status=204)


class HeldAcceptance(Endpoint):
    needs = {"POST": "manage-rebates"}

    @extend_schema(request=shapes.RebateReasonSerializer, responses={204: None})
    def post(self, request: Request, row_id: int) -> Response:
        """A conflicting, re-booked or far-future row counts, in place of any other with its id."""
        tasks.announce(held.accept(self.actor, row_id, **self.valid(shapes.RebateReasonSerializer)))
        return Response(status=204)


class Export(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(
        parameters=[
            OpenApiParameter("table", enum=list(exports.TABLES), default="rebates"),
            TABLE_FORMAT,
            *(OpenApiParameter(name) for name in ("partner", "programme", "period")),
        ],
        responses=TABLE_RESPONSES,
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """One line for each deal that stands, or for each statement."""
        return downloads.exported(request.query_params, request.query_params.get("as", "jsonl"))


class StatementDocument(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(
        parameters=[OpenApiParameter("as", enum=list(documents.FORMATS), default="pdf")],
        responses={(200, kind): OpenApiTypes.BINARY for kind in documents.FORMATS.values()},
    )
    def get(self, request: Request, statement_id: int) -> HttpResponseBase:
        """The partner's statement. A closed one is as it was closed."""
        return downloads.statement(statement_id, request.query_params.get("as", "pdf"))


class Payouts(Endpoint):
    needs = {"GET": "read"}

    @extend_schema(
        parameters=[
            OpenApiParameter("period", required=True),
            OpenApiParameter("programme"),
            OpenApiParameter("as", enum=[*documents.FORMATS, "zip"], default="csv"),
        ],
        responses={(200, kind): OpenApiTypes.BINARY for kind in (*documents.FORMATS.values(), "application/zip")},
    )
    def get(self, request: Request) -> HttpResponseBase:
        """A period's payout list, with totals. The zip also has each partner's statement."""
        return downloads.payouts(request.query_params, request.query_params.get("as", "csv"))


urlpatterns = [
    path("deals/", Deals.as_view(), name="api-rebate-deals"),
    path("programmes/", Programmes.as_view(), name="api-rebate-programmes"),
    path("partners/", Partners.as_view(), name="api-rebate-partners"),
    path("statements/", Statements.as_view(), name="api-rebate-statements"),
    path("statements/<int:statement_id>/", OneStatement.as_view(), name="api-rebate-statement"),
    path("statements/<int:statement_id>/postings/", Postings.as_view(), name="api-rebate-postings"),
    path("statements/<int:statement_id>/checks/", Checks.as_view(), name="api-rebate-checks"),
    path("statements/<int:statement_id>/decide/", ChangeDecision.as_view(), name="api-rebate-decide"),
    path("statements/<int:statement_id>/document/", StatementDocument.as_view(), name="api-rebate-document"),
    path("payouts/", Payouts.as_view(), name="api-rebate-payouts"),
    path("periods/", Periods.as_view(), name="api-rebate-periods"),
    path("periods/close/", PeriodClosing.as_view(), name="api-rebate-close"),
    path("held/", Held.as_view(), name="api-rebate-held"),
    path("held/dismiss/", HeldDismissal.as_view(), name="api-rebate-dismiss"),
    path("held/<int:row_id>/accept/", HeldAcceptance.as_view(), name="api-rebate-accept"),
    path("dismissed/", Dismissed.as_view(), name="api-rebate-dismissed"),
    path("dismissed/restore/", Restoring.as_view(), name="api-rebate-restore"),
    path("export/", Export.as_view(), name="api-rebate-export"),
]
