"""The page of one exception, and the dialogs in which its fills are set against others."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from access.queries.people import desk_names
from escalation.domain.alignment import abridged, aligned
from escalation.domain.decisions import ACTION_LABELS, REASONS, reason_label
from escalation.models import Case
from escalation.queries import cases, evidence, history, policy, positions, records, search
from journal import queries
from journal.domain.ids import is_id
from journal.domain.time import DAY_US
from recon.domain.fills import widest_window
from recon.domain.findings import FindingClass
from recon.domain.numbers import plain
from recon.models import ChildFill
from recon.queries import books
from workbench.kit.guard import PageRequest, allow
from workbench.review import counterparty, onward, picture, queues, sentence, statement_words, story

MOST_LINES = 60
MOST_CHOICES = 400  # A form takes 1,000 fields.
MOST_ORIGINALS = 40

# The reason code that is offered first, by the exception's first cause.
_LIKELY_BREAK = {"no-firm-fill": "not-booked", "no-exchange-fill": "booked-in-error", "unregistered": "not-booked"}
_UNPLACED = dict.fromkeys(("firm", "exchange"), "No order to compare it with")
_LIKELY_MATCH = {"time": "clock-error", "price": "rounding", "quantity": "rounding"}


@allow("read")
def page(request: PageRequest, case_id: int) -> HttpResponse:
    with queries.snapshot():
        case, version = evidence.case_numbered(case_id), queries.head_seq()
        found, happenings = evidence.of(case), story.happenings(case_id)
        related, side_by_side = evidence.related(case), None if case.is_position else records.side_by_side(case)
        decided_on = cases.proposed_with_others().get(case_id) if case.status == Case.Status.OPEN else None
    is_open, now = case.status == Case.Status.OPEN, queries.now()
    lines = aligned(found.fills, set(case.fill_ids), found.match_ids, found.tolerance)
    held = case.holder_at(now) not in (None, request.actor.name)
    outranked = case.escalated and not request.actor.may("decide-escalated")
    context = {
        **onward.context(request),
        "case": case,
        "version": version,
        "now": now,
        "is_open": is_open,
        "history": happenings,
        "counterparty": counterparty.context(case, queries.now()),
        "related": related,
        "has_order": bool(case.key and books.order_with_key(case.key, case.venue)),
        "decided_on": decided_on,
        "held_by_other": is_open and held,
        "may_decide": request.actor.may("decide")
        and is_open
        and not (case.proposal or decided_on or held or outranked),
        "may_undo": any(item.kind in history.DECIDED for item in happenings)
        and onward.may_undo(request, case_id, version),
        "queue_label": queues.LABELS.get(request.GET.get("queue", "")),
        "sentence": (side_by_side and statement_words.about(case, side_by_side))
        or sentence.about(case, lines, found.named),
        "records": side_by_side,
        "whole_difference": plain(case.position),
        "position": positions.position_of(case) if case.is_position else None,
        "mending": side_by_side and statement_words.mending(case, side_by_side),
        "lines": [] if case.statement else abridged(lines, MOST_LINES),
        "is_cut_short": sum(line.in_question for line in lines) > MOST_LINES,
        "shows_source": len({(fill.firm, fill.source) for fill in found.fills}) > len({f.firm for f in found.fills}),
        "is_one_day": len({fill.valid_us // DAY_US for fill in found.fills}) < 2,
        "drawing": picture.running_quantity(case, found) if found.named and not case.statement else None,
        "window_us": widest_window(found.named) if found.named else None,
        "is_window_assumed": found.named and not evidence.has_clock_sample(case),
        "chain": [] if case.statement else story.chain(found.chain()),
        "absent": _UNPLACED
        if case.kind == FindingClass.UNKNOWN_KEY
        else {"firm": "Not booked", "exchange": "Not reported"},
        "likely_order_id": evidence.client_order_id_of(case) if case.kind == FindingClass.UNKNOWN_KEY else "",
        "likely_order_qty": plain(case.qty),
        "originals": ChildFill.objects.filter(id__in=case.fill_ids[:MOST_ORIGINALS]).order_by("id"),
        "routing": story.routing(case, policy.in_force(case.policy_version)),
        "proposal": _proposal(case) if is_open and case.proposal else None,
        "break_reason": reason_label("confirm-break", case.break_reason) if case.break_reason else "",
        **_missed(request, case_id),
        "people": desk_names(),
        "reasons": {action.replace("-", "_"): reasons for action, reasons in REASONS.items()},
        "likely_break": _LIKELY_BREAK.get(case.causes[0], "wrong-details"),
    }
    return render(request, "review/exception.html", context)


@allow("read")
def neighbour(request: PageRequest, case_id: int) -> HttpResponse:
    next_id = onward.next_to(request, evidence.case_numbered(case_id), backwards="back" in request.GET)
    if next_id is None:
        messages.info(request, "Nothing else in this list is free for you to work on.")
    return onward.go(request, next_id or case_id)


@allow("decide")
def match_dialog(request: PageRequest, case_id: int) -> HttpResponse:
    with queries.snapshot():
        context = _with_counterparts(request, case_id)
        case, others = context["case"], context["others"]
        fills = evidence.fills_named_by([case, *others])
    home = {fill_id: item for item in (*others, case) for fill_id in item.fill_ids}
    ticked = {case.id, *(other.id for other in others[:1] if context["is_likely"])}
    # Its own fills come first, so that a limit leaves out the least likely.
    rank = {item.id: place for place, item in enumerate((case, *others))}
    offered = sorted(fills, key=lambda fill: rank[home[fill.id].id])[:MOST_CHOICES]
    sides = [
        [(fill, home[fill.id], home[fill.id].id in ticked) for fill in offered if fill.firm == firm]
        for firm in (True, False)
    ]
    likely = "wrong-identifier" if len(ticked) > 1 else _LIKELY_MATCH.get(case.causes[0], "wrong-identifier")
    context |= {"sides": sides, "reasons": REASONS["match"], "likely": likely, "left_out": len(fills) - len(offered)}
    return render(request, "review/match.html", context)


@allow("decide")
def link_dialog(request: PageRequest, case_id: int) -> HttpResponse:
    with queries.snapshot():
        return render(request, "review/link.html", _with_counterparts(request, case_id))


def _with_counterparts(request: PageRequest, case_id: int) -> dict[str, Any]:
    case, sought = evidence.case_numbered(case_id), request.GET.get("find", "").strip()
    others = evidence.counterparts(case, search.exceptions_with(sought) if sought else None)
    one_sided = not (case.firm_fill_ids and case.exchange_fill_ids)
    is_likely = bool(others) and one_sided and (bool(sought) or others[0].qty == case.qty)
    # The dialog decides on what the page behind it showed, so it keeps that page's version.
    version = request.GET.get("version", "")
    shared = {"case": case, "others": others, "sought": sought, "is_likely": is_likely, "version": version}
    return {**onward.context(request), **shared}


def _missed(request: PageRequest, case_id: int) -> dict[str, Any]:
    """After a decision was refused as out of date: what its maker had not seen."""
    seen, changed = request.GET.get("seen", ""), request.GET.get("changed", "")
    if not is_id(seen):
        return {}
    changed_id = int(changed) if is_id(changed) else case_id
    return {"missed": [item for item in story.happenings(changed_id) if item.seq > int(seen)], "changed_id": changed_id}


def _proposal(case: Case) -> dict[str, Any]:
    assert case.proposal is not None
    decision = case.proposal["decision"]
    chosen = decision.get("fill_ids")
    involved = [case, *Case.objects.filter(id__in=case.proposed_with or ())]
    return {
        **case.proposal,
        **decision,
        "title": ACTION_LABELS[decision["action"]],
        "reason": reason_label(decision["action"], decision.get("reason", "")),
        "order_named": evidence.order_named(case.venue, decision["key"]) if decision.get("key") else None,
        "fills": [fill for fill in evidence.fills_named_by(involved) if not chosen or fill.id in chosen][:MOST_CHOICES]
        if decision["action"] == "match" and (chosen or case.proposed_with)
        else [],
    }
