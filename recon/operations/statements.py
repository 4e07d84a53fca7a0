"""Notes what files with no order ids hold, as they are stored, and what that changes."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from journal import batches, bulk
from journal.domain.time import DAY_US
from journal.errors import Refused
from journal.models import Batch
from recon.domain.book import FOREVER_US, NEVER_US
from recon.domain.log_events import StatementRestated
from recon.domain.settings import FIRM
from recon.domain.statement_records import Delivered, Statements
from recon.domain.statements import index, restating
from recon.models import ChildFill, ReportedDay, Restatement, StatementDay, Work
from recon.operations import folding
from recon.queries import statements as stored
from recon.queries.stored import LATEST, View, is_withdrawn


@dataclass(frozen=True)
class _File:
    batch_id: int
    name: str
    rows: pl.DataFrame  # Outlined.


class Noting:
    """For one load. Give it each file's fills as they are stored, and then finish that file."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._rows: list[pl.DataFrame] = []
        self._files: list[_File] = []
        self._delivered = stored.delivered(LATEST)
        self.restated: list[StatementRestated] = []

    def take(self, fills: pl.DataFrame) -> None:
        if fills["no_order_ids"].any():
            self._rows.append(restating.outline(fills.filter("no_order_ids")))

    def finish(self, draft: batches.Draft, reports: pl.DataFrame, is_clearer: bool, is_part: bool) -> list[Work]:
        """A file that is only a part of its days, as a corrected row is, replaces no stretch of them."""
        self._require_own_name(draft.name, reports, is_clearer)
        caused = self._work_of_reports(reports) if self._delivered else []
        if not self._rows:
            return caused
        if not self._files:
            # No round may see a statement's day without its lines. And of two files, the later replaces the earlier.
            folding.lock_all()
            self._delivered = stored.delivered(LATEST)
        file, self._rows = _File(draft.id, draft.name, pl.concat(self._rows)), []
        days = restating.days(file.rows).with_columns(line=0, is_clearer=is_clearer)
        if not is_part:
            self._restate(draft, file, days, is_clearer)
        draft.add(StatementDay, days)
        self._files.append(file)
        before, fresh = self._delivered, restating.delivered(days, FOREVER_US)
        self._delivered = before + fresh
        return caused + _work_of(fresh, *(self._statements(each) for each in (before, self._delivered)))

    def _statements(self, delivered: list[Delivered]) -> Statements:
        return Statements(delivered, self._view.settings, self._view.firms_account)

    def _require_own_name(self, label: str, reports: pl.DataFrame, is_clearer: bool) -> None:
        clearers = {each.venue for each in self._delivered if each.is_clearer and each.counts}
        for name in reports["venue"].unique() if reports.height else ():
            if not is_clearer and name in clearers:
                raise Refused(f"{label}: {name} is a clearer. Load its statements as such, or name another venue.")
            counted = Batch.objects.exclude(is_withdrawn()).values("id")
            if is_clearer and name not in clearers and ReportedDay.objects.filter(venue=name, batch_id__in=counted):
                raise Refused(f"{label}: {name} is a venue. Give the clearer another name, such as '{name} clearing'.")

    def _work_of_reports(self, reports: pl.DataFrame) -> list[Work]:
        """What other sources' reports change for the fills that statements answer for."""
        if reports.is_empty():
            return []
        caused = []
        plain_venues = {each.venue for each in self._delivered if each.source_side == FIRM}
        for report in reports.iter_rows(named=True):
            own = ReportedDay.objects.filter(**{name: report[name] for name in restating.RECORD})
            first_us = report["first_us"] - DAY_US
            if not own.filter(first_us__lt=report["first_us"]).exists():
                caused.append(Work(venue=report["venue"], first_us=first_us, last_us=FOREVER_US))
            elif report["venue"] in plain_venues:
                caused.append(Work(venue=report["venue"], first_us=first_us, last_us=report["last_us"] + DAY_US))
        if (reports["source_side"] == FIRM).any():
            venues = sorted({each.venue for each in self._delivered})
            caused += [Work(venue=name, first_us=NEVER_US, last_us=FOREVER_US, only_waiting=True) for name in venues]
        return caused

    def _restate(self, draft: batches.Draft, file: _File, days: pl.DataFrame, is_clearer: bool) -> None:
        found = []
        for earlier in (*self._stored_files(days), *self._files):
            stretches = restating.replaced(file.rows, earlier.rows, is_clearer)
            if stretches.height:
                whole = stretches.with_columns(replaced_row_id=pl.lit(None, pl.Int64), in_doubt=None)
                draft.add(Restatement, whole.with_columns(line=0, replaced_batch_id=earlier.batch_id))
                found.append((earlier, stretches))
        # The changes are told against the latest version of each account's day.
        told: list[pl.DataFrame] = []
        for earlier, stretches in reversed(found):
            own = stretches.join(pl.concat([stretches.clear(), *told]), stretches.columns, "anti", nulls_equal=True)
            told.append(stretches)
            if own.height:
                self.restated.append(
                    StatementRestated(
                        id=file.batch_id,
                        name=file.name,
                        replaced_id=earlier.batch_id,
                        replaced_name=earlier.name,
                        venue=own["venue"][0],
                        dates=own["trade_date"].unique().sort().to_list(),
                        **restating.changes(file.rows, earlier.rows, own),
                    )
                )

    def _stored_files(self, days: pl.DataFrame) -> Iterable[_File]:
        alike = StatementDay.objects.filter(
            **{f"{name}__in": days[name].unique().to_list() for name in (*restating.RECORD, "trade_date")}
        )
        for batch in Batch.objects.filter(id__in=alike.values("batch_id")).exclude(is_withdrawn()).order_by("seq"):
            rows = bulk.select_parts(ChildFill, list(batch.parts.filter(table=ChildFill.LOG_NAME)))
            yield _File(batch.id, batch.name, restating.outline(rows.filter("no_order_ids")))


def work_of_withdrawal(batch: Batch) -> list[Work]:
    view = View.at()
    before, after = view.statements, stored.delivered(LATEST, without=batch.id)
    gone = [each for each, then in zip(stored.delivered(LATEST), after, strict=True) if each.counts != then.counts]
    return _work_of(gone, before, Statements(after, view.settings, view.firms_account)) if gone else []


def _work_of(changed: Sequence[Delivered], before: Statements, after: Statements) -> list[Work]:
    """A statement bears on its days' fills at any venue. A record or account that comes or goes bears on all days."""
    venue = changed[0].venue
    since_us = index.earliest_time_us(after.first_day)
    if not before or _outline(before) != _outline(after):
        return [Work(venue=venue, first_us=since_us, last_us=FOREVER_US, every_venue=True)]
    then, now = ({(each.venue, name) for each in at.clearers for name in each.accounts} for at in (before, after))
    accounts = {name for _, name in then ^ now}
    days = {day for each in changed for day in after.days_of(each)}
    keys = {index.in_account(name): since_us for name in accounts}
    keys |= {index.traded_on(day): index.earliest_time_us(day) for day in days}
    return [
        Work(venue=venue, first_us=first_us, last_us=FOREVER_US, every_venue=True, day_key=key)
        for key, first_us in sorted(keys.items())
    ]


def _outline(statements: Statements) -> Hashable:
    """What, if it changes, may change the cover of any fill."""
    return (
        statements.first_day,
        frozenset(
            (each.venue, each.source, each.timed, min(each.reported), bool(each.accounts))
            for each in statements.records
        ),
        frozenset(statements.untimed_venues),
    )
