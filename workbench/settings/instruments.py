"""The table of instruments: search, edit and upload. Each change is proposed as one to the settings."""

from typing import Any, get_args

import msgspec
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from access.domain.proposals import Proposal
from escalation.domain import wording
from escalation.domain.change_events import ChangeProposed
from escalation.domain.decisions import LONGEST_NOTE
from escalation.operations import instruments as operations
from escalation.queries import changes
from escalation.queries import instruments as queries
from recon.domain.instruments import file
from recon.domain.instruments.spelling import InstrumentType
from recon.domain.instruments.table import Instrument
from recon.queries import settings as stored_settings
from workbench.kit.forms import attempt, choices, cleaned
from workbench.kit.guard import PageRequest, allow

_ROWS_A_PAGE = 50
_MOST_UNSIZED = 50
_LARGEST_FILE_BYTES = 20 * 2**20


class SearchForm(forms.Form):
    find = forms.CharField(required=False, max_length=200, widget=forms.TextInput({"placeholder": "Name or code"}))


class SymbolForm(forms.Form):
    symbol = forms.CharField(max_length=200, help_text="A root such as ES stands for all the contracts on it.")


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=LONGEST_NOTE, help_text="It goes on the log.")


class UploadForm(ReasonForm):
    field_order = ("file", "reason")
    file = forms.FileField(
        help_text="Its columns: symbol, and any of type, multiplier, tick_size, currency, isin, cusip, sedol and "
        "aliases. Its rows take the place of those with the same symbols."
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > _LARGEST_FILE_BYTES:
            raise forms.ValidationError(f"It may be up to {_LARGEST_FILE_BYTES // 2**20} MB.")
        return self.cleaned_data["file"]


class RowForm(ReasonForm):
    field_order = (*Instrument.__struct_fields__, "reason")
    type = forms.ChoiceField(choices=[("", "As its records say"), *choices(get_args(InstrumentType))])
    multiplier = forms.DecimalField(widget=forms.TextInput({"autofocus": True}))
    tick_size = forms.DecimalField(widget=forms.TextInput)
    currency = forms.CharField(max_length=10)
    isin = forms.CharField(max_length=20)
    cusip = forms.CharField(max_length=20)
    sedol = forms.CharField(max_length=20)
    aliases = forms.CharField(max_length=2_000)

    def __init__(self, data: Any, row: Instrument) -> None:
        super().__init__(data, initial=msgspec.structs.asdict(row) | {"aliases": "; ".join(row.aliases)})
        for name in Instrument.__struct_fields__:
            field = self.fields[name]
            field.required, (field.label, field.help_text) = False, wording.FIELDS[name]


@allow("read", post="propose-change")
def table(request: PageRequest) -> HttpResponse:
    upload = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()

    def propose(fields: dict[str, Any]) -> Proposal[ChangeProposed]:
        return operations.propose_file(request.actor, fields["file"].file, fields["file"].name, fields["reason"])

    if proposal := attempt(upload, propose):
        return _to_its_page(request, proposal)
    search = SearchForm(request.GET)
    sought = cleaned(search)["find"].casefold()
    version, current = stored_settings.versioned()
    rows = [
        (symbol, row)
        for symbol, row in sorted(current.instruments.items())
        if any(sought in name.casefold() for name in (symbol, *row.aliases, row.isin, row.cusip, row.sedol) if name)
    ]
    unsized = [each for each in queries.of_unknown_size() if sought in each.symbol.casefold()]
    context = {
        "version": version,
        "pending_changes": changes.proposal_entries(pending=True).count(),
        "form": search,
        "upload": upload,
        "new": SymbolForm(),
        "page": Paginator(rows, _ROWS_A_PAGE).get_page(request.GET.get("page")),
        "unsized": unsized[:_MOST_UNSIZED],
        "unsized_count": len(unsized),
        "days": queries.DAYS,
    }
    return render(request, "settings/instruments.html", context)


@allow("propose-change", post="propose-change")
def edit(request: PageRequest) -> HttpResponse:
    symbol, row = queries.row_named(cleaned(SymbolForm(request.GET))["symbol"])
    form = RowForm(request.POST or None, row or Instrument())

    def propose(fields: dict[str, Any]) -> Proposal[ChangeProposed]:
        changed = None if "remove" in request.POST else file.of_row(fields)
        return operations.propose_row(request.actor, symbol, changed, fields["reason"])

    if proposal := attempt(form, propose):
        return _to_its_page(request, proposal)
    return render(request, "settings/instrument.html", {"symbol": symbol, "form": form, "is_listed": row is not None})


def _to_its_page(request: PageRequest, proposal: Proposal[ChangeProposed]) -> HttpResponse:
    waits = "Proposed. It takes effect when a supervisor approves it."
    messages.success(request, waits if proposal.is_pending else "It is in force.")
    return redirect("settings-change", proposal.id)


urlpatterns = [
    path("instruments/", table, name="settings-instruments"),
    path("instruments/edit/", edit, name="settings-instrument-edit"),
]
