from typing import Any

import msgspec
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from escalation.domain import edits
from escalation.operations import changes, previews
from escalation.queries import changes as stored
from workbench.kit.api.base import Endpoint


class VersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(help_text="The log entry that made it, or 0 for the defaults.")
    content = serializers.DictField()


class DraftSerializer(VersionSerializer):
    """The whole new document, and the version from which it was made."""

    document = serializers.ChoiceField(["policy", "settings"])


class NewProposalSerializer(DraftSerializer):
    reason = serializers.CharField()


class EditSerializer(serializers.Serializer[Any]):
    path = serializers.ListField(child=serializers.CharField())
    before = serializers.JSONField(allow_null=True)
    after = serializers.JSONField(allow_null=True)


class PreviewSerializer(serializers.Serializer[Any]):
    edits = EditSerializer(many=True)
    preview = serializers.DictField(help_text="What the change would do to open exceptions.")


class ProposalSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    document = serializers.CharField(source="content.document")
    edits = EditSerializer(many=True, source="content.edits")
    preview = serializers.DictField(source="content.preview")
    reason = serializers.CharField(source="content.reason")
    status = serializers.CharField(help_text="pending, approved, rejected or withdrawn")
    proposed_by = serializers.CharField()
    proposed_at = serializers.DateTimeField()
    decided_by = serializers.CharField(allow_null=True)
    decided_at = serializers.DateTimeField(allow_null=True)
    decision_note = serializers.CharField(allow_blank=True)


class DeclineSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()


class InForce(Endpoint):
    needs = {"GET": "read"}
    serializer_class = VersionSerializer

    def get(self, request: Request, name: edits.Name) -> Response:
        version, document = stored.in_force(name)
        return Response({"version": version, "content": msgspec.to_builtins(document)})


class Preview(Endpoint):
    needs = {"POST": "propose-change"}

    @extend_schema(request=DraftSerializer, responses=PreviewSerializer)
    def post(self, request: Request) -> Response:
        """What a change would alter, and what it would have done. Nothing is stored."""
        fields = self.valid(DraftSerializer)
        document = stored.document_from(fields["document"], fields["content"])
        found = {"edits": changes.edits_for(document, fields["version"]), "preview": previews.of(document)}
        return Response(PreviewSerializer(found).data)


class Proposals(Endpoint):
    needs = {"GET": "read", "POST": "propose-change"}
    filter_backends = ()

    @extend_schema(parameters=[OpenApiParameter("pending", bool)], responses=ProposalSerializer(many=True))
    def get(self, request: Request) -> Response:
        entries = self.paginate_queryset(stored.proposal_entries(pending=request.GET.get("pending") == "true"))
        return self.get_paginated_response(ProposalSerializer(stored.proposals(list(entries or [])), many=True).data)

    @extend_schema(request=NewProposalSerializer, responses={201: ProposalSerializer})
    def post(self, request: Request) -> Response:
        fields = self.valid(NewProposalSerializer)
        document = stored.document_from(fields["document"], fields["content"])
        proposal = changes.propose(self.actor, document, fields["reason"], fields["version"])
        return Response(ProposalSerializer(proposal).data, status=201)


class OneProposal(Endpoint):
    needs = {"GET": "read"}
    serializer_class = ProposalSerializer

    def get(self, request: Request, proposal_id: int) -> Response:
        return Response(ProposalSerializer(stored.proposal(proposal_id)).data)


class Approval(Endpoint):
    needs = {"POST": "approve-change"}

    @extend_schema(request=None, responses=ProposalSerializer)
    def post(self, request: Request, proposal_id: int) -> Response:
        return Response(ProposalSerializer(changes.approve(self.actor, proposal_id)).data)


class Declining(Endpoint):
    needs = {"POST": "propose-change"}

    @extend_schema(request=DeclineSerializer, responses=ProposalSerializer)
    def post(self, request: Request, proposal_id: int) -> Response:
        """Withdraws your own proposal, or rejects another's."""
        proposal = changes.decline(self.actor, proposal_id, **self.valid(DeclineSerializer))
        return Response(ProposalSerializer(proposal).data)


urlpatterns = [
    path("policy/", InForce.as_view(), {"name": "policy"}, name="api-policy"),
    path("settings/", InForce.as_view(), {"name": "settings"}, name="api-settings"),
    path("changes/", Proposals.as_view(), name="api-changes"),
    path("changes/preview/", Preview.as_view(), name="api-change-preview"),
    path("changes/<int:proposal_id>/", OneProposal.as_view(), name="api-change"),
    path("changes/<int:proposal_id>/approve/", Approval.as_view(), name="api-change-approve"),
    path("changes/<int:proposal_id>/decline/", Declining.as_view(), name="api-change-decline"),
]
