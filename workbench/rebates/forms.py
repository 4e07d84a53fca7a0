from typing import Any

from django import forms

from escalation.domain.decisions import LONGEST_NOTE
from journal.domain.ids import is_id
from workbench.kit.forms import zone_names


class UploadForm(forms.Form):
    kind = forms.ChoiceField(
        label="The file holds",
        choices=[("deals", "Deals"), ("partners", "Partners"), ("programme", "A programme")],
        help_text="Partners and programmes need a supervisor.",
    )
    file = forms.FileField(help_text="CSV, XLSX, JSON, Parquet or a MetaTrader 5 report. A programme is TOML.")
    timezone = forms.ChoiceField(
        label="Time zone",
        required=False,
        choices=lambda: [("", "As the file says"), *((name, name) for name in zone_names())],
        help_text="For deals whose times have no zone. MetaTrader writes its server's time.",
    )
    partner = forms.CharField(required=False, help_text="For deals that name no partner, such as one account's report.")


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=LONGEST_NOTE)


class ChangeForm(ReasonForm):
    amount = forms.DecimalField()


class RowsField(forms.TypedMultipleChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(coerce=int, **options)

    def valid_value(self, value: str) -> bool:
        return is_id(value)


class DismissForm(ReasonForm):
    rows = RowsField(required=False)
    # Set to dismiss all that the filter matches, if that is still this many.
    matching = forms.IntegerField(required=False)
