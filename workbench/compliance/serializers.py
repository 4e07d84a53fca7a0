from typing import Any

from rest_framework import serializers

from compliance.queries import trail
from journal.models import Entry


class TrailEntrySerializer(serializers.ModelSerializer[Entry]):
    sentence = serializers.SerializerMethodField()
    body = serializers.JSONField()

    class Meta:
        model = Entry
        fields = ("seq", "at", "actor", "kind", "subject", "tags", "sentence", "body", "hash")

    def get_sentence(self, entry: Entry) -> str:
        return trail.Told(entry).sentence


class StoryStepSerializer(serializers.Serializer[Any]):
    entry = TrailEntrySerializer(source="told.entry")
    policy_version = serializers.IntegerField()
    settings_version = serializers.IntegerField()
    lines = serializers.ListField(child=serializers.IntegerField(), help_text="The order's rows in a batch's original.")


class VerificationSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    seconds = serializers.FloatField()
    whole = serializers.BooleanField()
    fault = serializers.CharField(allow_null=True)
    caveats = serializers.ListField(child=serializers.CharField())


class CheckpointSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField()
    hash = serializers.CharField()
    at = serializers.CharField()
    key = serializers.CharField()
    signature = serializers.CharField()


class StandingSerializer(serializers.Serializer[Any]):
    verdict = VerificationSerializer(allow_null=True)
    is_requested = serializers.BooleanField()
    entries = serializers.IntegerField()
    checkpoints = CheckpointSerializer(many=True)
    failures = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="The time and finding of each verification that has failed.",
    )


class PackSpanSerializer(serializers.Serializer[Any]):
    first_day = serializers.DateField(default=None)
    last_day = serializers.DateField(default=None)


class SignOffSerializer(serializers.Serializer[Any]):
    venue = serializers.CharField()
    day = serializers.DateField()
    status = serializers.CharField(help_text="open, awaiting-approval, signed-off or changed")
    version = serializers.IntegerField()
    requested_by = serializers.CharField(allow_null=True)
    approved_by = serializers.CharField(allow_null=True)
    approved_at = serializers.DateTimeField(allow_null=True)


class CarriedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    reason = serializers.CharField()


class DaySerializer(SignOffSerializer):
    carried = CarriedSerializer(many=True, help_text="What its sign-off carried forward.")
    changes = serializers.ListField(child=serializers.CharField(), help_text="How it differs from what was signed.")
    open_exceptions = serializers.ListField(child=serializers.IntegerField())
    missing_sources = serializers.ListField(child=serializers.CharField())
    obstacles = serializers.ListField(child=serializers.CharField())


class SignOffRequestSerializer(serializers.Serializer[Any]):
    carried = CarriedSerializer(many=True, default=list)
    other_reason = serializers.CharField(default="", allow_blank=True, help_text="For the open exceptions not listed.")
    nothing_to_report = serializers.BooleanField(default=False, help_text="The missing sources had no fills.")
    note = serializers.CharField(default="", allow_blank=True)


class SignOffAnswerSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()
    approve = serializers.BooleanField()
    reason = serializers.CharField(default="", allow_blank=True, help_text="Needed to send it back.")
