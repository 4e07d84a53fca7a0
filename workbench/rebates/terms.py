"""The pages for programmes and partners. Each shows what it would change before it stores anything."""

import hashlib
from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from journal.errors import Refused
from rebates.operations import checking, loading
from rebates.queries import plans
from rebates.queries.terms import all_terms
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow
from workbench.rebates.term_forms import PartnerForm, ProgrammeForm, TermsForm


@allow("manage-rebates", post="manage-rebates")
def programme(request: PageRequest) -> HttpResponse:
    terms = all_terms()
    form = ProgrammeForm(request.POST or None, terms, request.GET.get("name", ""))
    return _edit(request, form, "programme", terms.programmes)


@allow("manage-rebates", post="manage-rebates")
def partner(request: PageRequest) -> HttpResponse:
    terms = all_terms()
    return _edit(
        request, PartnerForm(request.POST or None, terms, request.GET.get("name", "")), "partner", terms.partners
    )


def _edit(request: PageRequest, form: TermsForm, noun: str, names: Collection[str]) -> HttpResponse:
    def preview(fields: dict[str, Any]) -> plans.Plan:
        if not form.exists and fields["name"].casefold() in map(str.casefold, names):
            raise Refused(f"There is a {noun} called {fields['name']} already. Change it from its own page.")
        return plans.plan(*form.as_files(), deliberate=True)

    def store(fields: dict[str, Any]) -> loading.Load:
        return loading.load(request.actor, *form.as_files(), reason=fields["reason"], deliberate=True)

    plan = attempt(form, preview)
    seen = plan and hashlib.sha256(form.written()).hexdigest()
    # What is stored is what was previewed: a field that has changed since is previewed again.
    if seen and request.POST.get("store") == seen and (load := attempt(form, store)):
        checking.catch_up()
        messages.success(request, "Proposed. It waits for a second supervisor." if load.proposal else "Stored.")
        if noun == "partner":
            return redirect(f"{reverse('rebate-partner')}?{urlencode({'name': form.cleaned_data['name']})}")
        return redirect("rebate-programmes")
    context = {"form": form, "noun": noun, "plan": plan, "seen": seen, "needs_two": plans.NEEDS_TWO}
    return render(request, "rebates/terms.html", context)
