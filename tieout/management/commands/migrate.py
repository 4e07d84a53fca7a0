from typing import Any

from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


class Command(migrate.Command):
    help = "Prepare the database, or bring it up to date after an upgrade."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        # Commands that meet on a new or upgraded home take turns; the later ones find nothing to do.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtextextended('tieout migrate', 0))")
        try:
            revalues = self._is_upgrade_from_first_release() and not options["app_label"] and not options["plan"]
            super().handle(*args, **options)
            if revalues and not options["check_unapplied"]:
                from escalation.operations import settling

                settling.settle()
        finally:
            connection.close()

    def _is_upgrade_from_first_release(self) -> bool:
        """That release knew no multipliers, so its open exceptions are valued again."""
        applied = [name for app, name in MigrationRecorder(connection).applied_migrations() if app == "recon"]
        return bool(applied) and not any(name.endswith("_instruments_and_terms") for name in applied)
