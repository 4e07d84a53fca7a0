import os
import sys
import warnings
from argparse import ArgumentParser
from typing import Any

from intake.domain.queues import QUEUES
from tieout.management.base import TieoutCommand
from tieout.service import supervisor

THREADS = 4


class Command(TieoutCommand):
    help = "Run one worker alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=QUEUES, metavar="QUEUE", help=", ".join(QUEUES))

    def handle(self, *args: Any, queues: list[str], **options: Any) -> None:
        from intake.operations import sentinel
        from tieout.celery import app
        from tieout.stack import broker

        broker.require_usable()
        if "matching" not in queues:
            supervisor.give_way_to_matching()
        if "upkeep" in queues:
            sentinel.start()
        # Celery warns root of pickled messages, which these workers do not accept.
        warnings.filterwarnings("ignore", module="celery.platforms")
        # Matching computes, so it gets a process to itself. The other queues mostly wait.
        pool = {"pool_cls": "solo"} if queues == ["matching"] else {"pool_cls": "threads", "concurrency": THREADS}
        worker = app.Worker(
            hostname=f"{'-'.join(queues)}-{os.getpid()}@{os.uname().nodename}",
            queues=queues,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            **pool,
        )
        worker.start()
        sys.exit(worker.exitcode)
