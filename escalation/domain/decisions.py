"""What a person can decide about an exception, and when a second person must agree."""

from decimal import Decimal
from typing import Any, Literal

import msgspec

from journal.domain.words import words
from journal.errors import Refused

Action = Literal[
    "match", "link", "register-order", "confirm-break", "write-off", "close-over-fill", "adjust", "escalate"
]

ACTION_LABELS: dict[Action, str] = {
    "match": "Match by hand",
    "link": "Attach to an order",
    "register-order": "Register the order",
    "confirm-break": "Confirm break",
    "write-off": "Write off",
    "close-over-fill": "Close over-fill",
    "adjust": "Book an adjustment",
    "escalate": "Escalate",
}

REASONS: dict[Action, dict[str, str]] = {
    "match": {
        "late-booking": "Booked late",
        "clock-error": "A clock or time zone was wrong",
        "wrong-identifier": "An id or symbol was wrong",
        "rounding": "Rounding or fees",
        "units": "Different units",
        "spread": "A spread and its legs",
        "other": "Other",
    },
    "confirm-break": {
        "not-booked": "We never booked it",
        "booked-in-error": "We booked what did not trade",
        "wrong-details": "We booked it wrongly",
        "venue-error": "The venue's record is wrong",
        "not-ours": "The trade is not ours",
        "other": "Other",
    },
    "write-off": {
        "immaterial": "Too small to pursue",
        "corrected-elsewhere": "Corrected outside these records",
        "error-account": "Taken to the error account",
        "test-trade": "A test trade",
        "other": "Other",
    },
    "adjust": {
        "split": "A split",
        "symbol-change": "A change of symbol",
        "expiry": "An expiry",
        "exercise": "An exercise",
        "assignment": "An assignment",
        "transfer": "A transfer",
        "other": "Other",
    },
    "close-over-fill": {
        "accepted": "The excess was accepted",
        "unwound": "The excess was traded out",
        "busted": "The excess was busted",
        "order-record-wrong": "The order's record was wrong",
        "other": "Other",
    },
}
LONGEST_NOTE = 2_000


class NewOrder(msgspec.Struct, frozen=True):
    """Its venue, symbol and side are those of the fills that it explains."""

    client_order_id: str
    qty: Decimal


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Action
    reason: str = ""  # One of the action's REASONS.
    note: str = ""
    with_ids: tuple[int, ...] = ()  # For a match or a link: the other exceptions that it concerns.
    fill_ids: tuple[int, ...] = ()  # For a match or a link: these of their fills, rather than all.
    key: str | None = None  # For a link: the order.
    alias: bool = False  # For a link: later fills with the same unknown id belong to that order too.
    order: NewOrder | None = None
    qty: Decimal | None = None  # For an adjustment: what it adds to the position, if not the whole difference.
    basis: dict[str, Any] = {}  # What it rests on, such as a suggestion. It only goes on the record.


def reason_label(action: Action, reason: str) -> str:
    return REASONS.get(action, {}).get(reason, words(reason))


def checked_note(note: str, needed_for: str = "") -> str:
    if len(note) > LONGEST_NOTE:
        raise Refused(f"A note may have up to {LONGEST_NOTE:,} characters, and this has {len(note):,}.")
    if "\0" in note:
        raise Refused("A note cannot hold a NUL character.")
    if needed_for and not note.strip():
        raise Refused(f"{needed_for} needs a note.")
    return note.strip()


def check_wording(decision: Decision) -> None:
    reasons = REASONS.get(decision.action, {})
    if decision.reason and decision.reason not in reasons:
        raise Refused(f"The reason code must be one of: {', '.join(reasons) or 'none, for this action'}.")
    if reasons and not decision.reason and decision.action != "match":
        raise Refused("Choose a reason code.")
    needs_note = {"other": "The reason 'other'"}.get(decision.reason, "")
    checked_note(decision.note, "An escalation" if decision.action == "escalate" else needs_note)
    if decision.action not in ("match", "link", "adjust") and (decision.with_ids or decision.fill_ids):
        raise Refused("Only a match, a link or an adjustment can name fills or other exceptions.")
    if decision.action != "adjust" and decision.qty is not None:
        raise Refused("Only an adjustment has a quantity.")
