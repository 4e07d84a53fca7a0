"""The filters of the lists. Pages and endpoints read them from the address in the same way."""

from typing import Any

from django import forms
from django.http import QueryDict

from escalation.queries.fills import LIVE, STATES
from recon.domain.settings import EXCHANGE, FIRM
from workbench.kit.forms import choices, cleaned


class ListFilter(forms.Form):
    day = forms.DateField(label="Day (UTC)", required=False, widget=forms.DateInput({"type": "date"}))
    venue = forms.CharField(required=False)
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *choices(STATES)])

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query)

    def conditions(self) -> dict[str, Any]:
        return cleaned(self)


class FillFilter(ListFilter):
    state = forms.ChoiceField(
        required=False, choices=[("", "Any"), (LIVE, "Any but void or duplicate"), *choices(STATES)]
    )
    side = forms.ChoiceField(label="From", required=False, choices=[("", "Either side"), *choices([FIRM, EXCHANGE])])


class OrderFilter(ListFilter):
    state = forms.ChoiceField(label="With a fill that is", required=False, choices=[("", "Any"), *choices(STATES)])
    symbol = forms.CharField(required=False)
