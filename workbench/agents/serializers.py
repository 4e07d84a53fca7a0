from typing import Any, get_args

from rest_framework import serializers

from escalation.domain.gate.case_file import Action
from escalation.domain.gate.proposals import MAX_REASON
from workbench.kit.api.fields import ExactField


class LeaseSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    exception_id = serializers.IntegerField(source="case_id")
    expires_at = serializers.DateTimeField()


class GrantSerializer(serializers.Serializer[Any]):
    lease = LeaseSerializer(allow_null=True, help_text="Null when nothing awaits an outside agent.")


class AgentProposalSerializer(serializers.Serializer[Any]):
    action = serializers.CharField(help_text=f"One of the case file's actions: {', '.join(get_args(Action))}.")
    reason = serializers.CharField(max_length=MAX_REASON)
    fill_ids = serializers.ListField(child=serializers.IntegerField(), required=False)
    position = ExactField(required=False, allow_null=True, help_text="A break must state it.")
    cash = ExactField(required=False, allow_null=True, help_text="A break must state it.")
    alternatives = serializers.ListField(child=serializers.IntegerField(), required=False)


class SuggestedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    status = serializers.CharField()
    tier = serializers.CharField()
    version = serializers.IntegerField()
    suggestion = serializers.JSONField(allow_null=True)


class ConfirmedSerializer(SuggestedSerializer):
    proposal = serializers.JSONField(allow_null=True, help_text="Set where a second person must approve.")


class SuggestionSeenSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(help_text="The exception's, as it was seen.")


class SuggestionRejectionSerializer(SuggestionSeenSerializer):
    note = serializers.CharField(default="", allow_blank=True)


class AgentLimitSerializer(serializers.Serializer[Any]):
    currency = serializers.CharField()
    limit = ExactField()
    cap = ExactField()
    used = ExactField()


class AutonomySerializer(serializers.Serializer[Any]):
    stopped = serializers.BooleanField()
    agents = serializers.ListField(child=serializers.CharField(), read_only=True)
    limits = AgentLimitSerializer(many=True, read_only=True)


class ScoreSerializer(serializers.Serializer[Any]):
    agent = serializers.CharField()
    kind = serializers.CharField(help_text="The exceptions' class.")
    causes = serializers.CharField()
    confirmed = serializers.IntegerField()
    closed_alone = serializers.IntegerField()
    rejected = serializers.IntegerField()
    closed_by_rule = serializers.IntegerField()
    overtaken = serializers.IntegerField(help_text="Voided by new facts or a rival, before anybody decided.")
    escalated = serializers.IntegerField()
    failed = serializers.IntegerField()
    undecided = serializers.IntegerField()
    seconds_to_decision = serializers.SerializerMethodField(help_text="The median.")

    def get_seconds_to_decision(self, row: dict[str, Any]) -> float | None:
        return None if row["time_to_decision"] is None else row["time_to_decision"].total_seconds()


class DraftRuleSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="habit.id")
    venue = serializers.CharField(source="habit.venue")
    source_side = serializers.CharField(source="habit.side")
    habit = serializers.CharField(source="habit.text")
    learned_from = serializers.ListField(source="case_ids", child=serializers.IntegerField())
    change_id = serializers.IntegerField(allow_null=True, help_text="Its proposal, while that awaits approval.")


class RehearsalSerializer(serializers.Serializer[Any]):
    draft = DraftRuleSerializer()
    closes = serializers.ListField(child=serializers.IntegerField(), help_text="Open exceptions.")
    repeats = serializers.ListField(child=serializers.IntegerField(), help_text="Past matches that it would have made.")
    contradicts = serializers.DictField(child=serializers.CharField(), help_text="Why, by exception.")


class DraftProposedSerializer(serializers.Serializer[Any]):
    change_id = serializers.IntegerField(source="id")
    status = serializers.CharField()
