import shlex
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings
from django.utils import timezone

from tieout import home
from tieout.demo import home as demo_home
from tieout.management.arguments import add_address
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = (
        "Run a simulated day through the real pipeline, and serve the workbench.\n"
        "It starts afresh each time, in the folder `demo` of TIEOUT_HOME, and never touches your books."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.set_defaults(port=0)
        parser.add_argument("--no-serve", action="store_true", help="load the day, print what was found, and stop")
        parser.add_argument("--seed", type=int, default=1, help="another number gives another day")
        parser.add_argument("--inside", action="store_true", help=SUPPRESS)
        parser.add_argument("--feed", action="store_true", help=SUPPRESS)

    def needs_database(self, options: dict[str, Any]) -> bool:
        return bool(options["inside"])

    def handle(self, *args: Any, host: str, port: int, seed: int, no_serve: bool, inside: bool, **options: Any) -> None:
        if not inside:
            self.stdout.write("Simulating a trading day.")
            self.stdout.flush()
            arguments = [f"--host={host}", f"--port={port}", f"--seed={seed}", *["--no-serve"] * no_serve]
            demo_home.restart_inside(["demo", "--inside", *arguments])
        demo_home.require_inside()
        if options["feed"]:
            self._keep_trading()

        from tieout.demo import story
        from tieout.management import summary
        from tieout.service import supervisor

        demo = story.Demo(timezone.now(), home.folder(settings.TIEOUT_HOME, "day"), seed)
        for step in story.STEPS:
            step(demo)
        passwords = [f"  {name:<19}{password}" for name, password in demo.passwords.items()]
        self.stdout.write(
            "\n".join([*summary.of_books(), "", "Accounts and their passwords:", *passwords, ""]), ending="\n"
        )
        tieout = f"TIEOUT_HOME={shlex.quote(str(settings.TIEOUT_HOME))} tieout"
        if no_serve:
            self.stdout.write(f"To look at it: {tieout} up")
        else:
            self.stdout.write(f"To try a command on it: {tieout} verify")
            supervisor.serve(
                host,
                port,
                extra=[["demo", "--inside", "--feed"]],
                announce=lambda url: self.stdout.write(f"\nThe demo is at {url} (Ctrl-C stops it)"),
            )

    def _keep_trading(self) -> None:
        from tieout.demo.feed import Feed
        from tieout.management.polling import poll

        feed = Feed()
        poll(lambda: lambda: feed.send_due(timezone.now()), 1, 1)
