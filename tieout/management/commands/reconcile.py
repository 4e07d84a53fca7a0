import json
import sys
from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any, get_args

from tieout.management.arguments import add_inputs
from tieout.management.base import TieoutCommand

if TYPE_CHECKING:
    from tieout.management.second_process import SecondProcess


class Command(TieoutCommand):
    help = (
        "Store files, tie them out, and print what is left.\n"
        "Exit status: 0 nothing is open; 1 exceptions are open, or a statement is overdue;\n"
        "2 input was refused or quarantined."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_inputs(parser)
        parser.add_argument("--json", action="store_true", help="print the summary for a program")

    def handle(self, *args: Any, **options: Any) -> None:
        from readers.contract import Kind
        from tieout.management.second_process import SecondProcess

        with SecondProcess() as second:
            second.start_for(path for kind in get_args(Kind) for path in options[kind])
            self._reconcile(options, second)

    def _reconcile(self, options: dict[str, Any], second: "SecondProcess") -> None:
        from escalation.operations import settling
        from escalation.queries import cases
        from intake.queries import health, quarantine, statements
        from journal import queries
        from tieout.management import inputs, position_summary, progress, statement_summary, summary, terms_summary
        from tieout.management.second_process import advise

        stored, looped, began_at = 0, set(), queries.head_seq()
        started_at = queries.now()
        with progress.status() as show:

            def on_rows(count: int) -> None:
                nonlocal stored
                stored += count
                show(f"Storing: {stored:,} rows")

            def note(settled: settling.Settled) -> None:
                looped.update(settled.looped)
                show(f"Matching: {settled.fills:,} more fills done")

            def on_round(settled: settling.Settled) -> None:
                note(settled)
                advise(settled.changed)

            load = inputs.store(options, complete=True, on_rows=on_rows)
            show(f"Matching {stored:,} rows")
            looped.update(second.fold_together(load.at_hand, note))
            settling.settle(load.at_hand, on_round)
            settling.settle_imminent(on_round)
            if cases.still_open().exists():
                from agents.operations import tier

                show("Looking for what explains each exception")
                tier.run()

        loops = [f"The replace chain of {order} loops, so no fill can belong to it." for order in sorted(looped)]
        failures = [health.describe(book) for book in health.set_aside()]
        overdue = statements.overdue()
        is_incomplete = loops or failures or quarantine.remains_in(receipt.batch for receipt in load.receipts)
        status = 2 if is_incomplete else int(bool(overdue) or cases.still_open().exists())
        about_load = [*statement_summary.of_load(load.receipts), *terms_summary.learnt_since(began_at)]
        about_load += position_summary.of_load(load.receipts)
        unknown_sizes = terms_summary.of_unknown_sizes()
        if options["json"]:
            from tieout.management import run_report

            notes = [*about_load, *unknown_sizes, *loops, *failures]
            self.stdout.write(json.dumps(run_report.of_run(started_at, load.receipts, overdue, notes, status)))
        else:
            books = [*summary.of_books(), *unknown_sizes, *statement_summary.of_overdue(overdue)]
            self.stdout.write("\n".join([*summary.of_load(load.receipts), *about_load, *books, *loops, *failures]))
        sys.exit(status)
