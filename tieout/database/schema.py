"""Keeps the database's schema level with the installed code."""

from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from journal.errors import Refused


def require_current() -> None:
    """Migrate the private cluster if it is behind. A database that the operator named is theirs to migrate."""
    if _shipped() <= _applied():
        return
    if settings.TIEOUT_DATABASE_URL:
        raise Refused("The database in TIEOUT_DATABASE_URL is not ready for this version: run `tieout migrate`.")
    call_command("migrate", verbosity=0)


def _shipped() -> set[tuple[str, str]]:
    # File names are enough. Django's own loader imports every migration, which every command would pay for.
    return {
        (app.label, path.stem) for app in apps.get_app_configs() for path in Path(app.path).glob("migrations/[0-9]*.py")
    }


def _applied() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass('django_migrations')")
        if cursor.fetchone() == (None,):
            return set()
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())
