"""A fold changes only its own venues' books. Where a key also trades elsewhere, it leaves work for that venue."""

import polars as pl

from recon.domain import states
from recon.models import Work
from recon.operations.work import MovedFills


def pass_on(
    uses: pl.DataFrame, elsewhere: pl.DataFrame, orders: pl.DataFrame, kept: pl.DataFrame, fresh: pl.DataFrame
) -> None:
    """`uses` and `elsewhere` are of the other venues. `kept` and `fresh` are this fold's books before and after."""
    if uses.is_empty():
        return
    stands = pl.col("states").str.replace_all(f"[^{states.VOID}{states.DUPLICATE}]", "+")
    both = pl.concat(books.select("fill_ids", "event_ids", stands) for books in (kept, fresh))
    changed = both.filter(~both.hash_rows().is_duplicated())["event_ids"].explode(empty_as_null=False)
    uses = uses.join(orders.filter(pl.col("id").is_in(changed.implode())), on="key", how="semi")
    a_fill = elsewhere.group_by("key", "venue").agg(pl.col("id").max())
    work, moved = [], MovedFills()
    for (venue,), rows in uses.join(a_fill, on=["key", "venue"], how="left").group_by("venue"):
        moved.add(str(venue), rows["id"].drop_nulls())
        # An order with no fill yet may be getting its first in another process, which cannot see this one's.
        if times_us := rows.filter(pl.col("id").is_null())["valid_us"].to_list():
            work.append(Work(venue=venue, first_us=min(times_us), last_us=max(times_us)))
    Work.objects.bulk_create(work)
    moved.leave_for_next_round()
