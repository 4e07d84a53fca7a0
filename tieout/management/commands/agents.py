import shlex
import subprocess
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from access.domain.roles import COMMAND_LINE
from tieout import children, home
from tieout.management.arguments import positive
from tieout.management.base import TieoutCommand
from tieout.simulation.scenario import day_for_trials

# An agent that is not built in takes time or money for each case.
FEW_CASES = 50


class Command(TieoutCommand):
    help = "Score an agent, or stop and resume all unilateral action."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("stop", help="let no suggestion close an exception without a person")
        actions.add_parser("resume", help="let suggestions close exceptions again, within the policy's limits")
        evaluate = actions.add_parser("evaluate", help="score an agent; exit status 1 if it proposed a wrong match")
        agent = evaluate.add_mutually_exclusive_group()
        agent.add_argument("--model", action="store_true", help="the language model, rather than the built-in agent")
        agent.add_argument("--command", type=shlex.split, help="a program that reads a case file and prints a proposal")
        evaluate.add_argument("--past", action="store_true", help="on cases that people decided, not a simulated day")
        evaluate.add_argument(
            "--cases", type=positive, help=f"at most so many (default: {FEW_CASES}, or all if built in)"
        )
        evaluate.add_argument("--seed", type=int, default=1, help="another number gives another day")
        evaluate.add_argument("--fills", type=positive, default=50_000, help="the size of the day")
        evaluate.add_argument("--inside", action="store_true", help=SUPPRESS)

    def needs_database(self, options: dict[str, Any]) -> bool:
        return options["action"] != "evaluate" or options["past"] or options["inside"]

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action != "evaluate":
            from escalation.operations import gate

            gate.switch(COMMAND_LINE, stopped=action == "stop")
            self.stdout.write(f"Unilateral action is {'stopped' if action == 'stop' else 'allowed, within limits'}.")
        elif options["past"] or options["inside"]:
            self._evaluate(options)
        else:
            self._start_in_scratch_home()

    def _start_in_scratch_home(self) -> None:
        """A simulated day must never reach real books."""
        with tempfile.TemporaryDirectory(prefix="tieout-") as scratch:
            environment = children.environment(Path(scratch), keep=("TIEOUT_LLM_",))
            command = children.command([*sys.argv[1:], "--inside"])
            sys.exit(subprocess.run(command, env=environment).returncode)

    def _evaluate(self, options: dict[str, Any]) -> None:
        from agents.domain import scoring
        from tieout.management import summary
        from tieout.simulation import trials
        from tieout.simulation.day import Day

        agent, most = trials.built_in(), options["cases"]
        if options["model"] or options["command"]:
            agent = trials.language_model() if options["model"] else trials.outside(options["command"])
            most = most or FEW_CASES
        if options["past"]:
            marks = scoring.mark(trials.on_the_past(agent, most))
        else:
            day, folder = (
                Day(day_for_trials(options["seed"], options["fills"])),
                home.folder(settings.TIEOUT_HOME, "day"),
            )
            day.write(folder)
            trials.load_day(folder)
            marks = scoring.mark(trials.on_loaded_day(agent, day.truth, most))
        rows = [
            [label, *(f"{row[name]:,}" for name in scoring.RESULTS)] for label, row in sorted(marks.by_label.items())
        ]
        lines = [*summary.table(["Case", *scoring.RESULTS], rows), f"{marks}."]
        self.stdout.write("\n".join(lines) if rows else "There is no case to score it on.")
        sys.exit(int(marks.wrong_matches > 0))
