import json
import shlex
import sys

from agents.domain import scoring
from agents.operations import suggestions, tier
from escalation.models import Case
from tests.agents.stories import damaged, holding, said
from tests.commands import eventually
from tests.escalation import stories as review
from tieout.simulation import trials
from tieout.simulation.day import Day
from tieout.simulation.scenario import day_for_trials
from tieout.simulation.scoring import score

# It calls every pair that it is offered a match.
RECKLESS = """
import json, sys
case = json.load(sys.stdin)
fills = case["fills"] + [fill for other in case["candidates"][:1] for fill in other["fills"]]
print(json.dumps({"action": "suggest-match", "reason": "Why not?", "fill_ids": [fill["id"] for fill in fills]}))
"""


def test_reconcile_finds_the_recoverable_matches_among_decoys_and_closes_none(tieout, tmp_path):
    day = Day(day_for_trials(seed=20260603, fills=25_000))
    day.write(tmp_path)
    files = [
        word for kind in ("orders", "firm", "exchange", "clock") for word in (f"--{kind}", tmp_path / f"{kind}.csv")
    ]
    assert "suggest-match" in tieout("reconcile", *files).stdout
    exported = tieout.export("exceptions")
    marks = scoring.mark(trials.simulated_trials(score(day.truth, exported).found))
    assert marks.recoverable > 100
    assert marks.recovered >= 0.98 * marks.recoverable
    assert marks.wrong_matches == 0
    assert {(row["status"], row["tier"]) for row in exported} == {("open", "human")}
    assert tieout("verify").returncode == 0


def test_evaluate_catches_an_agent_that_guesses_and_stores_nothing_in_the_books(tieout):
    command = shlex.join([sys.executable, "-Sc", RECKLESS])
    result = tieout("agents", "evaluate", "--fills", 12_000, "--cases", 200, "--command", command)
    assert (result.returncode, result.stderr) == (1, "")
    assert not result.stdout.strip().endswith(" 0 wrong.")
    assert tieout.export("fills") == []


def test_past_cases_are_set_again_with_their_outcomes_hidden(cast):
    damaged()
    review.price_break()
    tier.run()
    for exec_id in ("X-ORD-1001", "X-A"):
        suggestions.confirm(cast.operator.actor, holding(exec_id).id, holding(exec_id).version)
    assert [trial.result for trial in trials.on_the_past(trials.built_in(), None)] == ["right", "right"]

    shown = []
    trials.on_the_past(lambda _, brief: shown.append(brief()), None)
    assert [(brief["precedents"], brief["earlier_answer"]) for brief in shown] == [([], None)] * 2
    assert "linked" not in json.dumps(shown)


def test_workers_run_the_built_in_agent(tieout, database_url):
    stray, _ = damaged()
    tieout.env["TIEOUT_DATABASE_URL"] = database_url
    parts = [tieout.start("scheduler"), tieout.start("worker", "agents")]
    try:
        eventually(lambda: not Case.objects.filter(tier="agent").exists())
    finally:
        for part in parts:
            part.terminate()
            part.communicate()
    assert said(stray) == "suggest-match ORD-1001"
