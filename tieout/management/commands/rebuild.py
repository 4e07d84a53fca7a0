from typing import Any

from django.utils.module_loading import import_string

from tieout.management.base import TieoutCommand

STEPS = (
    "escalation.operations.settling.rebuild",
    "rebates.operations.rebuild.rebuild",
    "agents.operations.scorecard.rebuild",
)


class Command(TieoutCommand):
    help = "Drop the caches and make them again from the log and the stored rows."

    def handle(self, *args: Any, **options: Any) -> None:
        for step in STEPS:
            import_string(step)()
        self.stdout.write("Rebuilt.")
