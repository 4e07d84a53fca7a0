"""What comes back: a counterparty's answer, and the replies and confirmations that are kept with an exception."""

from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import IO

from django.db import transaction

from access.domain.roles import Actor, require
from counterparties.operations import files
from escalation.domain.case_events import Answered, Attached
from escalation.domain.decisions import checked_note
from escalation.operations import events
from escalation.operations.events import Change
from escalation.queries import cases, evidence, history
from journal.errors import Conflict, Refused, TooLarge
from recon.operations import folding

MOST_MIB = 10
MOST_FILES = 50  # For each exception.
_LONGEST_NAME = 200


@transaction.atomic
def attach(actor: Actor, case_id: int, name: str, stream: IO[bytes], note: str = "", answer_of: str = "") -> int:
    """Returns the log entry by which the file is downloaded. With `answer_of`, it is that counterparty's answer."""
    require(actor, "contact-counterparties")
    note, content = checked_note(note), stream.read((MOST_MIB << 20) + 1)
    if len(content) > MOST_MIB << 20:
        raise TooLarge(f"An attachment may have up to {MOST_MIB} MiB.")
    if not content:
        raise Refused("That file is empty.")
    folding.lock(evidence.case_numbered(case_id).venue)
    case, earlier = evidence.case_numbered(case_id), list(history.of_case(case_id).filter(kind=Attached.KIND))
    if len(earlier) >= MOST_FILES:
        raise TooLarge(f"An exception may have up to {MOST_FILES} attachments.")
    file = files.keep(_plain_name(name), content)
    if any(entry.read(Attached).file.sha256 == file.sha256 for entry in earlier):
        raise Conflict(f"That file is already attached to exception {case_id}.")
    [entry] = events.record([Change(case, actor.name, Attached(at_stake=case.stake, file=file, note=note))])
    if answer_of:
        record_answer(actor, answer_of, [case_id], f"See {file.name}.")
    return entry.seq


@transaction.atomic
def record_answer(actor: Actor, counterparty: str, case_ids: Iterable[int], note: str) -> int:
    """They are no longer chased for these. Each stays open until the records agree or a person decides it."""
    require(actor, "contact-counterparties")
    note, ids = checked_note(note, "An answer"), list(case_ids)
    folding.lock(*cases.venues_of(ids))
    awaited = [case for _, case in sorted(cases.by_id(ids).items()) if counterparty in case.answers_due]
    if not awaited:
        raise Conflict(f"No answer from {counterparty} is awaited for that.")
    answers = (Answered(at_stake=case.stake, counterparty=counterparty, note=note) for case in awaited)
    return len(events.record([Change(case, actor.name, each) for case, each in zip(awaited, answers, strict=True)]))


def _plain_name(name: str) -> str:
    """With no folder, and nothing that could disguise its ending."""
    return "".join(filter(str.isprintable, PureWindowsPath(name).name))[-_LONGEST_NAME:].strip() or "attachment"
