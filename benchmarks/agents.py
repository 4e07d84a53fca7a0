"""The built-in agent on a day with decoys: matches found, wrong matches, and cases a second."""

from argparse import ArgumentParser

from agents.domain import scoring
from benchmarks.harness import add_seed, scratch_home, simulated, timed
from tieout.simulation.scenario import day_for_trials


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--fills", type=int, default=1_000_000)
    add_seed(parser)
    options = parser.parse_args()
    scenario = day_for_trials(options.seed, options.fills)
    with scratch_home() as home, simulated(scenario) as (folder, truth):
        home.set_up_django()
        from agents.operations import builtin
        from escalation.queries import agent_turns
        from tieout.simulation import trials
        from tieout.simulation.scoring import score

        trials.load_day(folder)
        count = agent_turns.awaiting().count()
        with timed() as timing:
            builtin.answer_all()
        marks = scoring.mark(trials.simulated_trials(score(truth, home.export("exceptions")).found))
    print(f"seed {options.seed}, {options.fills:,} fills stored, {count:,} cases")
    print(marks)
    print(f"{count / timing.seconds:,.0f} cases a second, with the case files, the gate and the log")
    for label, results in sorted(marks.by_label.items()):
        if missed := {result: count for result, count in results.items() if result != "right"}:
            print(f"  {label}: {results['right']:,} right, {missed}")


if __name__ == "__main__":
    main()
