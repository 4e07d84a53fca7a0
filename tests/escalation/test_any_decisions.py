"""Whatever people decide about a simulated day, the books stay whole, and undoing it all brings the day back."""

from contextlib import ExitStack
from random import Random

import pytest

from access.queries import proposals
from compliance.queries import integrity
from escalation.domain.decisions import REASONS, Decision
from escalation.domain.second_person import UndoProposed
from escalation.models import Case
from escalation.operations import decisions, settling
from escalation.queries import cases, evidence
from journal.queries import head_seq
from recon.operations import ingest
from tests.books import exported
from tieout.simulation.day import Day
from tieout.simulation.rows import COLUMNS
from tieout.simulation.scenario import Scenario


def load_day(seed, folder):
    Day(Scenario(seed=seed, fills=1500, break_rate=0.15, recoverable_rate=0.1)).write(folder)
    with ExitStack() as files:
        streams = {kind: files.enter_context((folder / f"{kind}.csv").open("rb")) for kind in COLUMNS}
        ingest.store(
            [ingest.open_input(stream, kind, kind) for kind, stream in streams.items()], "system", complete=True
        )
    settling.settle()


def any_decision(random, case):
    action = "close-over-fill" if case.kind == "over-fill" else random.choice(["match", "write-off", "confirm-break"])
    reason = next(iter(REASONS[action]))
    others = evidence.counterparts(case)[:1] if case.kind == "unknown-key" else []
    if others and random.random() < 0.4:
        return Decision("link", note="Same trade.", key=others[0].key, alias=bool(case.unknown_id))
    if action == "match":
        fill_ids = [fill_id for item in (case, *others) for fill_id in item.fill_ids if random.random() < 0.8]
        return Decision(action, reason, with_ids=tuple(other.id for other in others), fill_ids=tuple(fill_ids))
    return Decision(action, reason)


def books():
    fills = exported("fills")
    named = {fill_id for case in cases.still_open() for fill_id in case.fill_ids}
    assert {row["id"] for row in fills if row["state"] == "exception"} <= named
    return [(row["id"], row["key"], row["state"]) for row in fills]


@pytest.mark.parametrize("seed", [1, 2])
def test_decisions_lose_nothing_and_can_all_be_undone(cast, tmp_path, seed):
    random, maker, checker = Random(seed), cast.operator.actor, cast.supervisor.actor
    load_day(seed, tmp_path)
    before, raised = books(), cases.still_open().count()
    for _ in range(2):
        wanted = {case.id: any_decision(random, case) for case in cases.still_open().order_by("id")}
        report = decisions.decide_each(maker, wanted, head_seq())
        assert report.done
        pending = [case.id for case, _ in report.proposed]
        decisions.reject(checker, decisions.approve(checker, pending, head_seq()).refused, head_seq(), "Overtaken.")
    assert books() != before
    assert cases.still_open().count() < raised / 2
    assert integrity.examine().fault is None

    while decisions.undo(maker, Case.objects.order_by("-version").values_list("id", flat=True), head_seq()).done:
        for waiting in proposals.pending(UndoProposed):
            decisions.approve_undo(checker, waiting.id)
    assert books() == before
    assert integrity.examine().fault is None
