import sys
from argparse import ArgumentParser
from typing import Any

from journal.errors import Refused
from tieout.management.arguments import add_inputs
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Store files for the workers, with grace.\nExit status: 0 stored; 2 input was refused or quarantined."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_inputs(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from intake.queries import quarantine, stalls
        from journal import queries
        from tieout.management import inputs, progress, statement_summary, summary

        if not any(options[kind] for kind in (*inputs.KINDS, "instruments")):
            raise Refused("Name at least one file, with an option such as --orders, --firm or --exchange.")
        with progress.status() as show:
            show("Storing")
            load = inputs.store(options, complete=False, on_rows=lambda count: None)
        self.stdout.write("\n".join(summary.of_load(load.receipts) + statement_summary.of_earlier_files(load.receipts)))
        if "matching" in stalls.stopped_queues(queries.now()):
            self.stdout.write("No worker is running, so this waits for `tieout up` or `tieout reconcile`.")
        if quarantine.remains_in(receipt.batch for receipt in load.receipts):
            sys.exit(2)
