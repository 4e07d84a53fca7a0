from typing import Any

from django import forms

from escalation.domain.decisions import LONGEST_NOTE
from journal.domain.ids import is_id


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
