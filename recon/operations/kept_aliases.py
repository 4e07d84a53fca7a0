"""Writes the changes to books' aliases, which are usually few."""

import polars as pl
from django.db import connection

from journal import bulk
from journal.background import Submit, at_once
from recon.models import Alias

_DELETE = """
DELETE FROM recon_alias a USING unnest(%s::text[], %s::bigint[]) AS gone (name, book_id)
WHERE a.name = gone.name AND a.book_id = gone.book_id
"""


def replace(kept: pl.DataFrame, fresh: pl.DataFrame, submit: Submit = at_once) -> None:
    if kept.height:
        gone = kept.join(fresh, on=kept.columns, how="anti", nulls_equal=True)
        fresh = fresh.join(kept, on=kept.columns, how="anti", nulls_equal=True, maintain_order="left")
        if gone.height:
            with connection.cursor() as cursor:
                cursor.execute(_DELETE, list(map(bulk.array, gone.select("name", "book_id"))))
    bulk.write(Alias, fresh, submit)
