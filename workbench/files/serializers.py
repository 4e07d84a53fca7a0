from typing import Any

from rest_framework import serializers

from intake.kinds import KINDS
from intake.queries import cells, quarantine
from recon.models import QuarantinedRow


class LoadedFileSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    format = serializers.CharField()
    at = serializers.DateTimeField()
    loaded_by = serializers.CharField()
    withdrawn = serializers.BooleanField()
    details = serializers.DictField(help_text="Its kind, source and reading options, and its counts of rows.")


class WithdrawalSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField()


class NewUploadSerializer(serializers.Serializer[Any]):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))


class FileChoicesSerializer(serializers.Serializer[Any]):
    holds = serializers.ChoiceField(list(KINDS), source="kind", allow_blank=True)
    source = serializers.CharField(allow_blank=True, default="", max_length=100)  # type: ignore[assignment]
    reading = serializers.DictField(default=dict, help_text="Reading options, over those saved for the source.")


class UploadedFileSerializer(FileChoicesSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    size = serializers.IntegerField()
    loaded_file = serializers.IntegerField(source="batch_id", allow_null=True)
    already_stored = serializers.BooleanField()


class UploadSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    state = serializers.CharField(help_text="draft, awaiting-approval, queued, matching or done")
    complete = serializers.BooleanField(help_text="As suggested, until the load says otherwise.")
    infer_orders = serializers.BooleanField()
    rows_stored = serializers.IntegerField(help_text="Progress, while a large upload is being stored.")
    refusal = serializers.CharField(allow_blank=True, help_text="Why the last load stored nothing.")
    files = UploadedFileSerializer(many=True)


class FilePreviewSerializer(serializers.Serializer[Any]):
    format = serializers.CharField(allow_blank=True)
    header = serializers.ListField(child=serializers.CharField())
    mapping = serializers.DictField(help_text="For each column, the header that is read, or those that could be.")
    rows = serializers.ListField(child=serializers.DictField())
    rejects = serializers.ListField(child=serializers.DictField())
    refusal = serializers.CharField(allow_null=True)


class LoadSerializer(serializers.Serializer[Any]):
    complete = serializers.BooleanField(default=None, allow_null=True, help_text="Its fills have no grace.")
    infer_orders = serializers.BooleanField(default=None, allow_null=True)
    remember = serializers.BooleanField(
        default=False, help_text="Read later files with the same header in the same way."
    )


class QuarantinedRowSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    batch_id = serializers.IntegerField()
    file = serializers.CharField()
    line = serializers.IntegerField()
    state = serializers.CharField(help_text=", ".join(quarantine.STATES))
    reason = serializers.CharField()
    text = serializers.CharField(allow_null=True)
    columns = serializers.SerializerMethodField()

    def get_columns(self, row: QuarantinedRow) -> dict[str, str]:
        return cells.fields_of(row)


class QuarantineQuerySerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(quarantine.STATES, default="quarantined")
    file = serializers.IntegerField(required=False, min_value=0, max_value=2**62)


class RowCorrectionSerializer(serializers.Serializer[Any]):
    columns = serializers.DictField(child=serializers.CharField(allow_blank=True), help_text="Those to change.")


class RowDismissalSerializer(WithdrawalSerializer):
    rows = serializers.ListField(child=serializers.IntegerField(min_value=0, max_value=2**62))
