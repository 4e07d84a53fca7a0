"""Exceptions that people have decided, raised again from the stored rows with every decision hidden."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from django.db.models import Q
from msgspec.structs import asdict

from agents.queries import briefs
from escalation.domain.facts import facts_of
from escalation.domain.gate.case_file import Action, CaseFile
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries.case_files import Dossier
from escalation.queries.nearness import Nearness
from escalation.queries.positions import IS_POSITION
from recon.domain.book import Grace
from recon.domain.findings import Cause, FindingClass
from recon.domain.fold import Fold, fold
from recon.domain.settings import Settings
from recon.models import Book, Revocation, Ruling
from recon.queries import books, neighbourhood
from recon.queries import settings as stored_settings
from recon.queries.stored import View, no_ids

MOST_CASES = 5_000
_MATCHED = ("linked", "matched")


class _Undecided(View):
    def rulings(self, fill_ids: pl.Series) -> pl.DataFrame:
        return super().rulings(no_ids())


@dataclass(frozen=True)
class Decided:
    case: Case
    action: Action  # What a person found to be so.
    order: Book | None  # For a match.
    file: CaseFile | None  # None where later rows or settings have explained it.

    @property
    def lets_fee_stand(self) -> bool:
        return self.case.causes == [Cause.FEE] and self.case.resolution in ("matched", "written-off")


@dataclass(frozen=True)
class Past:
    decided: list[Decided]
    nearby: list[CaseState]  # The decided exceptions, and the open ones beside them.
    fold: Fold
    dossier: Dossier


def recall() -> Past:
    """The latest decisions, under today's settings."""
    settings, cases = stored_settings.in_force(), _latest(Q())
    return _raised_again(cases, with_neighbours(cases, settings), settings)


def recall_matches() -> Past:
    """Only those that a rule could be drawn from. A rule is read off their own fills, so they need no neighbours."""
    cases = _latest(Q(resolution__in=_MATCHED) | Q(resolution="written-off", causes=[Cause.FEE.value]))
    return _raised_again(cases, [case.as_state for case in cases], stored_settings.in_force())


def decided_at(venue: str) -> list[Decided]:
    """The latest decisions of one venue, without their files."""
    return _as_decided(_latest(Q(venue=venue)), {})


def _latest(wanted: Q) -> list[Case]:
    return list(briefs.decided_by_people().exclude(IS_POSITION).filter(wanted)[:MOST_CASES])


def with_neighbours(cases: list[Case], settings: Settings) -> list[CaseState]:
    states = [case.as_state for case in cases]
    return list(Nearness(states, settings).with_neighbours(states).values())


def _raised_again(cases: list[Case], nearby: list[CaseState], settings: Settings) -> Past:
    folded = undecided_fold(nearby, settings)
    raised = {
        number: Case(id=number, version=0, kind=finding.kind, venue=finding.venue, **asdict(facts_of(finding))).as_state
        for number, finding in enumerate(folded.findings, start=1)
        if finding.kind != FindingClass.OVER_FILL
    }
    dossier = Dossier(raised, folded.book_set)
    files = {file.fill_ids: file for file in dossier.files.values()}
    return Past(_as_decided(cases, files), nearby, folded, dossier)


def _as_decided(cases: list[Case], files: Mapping[frozenset[int], CaseFile]) -> list[Decided]:
    orders = _orders_of(cases)
    return [
        Decided(case, "suggest-match", orders.get(case.id), file)
        if case.resolution in _MATCHED
        else Decided(case, "suggest-break", None, file)
        for case in cases
        for file in [files.get(frozenset(case.fill_ids))]
    ]


def _orders_of(cases: list[Case]) -> dict[int, Book]:
    """By exception. An unknown key's is the order that a decision gave its fills to, from whichever page."""
    in_force = Ruling.objects.exclude(decision__in=Revocation.objects.values("decision")).exclude(key=None)
    links = in_force.filter(fill_id__in=[case.fill_ids[0] for case in cases if not case.key]).order_by("decision")
    linked_to = dict(links.values_list("fill_id", "key"))
    keys = {case.id: (case.venue, key) for case in cases if (key := case.key or linked_to.get(case.fill_ids[0]))}
    orders = books.orders_with_keys(keys.values())
    return {case_id: orders[key] for case_id, key in keys.items() if key in orders}


def undecided_fold(cases: Sequence[Case | CaseState], settings: Settings) -> Fold:
    view = _Undecided(settings)
    rows = view.events(pl.Series([fill_id for case in cases for fill_id in case.fill_ids], dtype=pl.Int64), no_ids())
    book_ids = pl.Series([case.book_id for case in cases], dtype=pl.Int64)
    return fold(neighbourhood.gather(view, rows, book_ids).book_set(), Grace())
