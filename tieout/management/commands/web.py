from argparse import SUPPRESS, ArgumentParser
from typing import Any

from tieout.management.arguments import add_address, positive
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.add_argument("--processes", type=positive, default=2, help="web processes (default: %(default)s)")
        parser.add_argument("--descriptor", type=int, help=SUPPRESS)

    def handle(self, *args: Any, host: str, port: int, processes: int, descriptor: int | None, **options: Any) -> None:
        from tieout.service import supervisor, web

        if descriptor is None:
            listener = web.listen(host, port)
            print(f"Tieout is at {web.address(listener)}", flush=True)
            descriptor = listener.detach()
        supervisor.give_way_to_matching()
        web.WebServer(descriptor, processes).run()
