"""The one place that knows how earlier releases wrote their entries.

Stored bytes never change: an old body is brought up to date each time that it is read. A step takes a body of one
version and returns the next. It works on plain JSON, so that it goes on working when the event's class changes.
It finds the entry's tags under `entry_tags`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

Body = Mapping[str, Any]

# Version 1 of an exception's event was a patch: under "set", the new value of each column that it changed.
_FACTS = (
    *("book_id", "client_order_id", "causes", "firm_fill_ids", "exchange_fill_ids", "firm_exec_ids"),
    *("exchange_exec_ids", "first_us", "last_us", "symbol", "currency", "qty", "price", "value", "position", "cash"),
)
_PLACEMENT = ("tier", "route", "queue", "crossed", "policy_version", "due_at", "awaits", "agent_due_at")
_VOIDED = {"suggestion": "suggestion", "proposal": "proposal", "break_reason": "confirmed-break"}


def _only(fields: Body, *names: str) -> Body:
    return {name: fields[name] for name in names if name in fields}


def _raised(body: Body, patch: Body) -> Body:
    own = _only(patch, "subject", "unknown_id", "previous_id", "known_us", "lapses_until_us")
    return {**own, **_revised(body, patch)}


def _revised(body: Body, patch: Body) -> Body:
    voids = [what for column, what in _VOIDED.items() if column in patch]
    return {"facts": _only(patch, *_FACTS), "placement": _only(patch, *_PLACEMENT), "voids": voids}


def _held(body: Body, patch: Body) -> Body:
    return {"owner": patch["owner"], "until": patch["claimed_until"]}


def _proposed(body: Body, patch: Body) -> Body:
    return {**patch["proposal"], "seen_seq": patch["proposal"]["version"]}


def _decided(body: Body, patch: Body) -> Body:
    return {"closes": "status" in patch, "takes_from_agents": "tier" in patch, "book_id": patch.get("book_id")}


def _break_confirmed(body: Body, patch: Body) -> Body:
    before = {"was_due_at": body["before"]["due_at"], "was_escalated": "escalated" in body["before"]}
    return {**_decided(body, patch), **before, "correct_by": patch["due_at"]}


def _undone(body: Body, patch: Body) -> Body:
    ending = {"reopens": "status" in patch, "superseded": patch.get("resolution") == "undone"}
    return {**ending, **_only(patch, "due_at", "escalated"), "undone_verb": body["verb"]}


def _answered(body: Body, patch: Body) -> Body:
    return {"transcript": _only(body, "model", "prompt_version", "reply", "tokens")}


def _suggested(body: Body, patch: Body) -> Body:
    passes_to = "person" if "tier" in patch else patch["awaits"] or "gate"
    return {**_answered(body, patch), "suggestion": patch["suggestion"], "passes_to": passes_to}


def _from_patch(particulars: Callable[[Body, Body], Body]) -> Callable[[Body], Body]:
    def step(body: Body) -> Body:
        tagged = dict(tag.split(":", 1) for tag in body["entry_tags"])
        stake = {**body["at_stake"], "id": body["id"], "venue": tagged["venue"], "key": tagged.get("order")}
        return {**body, "at_stake": stake, **particulars(body, body["set"])}

    return step


_PATCHES: dict[str, Callable[[Body, Body], Body]] = {
    "raised": _raised,
    "revised": _revised,
    "rerouted": _revised,
    "resolved": lambda body, patch: _only(patch, "resolution"),
    "claimed": _held,
    "assigned": _held,
    "proposed": _proposed,
    **dict.fromkeys(
        ("matched", "linked", "order-registered", "written-off", "over-fill-closed", "escalated"), _decided
    ),
    "break-confirmed": _break_confirmed,
    "undone": _undone,
    "suggested": _suggested,
    **dict.fromkeys(("proposal-refused", "agent-failed", "agent-timed-out", "handed-over"), _answered),
    **dict.fromkeys(
        ("released", "commented", "rejected", "withdrawn", "suggestion-rejected", "suggestion-withdrawn"),
        lambda body, patch: {},
    ),
}

# By kind and the version that the step reads. The first release wrote no version, which counts as 1.
_STEPS: dict[tuple[str, int], Callable[[Body], Body]] = {
    **{(f"exception.{verb}", 1): _from_patch(particulars) for verb, particulars in _PATCHES.items()},
}


def upgraded(kind: str, body: Body, tags: Sequence[str], written: int, wanted: int) -> Body:
    for version in range(written, wanted):
        body = _STEPS[kind, version]({**body, "entry_tags": tags})
    return body


# Digests name rows and columns as they were called then. By that name, the `LOG_NAME` of the rows' model today.
MOVED_ROWS = {"rebates_unreadrow": "recon_quarantinedrow"}
# By `LOG_NAME` and a column's former name, its name today.
RENAMED_COLUMNS: dict[tuple[str, str], str] = {}
