from collections.abc import Collection, Iterable, Mapping

import polars as pl
from django.db import connection
from django.db.models import Count, Func, QuerySet, TextField
from django.db.models.expressions import RawSQL
from django.db.models.fields.json import KT

from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import history
from journal import bulk, literals
from journal.models import Batch, Entry
from recon.domain.findings import Finding, FindingClass
from recon.models import BatchStatus, ChildFill, ReportedDay

CAUSES = Func("causes", template="array_to_string(%(expressions)s, ', ')", output_field=TextField())


def still_open() -> QuerySet[Case]:
    return Case.objects.filter(status=Case.Status.OPEN)


def by_id(case_ids: Iterable[int]) -> dict[int, Case]:
    query = "SELECT * FROM escalation_case WHERE id = ANY(%s::bigint[])"
    return {case.id: case for case in Case.objects.raw(query, [_array(case_ids)])}


def as_they_stand(case_ids: Collection[int], seen: Mapping[int, CaseState]) -> dict[int, CaseState]:
    """Those that have been `seen` are read again only if an event has come since."""
    if not (seen and case_ids):
        return history.stored_states(case_ids)
    with connection.cursor() as cursor:
        cursor.execute("SELECT id, version FROM escalation_case WHERE id = ANY(%s::bigint[])", [_array(case_ids)])
        versions = dict(cursor.fetchall())
    same = {each: seen[each] for each, version in versions.items() if each in seen and seen[each].version == version}
    return same | history.stored_states(versions.keys() - same.keys())


def others_are_open(besides: Iterable[int]) -> bool:
    return still_open().exclude(id__in=RawSQL("SELECT unnest(%s::bigint[])", [_array(besides)])).exists()


def has_only_fills_known_at(case: Case, seq: int) -> bool:
    batch_ids = ChildFill.objects.filter(id__in=case.fill_ids).values("batch_id")
    return not Batch.objects.filter(id__in=batch_ids, seq__gt=seq).exists()


def venues_of(case_ids: Iterable[int]) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT DISTINCT venue FROM escalation_case WHERE id = ANY(%s::bigint[])", [_array(case_ids)])
        return [venue for (venue,) in cursor.fetchall()]


def _array(case_ids: Iterable[int]) -> str:
    return bulk.array(pl.Series([case_id for case_id in case_ids if 0 < case_id < 2**63], dtype=pl.Int64))


def open_identities(among: Collection[Case]) -> set[tuple[str, str, str]]:
    """Venue, subject and class of the open exceptions about the same orders or unknown ids as these."""
    alike = still_open().filter(venue__in={case.venue for case in among}, subject__in={case.subject for case in among})
    return set(alike.values_list("venue", "subject", "kind"))


def of_books(book_ids: pl.Series, status: str) -> list[CaseState]:
    if book_ids.is_empty():
        return []
    condition = "book_id = ANY(%s::bigint[]) AND status = %s ORDER BY id"
    return list(history.states_where(condition, bulk.array(book_ids), status).values())


def proposed_with_others() -> dict[int, int]:
    """Each exception that another's pending decision would settle, and that other."""
    pending = still_open().filter(proposed_with__isnull=False).values_list("id", "proposed_with")
    return {partner_id: case_id for case_id, partner_ids in pending for partner_id in partner_ids or ()}


def open_over_fills(findings: list[Finding], besides: list[CaseState]) -> list[CaseState]:
    orders = {(finding.venue, finding.subject) for finding in findings}
    orders -= {
        (case.venue, case.subject) for case in besides if case.kind == FindingClass.OVER_FILL and case.status == "open"
    }
    if not orders:
        return []
    condition = "status = 'open' AND kind = 'over-fill' AND venue = ANY(%s::text[]) AND subject = ANY(%s::text[])"
    found = history.states_where(condition, *map(literals.array, zip(*orders, strict=True)))
    return [case for case in found.values() if (case.venue, case.subject) in orders]


def fills_withdrawn_since(case: CaseState) -> bool:
    """Whether a file of its venue's fills has been withdrawn since it was raised."""
    withdrawals = Entry.objects.filter(kind="batch.withdrawn", at__gte=case.raised_at)
    batch_ids = BatchStatus.objects.filter(seq__in=withdrawals.values("seq")).values("batch_id")
    return ReportedDay.objects.filter(venue=case.venue, batch_id__in=batch_ids).exists()


def raised_fill_ids(open_cases: Iterable[Case | CaseState]) -> set[int]:
    """The fills that these exceptions name as unpaired. An over-fill's may well be matched.

    A fill that a statement lacks may still be waiting for its venue's record, so it is not among them.
    """
    return {
        fill_id
        for case in open_cases
        if case.kind != FindingClass.OVER_FILL
        for fill_id in (case.exchange_fill_ids if case.statement else case.fill_ids)
    }


def open_by_cause() -> list[tuple[str, str, int]]:
    """Class, causes and count."""
    return list(
        still_open().annotate(why=CAUSES).values_list("kind", "why").annotate(Count("id")).order_by("kind", "why")
    )


def open_by_suggestion() -> list[tuple[str, int]]:
    suggested = still_open().annotate(action=KT("suggestion__action")).filter(action__isnull=False)
    return list(suggested.values_list("action").annotate(Count("id")).order_by("-action"))
