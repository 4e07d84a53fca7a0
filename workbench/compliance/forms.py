"""The questions that the audit pages take. The API reads its query strings with the same forms."""

from datetime import date, datetime
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.choices import CallableChoiceIterator

from compliance.domain import sentences
from compliance.queries import days, trail
from escalation.domain.decisions import LONGEST_NOTE
from recon.domain.findings import FindingClass
from workbench.kit.forms import choices, cleaned

_ANY = [("", "Any")]
_YEARS = range(1900, 9000)


def _sane(when: date | datetime) -> None:
    if when.year not in _YEARS:
        raise forms.ValidationError(f"The year must be from {_YEARS[0]} to {_YEARS[-1]}.")


def _moment(label: str) -> forms.Field:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": "1"})
    return forms.DateTimeField(
        label=label,
        widget=widget,
        validators=[_sane],
        help_text="UTC, unless it has a zone.",
        error_messages={"invalid": "Write a time such as 2026-06-03 14:05:00."},
    )


def _day(label: str) -> forms.Field:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}), validators=[_sane])


def _listed(label: str, options: Any) -> forms.Field:
    """It offers what exists, and takes any text, so that a saved link goes on working."""
    return forms.CharField(label=label, widget=forms.Select(choices=CallableChoiceIterator(lambda: _ANY + options())))


def _venue() -> forms.Field:
    return _listed("Venue", lambda: [(name, name) for name in days.venues()])


class Question(forms.Form):
    """Every field is optional."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.fields.values():
            field.required = False

    def asked(self) -> dict[str, Any]:
        return cleaned(self)

    def asked_or_shown(self, request: HttpRequest) -> dict[str, Any] | None:
        """For a page, which shows a fault beside its field. A download has no page, and is refused."""
        return self.asked() if self.is_valid() or request.GET.get("as") else None


def unanswered(request: HttpRequest, form: Question, title: str) -> HttpResponse:
    """The question again, with what is wrong with it."""
    return render(request, "compliance/unanswered.html", {"form": form, "title": title}, status=400)


class TrailForm(Question):
    since = _moment("From (UTC)")
    until = _moment("To")
    by = _listed("By", lambda: [(name, sentences.who(name)) for name in trail.distinct("actor")])
    action = _listed("Action", lambda: [(kind, sentences.action(kind)) for kind in trail.distinct("kind")])
    venue = _venue()
    order = forms.CharField(max_length=500, help_text="A client order id, a venue order id or a key.")
    subject = forms.CharField(widget=forms.HiddenInput, help_text="Such as exception:12.")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["class"] = forms.ChoiceField(choices=_ANY + choices(list(FindingClass)), required=False)
        self.order_fields(["since", "until", "by", "action", "class"])


class PastForm(Question):
    at = _moment("Known at (UTC)")
    seq = forms.IntegerField(
        min_value=0, max_value=2**62, widget=forms.HiddenInput, help_text="A log entry, if no time."
    )
    venue = _venue()
    valid_from = _moment("Traded from")
    valid_to = _moment("to")


class DaysForm(Question):
    venue = _venue()
    until = _day("Up to")


class SpanForm(Question):
    first_day = _day("From (UTC)")
    last_day = _day("To")


class ReportForm(SpanForm):
    venue = _venue()


class SignOffForm(forms.Form):
    other_reason = forms.CharField(
        label="Reason for every exception that has none of its own", required=False, max_length=LONGEST_NOTE
    )
    nothing_to_report = forms.BooleanField(label="The missing sources had nothing to report", required=False)
    note = forms.CharField(required=False, max_length=LONGEST_NOTE)
    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=2**62)


class AnswerForm(forms.Form):
    version = forms.IntegerField()
    reason = forms.CharField(required=False)
