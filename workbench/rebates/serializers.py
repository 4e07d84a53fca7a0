from typing import Any

from rest_framework import serializers as s

from escalation.domain.decisions import LONGEST_NOTE
from rebates.domain.periods import ALWAYS_US, NEVER_US
from workbench.kit.api.fields import ExactField, MicrosecondsField

Shape = s.Serializer[Any]


class EdgeField(MicrosecondsField):
    """The start or end of a span, which is null if it has none."""

    def __init__(self, source: str) -> None:
        super().__init__(source=source, allow_null=True)

    def to_representation(self, value: Any) -> Any:
        return None if value in (ALWAYS_US, NEVER_US) else super().to_representation(value)


class RoundedField(s.CharField):
    def to_representation(self, value: Any) -> str:
        return f"{value:f}"


class NewDealSerializer(Shape):
    deal_id = s.CharField()
    partner = s.CharField(required=False, help_text="A cancellation needs only deal_id, time and action.")
    lots = ExactField(required=False)
    time = s.DateTimeField()
    symbol = s.CharField(required=False)
    action = s.CharField(required=False, help_text="new (the default) or cancel")


class NewPartnerSerializer(Shape):
    partner = s.CharField()
    programme = s.CharField()
    master = s.CharField(required=False)
    effective_from = s.CharField(required=False, help_text="A date in the programme's zone, or a time.")


class RebateTierSerializer(Shape):
    from_lots = ExactField()
    per_lot = ExactField()


class ProgrammeSerializer(Shape):
    name = s.CharField()
    currency = s.CharField()
    period = s.CharField(help_text="month, quarter or lifetime")
    timezone = s.CharField(required=False)
    attribute_to = s.CharField(required=False, help_text="direct or master")
    tiers = RebateTierSerializer(many=True)
    decimals = s.IntegerField(required=False, allow_null=True)


class NewProgrammeSerializer(ProgrammeSerializer):
    effective_from = s.CharField(required=False, help_text="A date in the programme's zone, or a time.")


class ProgrammeVersionSerializer(Shape):
    id = s.IntegerField()
    effective_from = EdgeField("effective_us")
    programme = ProgrammeSerializer()


class UnreadLineSerializer(Shape):
    line = s.IntegerField()
    reason = s.CharField()


class RebateReceiptSerializer(Shape):
    unread = s.IntegerField(help_text="How many rows were quarantined.")
    quarantined = UnreadLineSerializer(many=True, help_text="The first hundred of them.")


class DealsReceiptSerializer(RebateReceiptSerializer):
    deals = s.IntegerField()
    cancellations = s.IntegerField()
    repeats = s.IntegerField()
    conflicts = s.IntegerField(help_text="Of the deals, those held because an earlier one has their id.")
    held = s.IntegerField(help_text="Rows that wait for terms or for a person, whatever the cause.")
    held_by_cause = s.DictField(child=s.IntegerField())
    dismissed = s.IntegerField(help_text="Of the repeats, deals that were dismissed. They earn nothing until restored.")
    not_deals = s.IntegerField(help_text="MetaTrader's balance rows.")
    loaded_before = s.BooleanField()


class TermsChangeSerializer(Shape):
    name = s.CharField()
    effective_from = s.CharField(allow_null=True)


class TermsReceiptSerializer(RebateReceiptSerializer):
    changes = TermsChangeSerializer(many=True)
    effect = s.ListField(child=s.CharField(), help_text="Each change with its date, and what it does to statements.")
    warnings = s.ListField(child=s.CharField(), help_text="An unknown programme or master, a loop, or an old line.")
    is_correction = s.BooleanField(help_text="It alters what deals have earned.")
    proposal = s.IntegerField(allow_null=True, help_text="Set if the changes wait for a second supervisor.")


class TermsQuerySerializer(Shape):
    preview = s.BooleanField(default=False, help_text="Only say what would change.")
    reason = s.CharField(required=False, max_length=LONGEST_NOTE, help_text="Needed for a correction.")


class StatementSerializer(Shape):
    id = s.CharField(help_text="Text, because it is too long for JavaScript's numbers.")
    partner = s.CharField()
    programme = s.CharField()
    period = s.CharField()
    currency = s.CharField()
    deals = s.IntegerField()
    lots = ExactField()
    earned = ExactField(help_text="The exact sum of the postings.")
    carried = ExactField(help_text="Approved changes to closed periods, which this one pays.")
    brought_forward = ExactField(help_text="What earlier statements fell short of zero.")
    carried_forward = ExactField(help_text="What this one falls short of zero, which a later one takes off.")
    total = RoundedField(help_text="What is payable. It is fixed once the period is closed.")
    closed = s.BooleanField()
    unapproved = ExactField(help_text="The change since the close that waits for a supervisor.")


class TierProgressSerializer(Shape):
    rate = ExactField()
    next_rate = ExactField(allow_null=True)
    next_from_lots = ExactField(allow_null=True)
    lots_to_go = ExactField(allow_null=True)


class PartnerStandingSerializer(Shape):
    statement = StatementSerializer()
    progress = TierProgressSerializer()


class RebateAdjustmentSerializer(Shape):
    period = s.CharField(help_text="The closed period that changed.")
    amount = ExactField()
    paid_in = s.CharField(allow_null=True, help_text="Null if it was declined.")
    by = s.CharField()
    reason = s.CharField()


class StatementDetailSerializer(PartnerStandingSerializer):
    adjustments = RebateAdjustmentSerializer(many=True)


class MembershipSerializer(Shape):
    programme = s.CharField()
    master = s.CharField(allow_null=True)
    effective_from = EdgeField("effective_us")


class PartnerSerializer(Shape):
    name = s.CharField()
    terms = MembershipSerializer()
    masters = s.ListField(child=s.CharField(), help_text="Upwards.")
    history = MembershipSerializer(many=True)
    latest = PartnerStandingSerializer(allow_null=True, help_text="The latest period in which it was credited.")


class PostingSerializer(Shape):
    id = s.IntegerField()
    kind = s.CharField(help_text="accrual, correction or reversal")
    statement = s.CharField()
    deal_id = s.CharField()
    time = MicrosecondsField(source="valid_us")
    lots = ExactField()
    rate = ExactField()
    amount = ExactField(help_text="What this posting adds.")
    check_id = s.IntegerField(allow_null=True)


class BoundaryCheckSerializer(Shape):
    id = s.IntegerField()
    from_lots = ExactField()
    crossing_deal_id = s.CharField(allow_null=True)
    crossing_time = MicrosecondsField(source="crossing_us", allow_null=True)
    examined_from = MicrosecondsField(source="from_us")
    examined_to = MicrosecondsField(source="to_us")
    deals_read = s.IntegerField()
    corrections = s.IntegerField()
    amount = ExactField()


class PeriodNameSerializer(Shape):
    programme = s.CharField()
    period = s.CharField()


class RebatePeriodSerializer(PeriodNameSerializer):
    starts = EdgeField("starts_us")
    ends = EdgeField("ends_us")
    closed = s.BooleanField()
    partners = s.IntegerField()
    deals = s.IntegerField(source="all_deals")
    lots = ExactField(source="all_lots")
    payable = RoundedField()
    currency = s.CharField()
    awaiting = s.IntegerField(help_text="Statements with a change that waits for approval.")


class StoredDealSerializer(Shape):
    id = s.IntegerField()
    deal_id = s.CharField()
    partner = s.CharField(allow_null=True)
    lots = ExactField(allow_null=True)
    time = MicrosecondsField(source="valid_us")
    symbol = s.CharField(allow_null=True)
    action = s.CharField()


class HeldRowSerializer(Shape):
    id = s.IntegerField()
    cause = s.CharField()
    detail = s.CharField()
    file = s.CharField()
    line = s.IntegerField()
    deal = StoredDealSerializer()


class DismissedRowSerializer(Shape):
    id = s.IntegerField()
    file = s.CharField()
    line = s.IntegerField()
    deal = StoredDealSerializer()
    by = s.CharField()
    reason = s.CharField()


class DealArrivalSerializer(Shape):
    row = StoredDealSerializer()
    file = s.CharField()
    stored_at = s.DateTimeField()
    state = s.CharField(help_text="waiting, accrued, held, dismissed, replaced, withdrawn, cancelled or cancellation")


class DealHistorySerializer(Shape):
    arrivals = DealArrivalSerializer(many=True)
    postings = PostingSerializer(many=True)


class RebateReasonSerializer(Shape):
    reason = s.CharField(max_length=LONGEST_NOTE)


class HeldDismissalSerializer(RebateReasonSerializer):
    held_rows = s.ListField(child=s.IntegerField(min_value=0, max_value=2**62), max_length=10_000)


class RestorationSerializer(RebateReasonSerializer):
    dismissed_rows = s.ListField(child=s.IntegerField(min_value=0, max_value=2**62), max_length=10_000)


class ChangeDecisionSerializer(RebateReasonSerializer):
    amount = s.DecimalField(None, None, help_text="The statement's `unapproved`, as you saw it.")
    approve = s.BooleanField()
