"""Fills as they stood at an earlier point of the log, by folding again what was stored by then."""

from collections.abc import Set

import polars as pl
from django.db.models import Q, QuerySet

from journal.domain.time import DAY_US
from journal.models import Batch, Part
from recon.domain import caches
from recon.domain.book import NEVER_US, Grace
from recon.domain.events import Events
from recon.domain.fold import Fold, fold
from recon.models import BatchStatus, Book, ChildFill, OrderEvent, Revocation, Ruling, Work
from recon.queries import fills, neighbourhood
from recon.queries import settings as stored_settings
from recon.queries.stored import View, no_ids

PARTNERS_SHOWN = 5


def known_fills(as_of: int) -> QuerySet[ChildFill]:
    withdrawn = BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN, seq__lte=as_of).values("batch_id")
    counted = Batch.objects.filter(seq__lte=as_of).exclude(id__in=withdrawn)
    return ChildFill.objects.filter(batch_id__in=counted.values("id"))


def described(rows: pl.DataFrame, as_of: int, raised: Set[int]) -> pl.DataFrame:
    """These stored rows with their key, match and state then. `raised` are the fills that exceptions then named."""
    view = View.at(as_of)
    if rows.is_empty():
        empty = fills.described(rows, neighbourhood.of_books(view, no_ids()).books, view)
        return empty.with_columns(matched_with=pl.lit([], pl.List(pl.String)))
    folded = _fold(view, rows, raised)
    sides = (
        folded.fills.drop_nulls(["match_id", "exec_id"])
        .group_by("match_id", is_firm=~pl.col("firm"))
        .agg(matched_with=pl.col("exec_id").head(PARTNERS_SHOWN))
    )
    return (
        fills.described(rows, caches.books(folded), view)
        .with_columns(is_firm=pl.col("source_side") == "trading-system")
        .join(sides, on=["match_id", "is_firm"], how="left", maintain_order="left")
        .with_columns(pl.col("matched_with").fill_null([]))
        .drop("is_firm")
    )


def placed(rows: pl.DataFrame, as_of: int) -> pl.DataFrame:
    """The `id` and `state` of these stored rows then, and their `valid_us`: for an amendment, that of its target."""
    folded = _fold(View.at(as_of), rows, frozenset()).fills
    return folded.join(rows, on="id", how="semi").select("id", "state", "valid_us")


def _fold(view: View, rows: pl.DataFrame, raised: Set[int]) -> Fold:
    """Today's books serve as an index of which rows bear on which. What they leave out is brought in as well."""
    unbooked = view.events_of_parts(dict.fromkeys(_unbooked_parts(view.as_of)))
    wanted = pl.concat([rows["id"], _relinked(view.as_of)]).unique()
    asked = view.events(wanted.filter(~wanted.is_in(unbooked.fills["id"].implode())), no_ids())
    around = neighbourhood.gather(view, asked + unbooked, _renamed_books(view, asked + unbooked))
    return fold(around.book_set(), Grace(NEVER_US, raised))


def _unbooked_parts(as_of: int) -> QuerySet[Part]:
    """Those withdrawn since, and those that have not been folded yet."""
    since = BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN, seq__gt=as_of).values_list(
        "batch_id", flat=True
    )
    pending = Work.objects.exclude(part=None).values_list("part_id", flat=True)
    return Part.objects.filter(
        Q(batch_id__in=list(since)) | Q(first_id__in=list(pending)),
        batch__seq__lte=as_of,
        table__in=[model.LOG_NAME for model in (ChildFill, OrderEvent)],
    )


def _relinked(as_of: int) -> pl.Series:
    """Fills that a decision had put with an order, and that a later one has moved."""
    links = Ruling.objects.exclude(key=None)
    undone = Q(decision__in=Revocation.objects.filter(seq__gt=as_of).values("decision"))
    moved = Q(fill_id__in=links.filter(decision__gt=as_of).values("fill_id"))
    found = links.filter(undone | moved, decision__lte=as_of).values_list("fill_id", flat=True)
    return pl.Series(list(found), dtype=pl.Int64)


def _renamed_books(view: View, rows: Events) -> pl.Series:
    """Under other rules for ids and symbols, today's names are no guide: any book of those days may matter."""
    if view.settings.naming == stored_settings.in_force().naming:
        return no_ids()
    spans = rows.fills.group_by("venue").agg(first=pl.col("valid_us").min(), last=pl.col("valid_us").max())
    near = Q(id=None)
    for venue, first_us, last_us in spans.iter_rows():
        near |= Q(venue=venue, last_us__gte=first_us - DAY_US, first_us__lte=last_us + DAY_US)
    return pl.Series(list(Book.objects.filter(near).values_list("id", flat=True)), dtype=pl.Int64)
