from typing import Any

from django.core.management.commands import migrate
from django.db import connection


class Command(migrate.Command):
    help = "Prepare the database, or bring it up to date after an upgrade."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        # Commands that meet on a new or upgraded home take turns; the later ones find nothing to do.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtextextended('tieout migrate', 0))")
        try:
            super().handle(*args, **options)
        finally:
            connection.close()
