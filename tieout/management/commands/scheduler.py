from typing import Any

from tieout.management.base import TieoutCommand
from tieout.service import supervisor


class Command(TieoutCommand):
    help = "Run the scheduler alone. A second one does no harm."

    def handle(self, *args: Any, **options: Any) -> None:
        from intake.operations import sentinel
        from tieout.celery import app
        from tieout.stack import broker

        supervisor.give_way_to_matching()
        broker.require_usable()
        sentinel.start()
        app.Beat(quiet=True, redirect_stdouts=False, max_interval=1).run()
