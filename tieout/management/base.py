"""What the product's commands have in common."""

from typing import Any

from django.core.management.base import BaseCommand
from django.db import connection

from journal import log
from journal.errors import Refused
from tieout.database import schema
from tieout.service import supervisor


class TieoutCommand(BaseCommand):
    """Starts quickly, on a database that is ready. `tieout.cli` turns its failures into messages."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def needs_database(self, options: dict[str, Any]) -> bool:
        return True

    def execute(self, *args: Any, **options: Any) -> str | None:
        supervisor.end_with_supervisor()
        if self.needs_database(options):
            schema.require_current()
        try:
            return super().execute(*args, **options)
        finally:
            if log.appended.is_set() and not connection.errors_occurred:
                self._sign_checkpoint()

    def _sign_checkpoint(self) -> None:
        """The command's work is committed whatever happens here, so its exit status stands."""
        from journal import checkpoints

        try:
            checkpoints.sign()
        except (Refused, OSError) as error:
            self.stderr.write(f"tieout: {error}")
