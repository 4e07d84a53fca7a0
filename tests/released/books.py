"""The first release's home, put in place of the test's own."""

import gzip
import json
import shutil
from pathlib import Path

from django.db import connection

from journal import vault

FOLDER = Path(__file__).with_name("format_1")
PASSWORD = "released-books"


def restore():
    with connection.cursor() as cursor:
        cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        cursor.execute(gzip.decompress((FOLDER / "books.sql.gz").read_bytes()).decode())
    connection.close()  # The dump empties its session's search path.
    shutil.copytree(FOLDER / "checkpoints", vault.folder(), dirs_exist_ok=True)


def exported_then(table):
    lines = gzip.decompress((FOLDER / "exports" / f"{table}.jsonl.gz").read_bytes()).splitlines()
    return [json.loads(line) for line in lines]
