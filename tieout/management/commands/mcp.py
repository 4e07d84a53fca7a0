import os
from argparse import ArgumentParser
from typing import Any

from journal.errors import Refused
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = (
        "Serve the outside agents' tools over MCP, on standard input and output.\n"
        "It talks to a running Tieout, with the agent token in TIEOUT_TOKEN."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--url", default="http://127.0.0.1:8000", help="where Tieout is (default: %(default)s)")

    def needs_database(self, options: dict[str, Any]) -> bool:
        return False

    def handle(self, *args: Any, url: str, **options: Any) -> None:
        if not (token := os.environ.get("TIEOUT_TOKEN", "").strip()):
            raise Refused("Set TIEOUT_TOKEN to an agent's token. `tieout token add NAME --role agent` makes one.")
        try:
            from agents.proposers import mcp_server
        except ImportError:
            raise Refused("The MCP server needs the optional packages: install tieout[llm].") from None
        mcp_server.build(url, token).run()
