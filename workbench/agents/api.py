from typing import get_args

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from agents.domain import look_ups
from agents.operations import drafts, leases, suggestions
from agents.operations.scorecard import catch_up
from agents.queries import drafts as stored_drafts
from agents.queries import leases as stored_leases
from agents.queries import scorecard
from escalation.operations import gate
from workbench.agents import serializers as shapes
from workbench.kit.api.base import Endpoint, Unpaged


class Leases(Endpoint):
    needs = {"POST": "suggest"}

    @extend_schema(request=None, responses=shapes.GrantSerializer)
    def post(self, request: Request) -> Response:
        """Leases the next exception that awaits an outside agent."""
        return Response(shapes.GrantSerializer({"lease": leases.grant(self.actor)}).data)


class LeasedCase(Endpoint):
    needs = {"GET": "suggest"}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, lease_id: int) -> Response:
        """The case file: class, causes, fills, candidates, precedents, and the actions that are open."""
        return Response(stored_leases.case_file(stored_leases.held_by(self.actor.name, lease_id))[1])


class LookUp(Endpoint):
    needs = {"GET": "suggest"}

    @extend_schema(
        description=look_ups.DESCRIPTION,
        parameters=[
            OpenApiParameter("what", enum=get_args(look_ups.What), required=True),
            OpenApiParameter("symbol"),
            OpenApiParameter("minutes", int),
        ],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request, lease_id: int) -> Response:
        return Response(leases.look_up(self.actor, lease_id, dict(request.query_params.items())))


class Answer(Endpoint):
    needs = {"POST": "suggest"}

    @extend_schema(request=shapes.AgentProposalSerializer, responses=shapes.SuggestedSerializer)
    def post(self, request: Request, lease_id: int) -> Response:
        """One answer for each lease. If it is refused (400) or stale (409), a person gets the exception."""
        # The gate reads the body itself, so that a malformed answer goes on the log too.
        return Response(shapes.SuggestedSerializer(leases.propose(self.actor, lease_id, request.data)).data)


class Confirmation(Endpoint):
    needs = {"POST": "decide"}

    @extend_schema(request=shapes.SuggestionSeenSerializer, responses=shapes.ConfirmedSerializer)
    def post(self, request: Request, case_id: int) -> Response:
        """Makes the suggested decision. The answer is the first exception that the suggestion names."""
        case = suggestions.confirm(self.actor, case_id, **self.valid(shapes.SuggestionSeenSerializer))
        return Response(shapes.ConfirmedSerializer(case).data)


class Rejection(Endpoint):
    needs = {"POST": "decide"}

    @extend_schema(request=shapes.SuggestionRejectionSerializer, responses=shapes.SuggestedSerializer)
    def post(self, request: Request, case_id: int) -> Response:
        case = suggestions.reject(self.actor, case_id, **self.valid(shapes.SuggestionRejectionSerializer))
        return Response(shapes.SuggestedSerializer(case).data)


class Autonomy(Endpoint):
    needs = {"GET": "read", "PUT": "switch-agents"}
    serializer_class = shapes.AutonomySerializer

    def get(self, request: Request) -> Response:
        """The switch, and the limits for unilateral action with today's use."""
        return Response(shapes.AutonomySerializer(scorecard.autonomy()).data)

    def put(self, request: Request) -> Response:
        """Stops or resumes all unilateral action, at once."""
        gate.switch(self.actor, **self.valid(shapes.AutonomySerializer))
        return self.get(request)


class Scorecard(Unpaged):
    @extend_schema(responses=shapes.ScoreSerializer(many=True))
    def get(self, request: Request) -> Response:
        catch_up()
        return Response(shapes.ScoreSerializer(scorecard.rows(), many=True).data)


class Drafts(Unpaged):
    @extend_schema(responses=shapes.DraftRuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The rules that people's decisions suggest."""
        return Response(shapes.DraftRuleSerializer(stored_drafts.drafts(), many=True).data)


class OneDraft(Endpoint):
    needs = {"GET": "read", "POST": "propose-change"}

    @extend_schema(responses=shapes.RehearsalSerializer)
    def get(self, request: Request, draft_id: str) -> Response:
        """Replays the draft over history."""
        rehearsal = stored_drafts.rehearse(draft_id)
        ids = {name: [case.id for case in getattr(rehearsal, name)] for name in ("closes", "repeats")}
        contradicts = {case.id: why for case, why in rehearsal.contradicts}
        return Response(shapes.RehearsalSerializer({"draft": rehearsal.draft, "contradicts": contradicts, **ids}).data)

    @extend_schema(request=None, responses={201: shapes.DraftProposedSerializer})
    def post(self, request: Request, draft_id: str) -> Response:
        """Proposes the draft as a change to settings."""
        return Response(shapes.DraftProposedSerializer(drafts.propose(self.actor, draft_id)).data, status=201)


urlpatterns = [
    path("agents/leases/", Leases.as_view(), name="api-leases"),
    path("agents/leases/<int:lease_id>/", LeasedCase.as_view(), name="api-lease"),
    path("agents/leases/<int:lease_id>/look-up/", LookUp.as_view(), name="api-lease-look-up"),
    path("agents/leases/<int:lease_id>/proposal/", Answer.as_view(), name="api-lease-proposal"),
    path("agents/autonomy/", Autonomy.as_view(), name="api-agent-autonomy"),
    path("agents/scorecard/", Scorecard.as_view(), name="api-agent-scorecard"),
    path("agents/rules/", Drafts.as_view(), name="api-draft-rules"),
    path("agents/rules/<slug:draft_id>/", OneDraft.as_view(), name="api-draft-rule"),
    path("exceptions/<int:case_id>/suggestion/confirm/", Confirmation.as_view(), name="api-suggestion-confirm"),
    path("exceptions/<int:case_id>/suggestion/reject/", Rejection.as_view(), name="api-suggestion-reject"),
]
