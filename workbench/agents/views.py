from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from agents.domain.drafting import FEWEST_DECISIONS
from agents.operations import drafts, suggestions
from agents.operations.scorecard import catch_up
from agents.queries import drafts as stored_drafts
from agents.queries import scorecard
from escalation.domain import wording
from escalation.models import Case
from escalation.operations import changes, gate, previews
from escalation.operations.deciding.acting import Stale
from journal import queries
from journal.domain.ids import is_id
from journal.errors import Refused
from workbench.kit.guard import PageRequest, allow
from workbench.review import onward, queues
from workbench.review.filters import listed


class _Seen(forms.Form):
    version = forms.IntegerField()


def _version(request: PageRequest) -> int:
    form = _Seen(request.POST)
    if not form.is_valid():
        raise Refused("The request does not say which version of the exception was seen.")
    return int(form.cleaned_data["version"])


@allow(post="decide")
def confirm(request: PageRequest, case_id: int) -> HttpResponse:
    try:
        decided = suggestions.confirm(request.actor, case_id, _version(request))
    except Stale as stale:
        return onward.after_refusal(request, case_id, _version(request), stale)
    text = "A second person must approve it." if decided.proposal else "Suggestion confirmed."
    return onward.after_decision(request, decided, text, shown=Case.objects.get(id=case_id))


@allow(post="decide")
def reject(request: PageRequest, case_id: int) -> HttpResponse:
    try:
        suggestions.reject(request.actor, case_id, _version(request))
    except Stale as stale:
        return onward.after_refusal(request, case_id, _version(request), stale)
    messages.success(request, "Suggestion rejected. The exception is still open.")
    return onward.go(request, case_id)


@allow("read", post="switch-agents")
def overview(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        stopped = request.POST.get("switch") != "resume"
        gate.switch(request.actor, stopped)
        messages.success(request, f"Unilateral action is {'stopped' if stopped else 'allowed again'}.")
        return redirect("agents")
    catch_up()
    return render(
        request, "agents/overview.html", {**scorecard.autonomy(), "rows": scorecard.rows(), "days": scorecard.DAYS}
    )


@allow("read")
def draft_list(request: PageRequest) -> HttpResponse:
    return render(request, "agents/drafts.html", {"drafts": stored_drafts.drafts(), "fewest": FEWEST_DECISIONS})


@allow("read")
def rule_for_list(request: PageRequest) -> HttpResponse:
    """Takes a list's filters. It is loaded after the page, since it folds some of the list's fills again."""
    first = listed(queues.Desk(request.actor, queries.now()), request.GET).order_by("id").first()
    context = {"drafts": stored_drafts.that_settle(first.id), "like": first.id} if first else {}
    return render(request, "agents/rule_for_list.html", context)


def _like(request: PageRequest) -> int | None:
    return int(text) if is_id(text := request.GET.get("like", "")) else None


@allow("read", post="propose-change")
def draft(request: PageRequest, draft_id: str) -> HttpResponse:
    like = _like(request)
    if request.method == "POST":
        return redirect("settings-change", drafts.propose(request.actor, draft_id, like).id)
    rehearsal = stored_drafts.rehearse(draft_id, like)
    lines = wording.lines(changes.edits_for(rehearsal.settings, None))
    context = {"rehearsal": rehearsal, "draft": rehearsal.draft, "lines": lines, "like": like}
    return render(request, "agents/draft.html", context)


@allow("read")
def draft_preview(request: PageRequest, draft_id: str) -> HttpResponse:
    """It is loaded after the page, since it matches all of the venue's fills again."""
    settings = stored_drafts.rehearse(draft_id, _like(request)).settings
    return render(request, "settings/preview.html", {"preview": previews.of(settings)})


urlpatterns = [
    path("exceptions/<int:case_id>/suggestion/confirm/", confirm, name="suggestion-confirm"),
    path("exceptions/<int:case_id>/suggestion/reject/", reject, name="suggestion-reject"),
    path("agents/", overview, name="agents"),
    path("agents/rules/", draft_list, name="draft-rules"),
    path("agents/rule-for-list/", rule_for_list, name="rule-for-list"),
    path("agents/rules/<slug:draft_id>/", draft, name="draft-rule"),
    path("agents/rules/<slug:draft_id>/preview/", draft_preview, name="draft-rule-preview"),
]
