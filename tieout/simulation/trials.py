"""Sets an agent cases whose answers are known. Its answers pass the gate's checks, and none is recorded."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from agents.domain.builtin import BuiltIn
from agents.domain.scoring import Trial
from agents.operations import model
from agents.proposers import program
from agents.queries import briefs, past
from escalation.domain.gate import checks
from escalation.domain.gate.case_file import CaseFile
from escalation.queries import cases, exports
from escalation.queries.case_files import Dossier
from intake.operations import folders
from journal import queries
from journal.errors import Refused
from tieout.simulation import scoring
from tieout.simulation.truth import Case as Planted

# It is given a case file, and a way to have that as plain data.
Candidate = Callable[[CaseFile, Callable[[], dict[str, Any]]], object]


def built_in() -> Candidate:
    agent = BuiltIn()
    return lambda file, _: agent(file)


def language_model() -> Candidate:
    ask = model.asker()
    return lambda file, brief: ask(file, brief()).proposal


def outside(command: Sequence[str]) -> Candidate:
    return lambda _, brief: program.ask(command, brief())


def load_day(folder: Path) -> None:
    """Stores and folds a simulated day, and lets no agent at it."""
    if queries.head():
        raise Refused("A simulated day is only ever stored in an empty home.")
    folders.load_day(folder)


def on_loaded_day(agent: Candidate, truth: Sequence[Planted], most: int | None) -> list[Trial]:
    dossier = Dossier.of([case.as_state for case in cases.still_open().exclude(kind="over-fill")])
    exported = [row for frame in exports.exceptions().frames for row in frame.iter_rows(named=True)]
    found = [each for each in scoring.score(truth, exported).found if each.exported["id"] in dossier.files][:most]
    asked = {each.exported["id"] for each in found}
    for row in exported:
        if row["id"] in asked:
            action, order = _answer(agent, dossier, dossier.files[row["id"]], ())
            row["suggestion"] = {"action": action, "client_order_id": order}
    return simulated_trials(found)


def on_the_past(agent: Candidate, most: int | None) -> list[Trial]:
    with queries.snapshot():
        history = past.recall()
    set_again = [(each, each.file) for each in history.decided if each.file][:most]
    hidden = [each.case.id for each, _ in set_again]
    return [
        Trial(
            f"{file.kind}: {', '.join(file.causes)}",
            each.action,
            each.order.client_order_id if each.order else None,
            *_answer(agent, history.dossier, file, hidden),
        )
        for each, file in set_again
    ]


def _answer(agent: Candidate, dossier: Dossier, file: CaseFile, hidden: Sequence[int]) -> tuple[str | None, str | None]:
    proposal = agent(file, lambda: briefs.of(file, dossier.cases[file.id], hidden))
    try:
        verdict = checks.check(file, proposal)
    except Refused:
        return None, None
    return verdict.proposal.action, verdict.order.book.client_order_id if verdict.order else None


def simulated_trials(found: Iterable[scoring.Found]) -> list[Trial]:
    """One for each exported exception of a simulated day, but the over-fills, which no agent sees."""
    return [
        Trial(
            each.case.kind,
            # Only the over-fill is escalated. A fill that is missing beside it is a break like any other.
            "suggest-break" if each.case.exceptions[0].class_ == "over-fill" else each.case.answer,
            each.case.client_order_id,
            *((each.exported["suggestion"] or {}).get(name) for name in ("action", "client_order_id")),
        )
        for each in found
        if each.expected.class_ != "over-fill"
    ]
