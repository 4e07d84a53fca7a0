"""Log entries in plain words. Each sentence follows the name of whoever acted."""

from collections.abc import Callable
from typing import Any

import msgspec

from escalation.domain import wording
from escalation.domain.edits import Edit
from journal.domain.words import spaced

Body = dict[str, Any]

_ACTORS = {"system": "Tieout", "command-line": "The command line", "gate": "The gate"}
_INPUTS = {"orders": "the firm's orders", "firm": "the firm's fills", "exchange": "the venue's fills"}
_COUNTED = {"fills": "fill", "orders": "order row", "samples": "clock sample", "quarantined": "quarantined row"}
_QUOTED_CHARACTERS = 300
_EDITS_SHOWN = 3


def who(actor: str) -> str:
    return _ACTORS.get(actor, actor)


def action(kind: str) -> str:
    return spaced(kind.replace(".", " ")).replace("sign off", "sign-off").capitalize()


def of(kind: str, subject: str, body: Body) -> str:
    """The log is for ever, so an entry of a kind or shape that this version does not know must still be readable."""
    try:
        form = SENTENCES[kind]
        text = form.format_map(body) if isinstance(form, str) else form(body)
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
        text = fallback(kind, subject)
    said = (body.get(name) for name in ("reason", "note", "approval_note"))
    return text + "".join(_quoted(words) for words in said if isinstance(words, str))


def fallback(kind: str, subject: str) -> str:
    return action(kind) + (f": {subject.replace(':', ' ')}." if subject else ".")


def _quoted(words: str) -> str:
    cut = words[:_QUOTED_CHARACTERS] + ("…" if len(words) > _QUOTED_CHARACTERS else "")
    return f" “{cut}”" if words else ""


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def _names(changes: list[Body]) -> str:
    more = f" and {len(changes) - _EDITS_SHOWN:,} more" if len(changes) > _EDITS_SHOWN else ""
    return ", ".join(change["name"] for change in changes[:_EDITS_SHOWN]) + more


def _stored(body: Body) -> str:
    details = body["details"]
    counts = [_count(details[name], noun) for name, noun in _COUNTED.items() if details.get(name)]
    holding = ", ".join(counts) or _count(sum(part["count"] for part in body["parts"]), "row")
    what = f" as {_INPUTS[details['kind']]}" if details.get("kind") in _INPUTS else ""
    return f"Stored {body['name']}{what}: {holding}."


def _change_proposed(body: Body) -> str:
    lines = wording.lines(msgspec.convert(body["edits"], list[Edit]))
    edits = ["{what} from {before:.60} to {after:.60}".format_map(line) for line in lines]
    more = f"; and {len(edits) - _EDITS_SHOWN} more" if len(edits) > _EDITS_SHOWN else ""
    return f"Proposed a change to the {body['document']}: {'; '.join(edits[:_EDITS_SHOWN])}{more}."


def _account_changed(body: Body) -> str:
    changed = [f"{spaced(name)} to {value}" for name, value in body["after"].items() if value != body["before"][name]]
    return f"Changed the account {body['account']}: {', '.join(changed)}."


def _sign_off_requested(body: Body) -> str:
    carried = _count(len(body["carried"]), "open exception")
    nil = f" Declared that {', '.join(body['nil_sources'])} had nothing to report." if body["nil_sources"] else ""
    return f"Put {body['venue']} {body['day']} forward for sign-off, with {carried}.{nil}"


def _signed_off(body: Body) -> str:
    second = (
        "alone, as second approval is off"
        if body.get("one_person_desk")
        else f"which {body['requested_by']} put forward"
    )
    return f"Approved the sign-off of {body['venue']} {body['day']}, {second}."


# By kind: a function of the entry's body, or a template that names its fields.
SENTENCES: dict[str, str | Callable[[Body], str]] = {
    "batch.stored": _stored,
    "batch.withdrawal-proposed": "Proposed to withdraw {name}. {why}",
    "batch.withdrawn": "Withdrew {name}. Its rows stay stored, and no longer count.",
    "batch.complete": "Declared {name} complete, which ends its grace.",
    "row.corrected": "Corrected the quarantined line {line} of batch {batch}.",
    "row.dismissed": "Dismissed the quarantined line {line} of batch {batch}.",
    "row.quarantined": "Put line {line} of batch {batch} back in quarantine, as its correction was withdrawn.",
    "change.proposed": _change_proposed,
    "change.approved": "Approved the change to the {document} that {proposed_by} proposed.",
    "change.rejected": "Rejected the change to the {document} that {proposed_by} proposed.",
    "change.withdrawn": "Withdrew a proposed change to the {document}.",
    "policy.changed": "Put a new version of the policy in force.",
    "settings.changed": "Put a new version of the settings in force.",
    "feed.silent": "Found that the {venue} {side} feed had been silent since {since}.",
    "feed.recovered": "Found the {venue} {side} feed sending again, with {unexplained} exception(s) unexplained.",
    "rebates.programme-changed": lambda body: f"Changed the terms of rebate programme {_names(body['changes'])}.",
    "rebates.partners-changed": lambda body: f"Changed the terms of partner {_names(body['changes'])}.",
    "rebates.holds-dismissed": lambda body: f"Dismissed {_count(len(body['rows']), 'held deal row')}.",
    "rebates.deal-replaced": "Replaced deal {deal_id} with the row that conflicted with it.",
    "rebates.period-closed": "Closed {period} for the rebate programme {programme}.",
    "rebates.change-approved": "Approved {amount} {currency} on {partner}'s closed {period}, to be paid in {paid_in}.",
    "rebates.change-declined": "Declined a change of {amount} {currency} to {partner}'s closed {period}.",
    "account.created": "Created the {role} account {account}.",
    "account.changed": _account_changed,
    "account.reset": "Reset the password and second factor of {account}.",
    "account.password-changed": "Changed their password.",
    "account.second-factor-added": "Added a second factor to their account.",
    "account.second-factor-removed": "Removed a second factor from their account.",
    "token.issued": "Issued the token {name}, which acts as {acts_as}.",
    "token.revoked": "Revoked the token {name}, which acted as {acts_as}.",
    "sign-off.requested": _sign_off_requested,
    "sign-off.approved": _signed_off,
    "sign-off.rejected": "Sent back the sign-off of {venue} {day} that {requested_by} put forward.",
    "sign-off.lapsed": "Voided the sign-off of {venue} {day} before it was approved. {cause}",
    "sign-off.changed": "Marked {venue} {day} as changed since its sign-off. {cause}",
    "pack.exported": "Exported an audit pack of log entries {first_seq:,} to {last_seq:,}.",
}
