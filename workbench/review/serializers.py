"""What the API takes and gives. The pages' forms are read by the same rules."""

from typing import Any

from django.utils import timezone
from rest_framework import serializers

from escalation.domain.decisions import LONGEST_NOTE
from escalation.models import Case
from escalation.operations.deciding.acting import MOST_AT_ONCE
from escalation.queries import exports
from workbench.kit.api.fields import ExactField
from workbench.review.operations import ACTIONS

Fields = dict[str, serializers.Field[Any, Any, Any, Any]]
_LARGEST_ID = 2**62


def _ids(help_text: str) -> serializers.ListField:
    number = serializers.IntegerField(min_value=1, max_value=_LARGEST_ID)
    return serializers.ListField(child=number, required=False, max_length=MOST_AT_ONCE, help_text=help_text)


def _text(help_text: str, longest: int = 300) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=longest, help_text=help_text)


class NewOrderSerializer(serializers.Serializer[Any]):
    client_order_id = serializers.CharField(max_length=200)
    qty = ExactField()


class ExceptionActionSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(ACTIONS)
    version = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=_LARGEST_ID,
        help_text="Needed for a decision: the version that you saw. For several exceptions, the highest of them.",
    )
    reason = _text("A reason code: see /reason-codes/.")
    note = _text("Free text.", LONGEST_NOTE)
    to = _text("For assign: the name of an operator or supervisor.")
    with_ids = _ids("For match: the other exceptions whose fills it takes in.")
    fill_ids = _ids("For match or link: only these fills, rather than all.")
    key = _text("For link: the order's key.")
    alias = serializers.BooleanField(required=False, help_text="For link: later fills with that id follow too.")
    qty = ExactField(required=False, help_text="For adjust: what it adds to the position, if not the whole difference.")
    order = NewOrderSerializer(required=False, help_text="For register-order.")


class BulkActionSerializer(ExceptionActionSerializer):
    ids = _ids("The exceptions to act on.")
    matching = _text("Instead of ids: the list's query string, such as venue=XNYS&cause=price.", 2_000)
    count = serializers.IntegerField(
        required=False, min_value=0, help_text="With matching: refuse if more than so many match by now."
    )
    preview = serializers.BooleanField(required=False, help_text="Only report what would happen.")


class RiskDeltaSerializer(serializers.Serializer[Any]):
    position = ExactField()
    cash = ExactField()


class ExceptionSerializer(serializers.ModelSerializer[Case]):
    qty = ExactField()
    price = ExactField()
    value = ExactField()
    multiplier = ExactField()
    risk_delta = RiskDeltaSerializer(source="*")
    status = serializers.CharField()
    owner = serializers.SerializerMethodField()
    other_positions = serializers.SerializerMethodField()

    class Meta:
        model = Case
        fields = (
            *("id", "causes", "status", "tier", "venue", "symbol", "key", "client_order_id", "unknown_id"),
            *("firm_exec_ids", "exchange_exec_ids", "firm_fill_ids", "exchange_fill_ids"),
            *("qty", "price", "value", "currency", "risk_delta", "suggestion"),
            *("multiplier", "valuation", "other_positions", "side", "account", "trade_date", "sources"),
            *("version", "queue", "route", "crossed", "policy_version", "raised_at", "due_at", "resolved_at"),
            *("owner", "claimed_until", "escalated", "break_reason", "proposal", "resolution", "previous_id"),
            "answers_due",
        )

    def get_fields(self) -> Fields:
        return {"class": serializers.CharField(source="kind"), **super().get_fields()}

    def get_other_positions(self, case: Case) -> str | None:
        return exports.other_positions(case.other_positions)

    def get_owner(self, case: Case) -> str | None:
        return case.holder_at(timezone.now())


class HappeningSerializer(serializers.Serializer[Any]):
    seq = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField()
    kind = serializers.CharField()
    title = serializers.CharField()
    details = serializers.CharField()
    note = serializers.CharField()
    changes = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()), help_text="What changed, from what, to what."
    )


class ComparedFillSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    exec_id = serializers.CharField(allow_null=True)
    symbol = serializers.CharField()
    side = serializers.CharField()
    qty = ExactField()
    price = ExactField()
    currency = serializers.CharField(allow_null=True)
    valid_time = serializers.DateTimeField()


class ComparisonSerializer(serializers.Serializer[Any]):
    firm = ComparedFillSerializer(allow_null=True)
    exchange = ComparedFillSerializer(allow_null=True)
    differs = serializers.ListField(child=serializers.CharField())


class ExceptionDetailSerializer(ExceptionSerializer):
    summary = serializers.CharField()
    comparison = ComparisonSerializer(many=True, help_text="The fills in question, after each source's settings.")
    history = HappeningSerializer(many=True)

    class Meta(ExceptionSerializer.Meta):
        fields = (*ExceptionSerializer.Meta.fields, "summary", "comparison", "history")  # type: ignore[assignment]


class StaleSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    changes = HappeningSerializer(many=True, required=False)


class AmountSerializer(serializers.Serializer[Any]):
    currency = serializers.CharField(allow_null=True)
    value = ExactField()


class VerdictSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    why = serializers.CharField()


class BulkReportSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(help_text="Send it back to carry out exactly what a preview showed.")
    done = serializers.ListField(child=serializers.IntegerField())
    awaiting_approval = VerdictSerializer(many=True)
    refused = VerdictSerializer(many=True)
    values = AmountSerializer(many=True, help_text="Of those that are not refused.")


class QueueSerializer(serializers.Serializer[Any]):
    queue = serializers.CharField()
    count = serializers.IntegerField()


class ReasonCodeSerializer(serializers.Serializer[Any]):
    action = serializers.CharField()
    code = serializers.CharField()
    meaning = serializers.CharField()


class IncidentSerializer(serializers.Serializer[Any]):
    venue = serializers.CharField()
    causes = serializers.ListField(child=serializers.CharField())
    since = serializers.DateTimeField()
    until = serializers.DateTimeField()
    count = serializers.IntegerField()
    values = AmountSerializer(many=True)
    silent_feed = serializers.CharField(help_text="If a silent feed caused them all, the route that says so.")
    owners = serializers.ListField(child=serializers.CharField())
    matching = serializers.CharField(help_text="The query string that lists its exceptions, or acts on them all.")

    def get_fields(self) -> Fields:
        return {"class": serializers.CharField(source="kind"), **super().get_fields()}


class SavedViewSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    query = serializers.CharField(allow_blank=True)
