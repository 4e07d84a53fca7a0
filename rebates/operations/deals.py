"""Storing deals and cancellations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
from django.db import transaction

from access.domain.roles import DEALS_SIDE, Actor, require
from journal import batches, locks
from journal.domain.time import to_us
from journal.errors import Forbidden
from journal.queries import now
from rebates.domain import accrual as rules
from rebates.domain import repeats
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.terms import Cause, Held
from rebates.models import Deal
from rebates.operations import accrual, files, row_changes, writing
from rebates.queries import deal_rows, holds
from rebates.queries.terms import terms_of

# What a batch of deals keeps of its receipt.
_COUNTS = ("deals", "cancellations", "repeats", "not_deals", "held", "dismissed")


@dataclass(frozen=True)
class Receipt:
    name: str
    batch_id: int
    deals: int = 0
    cancellations: int = 0
    repeats: int = 0
    not_deals: int = 0
    held_by_cause: Mapping[str, int] = field(default_factory=dict)
    dismissed: int = 0  # Deals that it repeats, and that a person has dismissed.
    unread: int = 0
    quarantined: Sequence[dict[str, object]] = ()
    loaded_before: bool = False

    @property
    def held(self) -> int:
        return sum(self.held_by_cause.values())

    @property
    def conflicts(self) -> int:
        return self.held_by_cause.get(Cause.CONFLICT, 0)


def require_sender(actor: Actor) -> None:
    require(actor, "send-deals")
    if actor.feed and actor.feed.side != DEALS_SIDE:
        raise Forbidden(f"This feed token is for fills. Deals need one whose side is {DEALS_SIDE}.")


@transaction.atomic
def store_deals(
    actor: Actor, deal_files: Sequence[ParsedFile], *, live: bool = False
) -> tuple[list[Receipt], list[int]]:
    """What became of each file, and the ids to send to the workers. `live` deals came by the API."""
    require_sender(actor)
    # Senders take turns from here on, so whatever needs no turn comes first.
    prepared = [(file, files.fingerprint_of(file), _holds_to_come(file.rows)) for file in deal_files]
    # Which of two rows with one id came first must have a single answer.
    locks.hold(writing.STORING)
    drafts: list[batches.Draft] = []
    receipts, runs = [], []
    for file, fingerprint, to_be_held in prepared:
        if known := files.loaded_as(fingerprint, drafts):
            receipts.append(_repeated(file, known))
            continue
        drafts.append(draft := files.begin(file, fingerprint))
        receipt, due = _store(file, draft, to_be_held)
        draft.details |= {name: getattr(receipt, name) for name in _COUNTS} | ({"live": True} if live else {})
        receipts.append(receipt)
        runs += accrual.enqueue(due)
    batches.seal(drafts, actor.name)
    return receipts, runs


def _store(file: ParsedFile, draft: batches.Draft, to_be_held: pl.DataFrame) -> tuple[Receipt, pl.DataFrame]:
    """The receipt, and the deals that are now due to accrue."""
    rows = repeats.sort_out(file.rows, deal_rows.standing_with(file.rows["deal_id"]))
    with_others = rows["deal_id"].filter(~rows["is_alone"])
    before = deal_rows.states_of(with_others)
    rows = rows.with_columns(writing.add(draft, Deal, rows))
    after = deal_rows.states_of(with_others)
    due = rows.filter(pl.col("is_alone") | pl.col("id").is_in(row_changes.follow(before, after) if after else []))
    causes = Counter(state.cause.value for row, state in after.items() if isinstance(state, Held) and row not in before)
    if to_be_held.height:
        causes.update(to_be_held.filter(pl.col("id").is_in(due["line"].implode()))["cause"])
    cancellations, repeated = int((rows["action"] == "cancel").sum()), file.rows.height - rows.height
    receipt = Receipt(
        file.name,
        draft.id,
        deals=rows.height - cancellations,
        cancellations=cancellations,
        repeats=repeated,
        not_deals=file.not_data,
        held_by_cause=dict(causes),
        dismissed=holds.dismissed_among(file.rows["deal_id"]) if repeated else 0,
        unread=file.rejects.height,
        quarantined=file.reasons(),
    )
    return receipt, due


def _holds_to_come(rows: pl.DataFrame) -> pl.DataFrame:
    """Why a worker would hold some of these, so that the sender learns of it now. Each `id` is a line."""
    partners, times, now_us = rows["partner"].unique().drop_nulls(), rows["valid_us"].sort(), to_us(now())
    terms = terms_of(partners)
    if times.is_empty() or (times[-1] <= now_us and terms.credits_throughout(partners, times[0], times[-1])):
        return pl.DataFrame()
    deals = rows.drop_nulls("partner").select("partner", "valid_us", id="line", received_us=pl.lit(now_us))
    return rules.held_of(*rules.with_outcomes(deals, terms))


def _repeated(file: ParsedFile, batch_id: int) -> Receipt:
    dismissed = holds.dismissed_among(file.rows["deal_id"])
    return Receipt(
        file.name, batch_id, repeats=file.rows.height, not_deals=file.not_data, dismissed=dismissed, loaded_before=True
    )
