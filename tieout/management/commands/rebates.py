import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

from tieout.management.base import TieoutCommand

FILES = {
    "programme": "rates and tiers, in TOML",
    "partners": "each partner's programme and master",
    "deals": "clients' deals, in Tieout's columns or as MetaTrader 5 exports them",
}


class Command(TieoutCommand):
    help = (
        "Store introducing brokers' deals, and accrue their rebates.\n"
        "Exit status: 0 nothing waits; 1 something waits for a person; 2 input was refused or quarantined."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        for kind, holding in FILES.items():
            add(f"--{kind}", nargs="+", action="extend", default=[], type=Path, metavar="FILE", help=holding)
        add("--timezone", metavar="ZONE", help="for deals whose times have no zone, such as Europe/Athens")
        add("--partner", metavar="NAME", help="for deals that name no partner, such as one account's report")
        add("--reading", type=Path, metavar="FILE", help="settings for reading the deals, such as columns, in TOML")
        add(
            "--preview",
            action="store_true",
            help="say what the programmes and partners would change, and store nothing",
        )
        add("--reason", help="store terms as a correction, though they alter what deals have earned")

    def handle(self, *args: Any, **options: Any) -> None:
        from access.domain.roles import COMMAND_LINE
        from readers.options import ReadOptions
        from rebates.domain.files.deals import read_deals, read_settings
        from rebates.domain.files.parsed import USUAL
        from rebates.domain.files.partners import read_partners
        from rebates.domain.files.programmes import read_programme
        from rebates.operations import checking, loading
        from rebates.queries import plans
        from tieout.management import inputs, progress, rebate_summary

        with ExitStack() as stack, progress.status() as show:

            def opened(path: Path) -> tuple[BinaryIO, str]:
                return stack.enter_context(inputs.open_file(path)), path.name

            show("Storing")
            reading = read_settings(*opened(options["reading"])) if options["reading"] else USUAL
            partners_reading = ReadOptions(date_order=reading.date_order)
            manner = {"timezone": options["timezone"], "partner": options["partner"], "reading": reading}
            programmes = [read_programme(*opened(path)) for path in options["programme"]]
            partners = [read_partners(*opened(path), partners_reading) for path in options["partners"]]
            if options["preview"]:
                self.stdout.write("\n".join(rebate_summary.of_plan(plans.plan(programmes, partners))))
                return
            deals = [read_deals(*opened(path), **manner) for path in options["deals"]]
            load = loading.load(COMMAND_LINE, programmes, partners, deals, reason=options["reason"])
            show("Accruing and checking")
            checking.catch_up()
        self.stdout.write("\n".join(rebate_summary.lines(load)).strip())
        sys.exit(2 if load.quarantined else int(rebate_summary.waits_for_a_person()))
