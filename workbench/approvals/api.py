from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from access.domain.proposals import Status
from workbench.approvals import queue
from workbench.kit.api.base import Endpoint


class ReachedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(allow_null=True, help_text="Null for one that would be raised.")
    fate = serializers.CharField(help_text="ends, shrinks, changes or raised")
    kind = serializers.CharField()
    venue = serializers.CharField()
    order = serializers.CharField(allow_null=True)
    symbol = serializers.CharField()
    causes = serializers.ListField(child=serializers.CharField())
    currency = serializers.CharField(allow_null=True)
    value_before = serializers.CharField(allow_null=True)
    value_after = serializers.CharField(allow_null=True)
    needs_two = serializers.CharField(allow_null=True, help_text="Why one person may not end or shrink it.")
    escalated = serializers.BooleanField()


class ImpactSerializer(serializers.Serializer[Any]):
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Of all its exceptions, by fate.")
    exceptions = ReachedSerializer(many=True, help_text="All that need two people, and the largest 200 of the rest.")


class WaitingSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="proposal.id")
    kind = serializers.CharField(help_text="Such as decision, upload, withdrawal, change or sign-off.")
    deed = serializers.CharField(source="proposal.content.deed")
    why = serializers.CharField(source="proposal.content.why", allow_blank=True)
    reason = serializers.CharField(source="proposal.content.reason", allow_blank=True)
    page = serializers.CharField(help_text="The page of what it is about.")
    proposed_by = serializers.CharField(source="proposal.proposed_by")
    proposed_at = serializers.DateTimeField(source="proposal.proposed_at")
    status = serializers.CharField(source="proposal.status", help_text=", ".join(Status))


class WaitingInFullSerializer(WaitingSerializer):
    particulars = serializers.ListField(source="proposal.content.particulars", child=serializers.CharField())
    impact = ImpactSerializer(allow_null=True, help_text="What it would do to exceptions, if it can do anything.")
    decided_by = serializers.CharField(source="proposal.decided_by", allow_null=True)
    decided_at = serializers.DateTimeField(source="proposal.decided_at", allow_null=True)
    decision_note = serializers.CharField(source="proposal.decision_note", allow_blank=True)


class ApprovalNoteSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(default="", allow_blank=True, help_text="A rejection needs one.")


class Waiting(Endpoint):
    needs = {"GET": "read"}
    filter_backends = ()

    @extend_schema(responses=WaitingSerializer(many=True))
    def get(self, request: Request) -> Response:
        """All that waits for a second person, oldest first."""
        items = queue.items(self.paginate_queryset(queue.waiting()) or [])
        return self.get_paginated_response(WaitingSerializer(items, many=True).data)


class OneWaiting(Endpoint):
    needs = {"GET": "read"}
    serializer_class = WaitingInFullSerializer

    def get(self, request: Request, proposal_id: int) -> Response:
        return Response(WaitingInFullSerializer(queue.item(proposal_id)).data)


class Answer(Endpoint):
    needs = {"POST": "decide"}

    @extend_schema(request=ApprovalNoteSerializer, responses=WaitingInFullSerializer)
    def post(self, request: Request, proposal_id: int, outcome: Status) -> Response:
        """Somebody else approves or rejects a proposal. Its proposer withdraws it."""
        item, note = queue.item(proposal_id), self.valid(ApprovalNoteSerializer)["note"]
        if outcome is Status.APPROVED:
            item.approve(self.actor, note)
        else:
            item.decline(self.actor, outcome, note)
        return Response(WaitingInFullSerializer(queue.item(proposal_id)).data)


urlpatterns = [
    path("", Waiting.as_view(), name="api-approvals"),
    path("<int:proposal_id>/", OneWaiting.as_view(), name="api-approval"),
    path("<int:proposal_id>/approve/", Answer.as_view(), {"outcome": Status.APPROVED}, name="api-approval-approve"),
    path("<int:proposal_id>/reject/", Answer.as_view(), {"outcome": Status.REJECTED}, name="api-approval-reject"),
    path("<int:proposal_id>/withdraw/", Answer.as_view(), {"outcome": Status.WITHDRAWN}, name="api-approval-withdraw"),
]
