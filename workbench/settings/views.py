from operator import itemgetter
from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from escalation.domain import edits, wording
from escalation.domain.policy import Policy, Thresholds
from escalation.operations import changes as operations
from escalation.operations import previews
from escalation.queries import changes as queries
from escalation.queries import policy as stored_policy
from journal.errors import Refused
from recon.domain.settings import SourceSettings, VenueSettings
from recon.operations import folding
from recon.queries import settings as stored_settings
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of
from workbench.settings import forms, instruments


def _frame(**context: Any) -> dict[str, Any]:
    return {"pending_changes": queries.proposal_entries(pending=True).count(), **context}


@allow("read")
def policy(request: PageRequest) -> HttpResponse:
    version, current = stored_policy.versioned()
    shown_apart = ("thresholds", "routes", "deadline_minutes")
    rest = [
        edits.Edit((name,), None, value) for name, value in edits.tree_of(current).items() if name not in shown_apart
    ]
    context = _frame(
        version=version,
        policy=current,
        deadlines=sorted(current.deadline_minutes.items(), key=itemgetter(1)),
        switches=wording.lines(rest),
        form=forms.NamedForm(),
    )
    return render(request, "settings/policy.html", context)


@allow("read")
def sources(request: PageRequest) -> HttpResponse:
    version, current = stored_settings.versioned()
    names = sorted({*folding.all_venues(), *current.venues} - {"*"})
    venues = [(name, wording.entry_name("venues", name), current.venue(name)) for name in [*names, "*"]]
    entries = [
        (
            source,
            wording.entry_name("sources", key),
            wording.lines([edits.Edit((k,), None, v) for k, v in values.items()]),
        )
        for source, (key, values) in zip(current.sources, edits.tree_of(current)["sources"].items(), strict=False)
    ]
    context = _frame(version=version, venues=venues, sources=entries, form=forms.SourceScopeForm())
    return render(request, "settings/sources.html", context)


@allow("propose-change", post="propose-change")
def edit_policy(request: PageRequest) -> HttpResponse:
    return _edit(request, "policy", (), Policy, without=["thresholds"])


@allow("propose-change", post="propose-change")
def edit_thresholds(request: PageRequest) -> HttpResponse:
    return _edit(request, "policy", ("thresholds", _asked(request, forms.NamedForm)["name"]), Thresholds)


@allow("propose-change", post="propose-change")
def edit_venue(request: PageRequest) -> HttpResponse:
    return _edit(request, "settings", ("venues", _asked(request, forms.NamedForm)["name"]), VenueSettings)


@allow("propose-change", post="propose-change")
def edit_source(request: PageRequest) -> HttpResponse:
    scope = _asked(request, forms.SourceScopeForm)
    return _edit(request, "settings", ("sources", edits.source_key(**scope)), SourceSettings, without=list(scope))


def _asked(request: PageRequest, form_class: type[forms.NamedForm | forms.SourceScopeForm]) -> dict[str, Any]:
    form = form_class(request.GET)
    if not form.is_valid():
        raise Refused(f"Say which entry to change: its {' and '.join(form.errors)} is missing or wrong.")
    return form.cleaned_data


def _edit(
    request: PageRequest, name: edits.Name, at: tuple[str, ...], kind: type, without: list[str] | None = None
) -> HttpResponse:
    """The form for one entry, and after a POST the preview from which the change can be proposed."""
    version, current = queries.in_force(name)
    tree = edits.tree_of(current)
    stored = edits.value_at(tree, at)
    # A venue's own entry replaces the one for any venue, so it starts from those values.
    start = stored if stored is not None else edits.value_at(tree, [*at[:1], "*"]) or {}
    form = forms.EntryForm(request.POST or None, kind, start, without or [])

    def review(_fields: object) -> dict[str, Any]:
        if "remove" in request.POST and at:
            tree[at[0]].pop(at[1], None)
            changed = tree
        elif at:
            changed = {**tree, at[0]: {**tree[at[0]], at[1]: form.values()}}
        else:
            changed = {"thresholds": tree["thresholds"], **form.values()}
        document = edits.document_of(name, changed)
        seen = request.POST.get("version", "")
        lines = wording.lines(operations.edits_for(document, int(seen) if seen.isdecimal() else None))
        content = {part: value for part, value in msgspec.to_builtins(document).items() if part != "instruments"}
        proposal = {"document": name, "content": content, "version": version}
        return {"lines": lines, "preview": previews.of(document), "proposal_form": forms.ProposalForm(initial=proposal)}

    reviewed = attempt(form, review) or {}
    context: dict[str, Any] = {
        "title": wording.subject(at) if at else "Routing, deadlines and approvals",
        "document": name,
    }
    context |= {"form": form, "version": version, "removable": bool(at) and stored is not None, **reviewed}
    return render(request, "settings/edit.html", context)


@allow("read", post="propose-change")
def changes(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        return _propose(request)
    page = page_of(request, queries.proposal_entries())
    rows = [(proposal, wording.lines(proposal.content.edits)) for proposal in queries.proposals(page.rows)]
    return render(request, "settings/changes.html", _frame(page=page, rows=rows))


def _propose(request: PageRequest) -> HttpResponse:
    form = forms.ProposalForm(request.POST)
    if not form.is_valid():
        raise Refused("A change needs its content and a reason.")
    fields = form.cleaned_data
    document = queries.document_from(fields["document"], fields["content"] or {})
    proposal = operations.propose(request.actor, document, fields["reason"], fields["version"])
    waits = proposal.is_pending
    messages.success(
        request, "Proposed. It takes effect when a supervisor approves it." if waits else "It is in force."
    )
    return redirect("settings-change", proposal.id)


@allow("read")
def change(request: PageRequest, proposal_id: int) -> HttpResponse:
    proposal = queries.proposal(proposal_id)
    context = {
        "proposal": proposal,
        "lines": wording.lines(proposal.content.edits),
        "preview": proposal.content.preview,
    }
    return render(request, "settings/change.html", context)


@allow(post="approve-change")
def approve(request: PageRequest, proposal_id: int) -> HttpResponse:
    operations.approve(request.actor, proposal_id)
    messages.success(request, "Approved. It is in force.")
    return redirect("settings-change", proposal_id)


@allow(post="propose-change")
def decline(request: PageRequest, proposal_id: int) -> HttpResponse:
    proposal = operations.decline(request.actor, proposal_id, request.POST.get("reason", ""))
    messages.success(request, f"The change is {proposal.status}.")
    return redirect("settings-change", proposal_id)


urlpatterns = [
    path("", policy, name="settings-policy"),
    path("policy/edit/", edit_policy, name="settings-policy-edit"),
    path("policy/thresholds/", edit_thresholds, name="settings-thresholds-edit"),
    path("sources/", sources, name="settings-sources"),
    path("sources/venue/", edit_venue, name="settings-venue-edit"),
    path("sources/source/", edit_source, name="settings-source-edit"),
    *instruments.urlpatterns,
    path("changes/", changes, name="settings-changes"),
    path("changes/<int:proposal_id>/", change, name="settings-change"),
    path("changes/<int:proposal_id>/approve/", approve, name="settings-change-approve"),
    path("changes/<int:proposal_id>/decline/", decline, name="settings-change-decline"),
]
