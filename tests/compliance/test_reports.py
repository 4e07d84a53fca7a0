import csv
import io
import json
from datetime import timedelta
from decimal import Decimal

import pytest
from msgspec.structs import replace
from python_calamine import load_workbook

from agents.operations import tier
from compliance.domain import overrides
from compliance.queries import reports
from escalation.domain.case_events import CASE_EVENTS
from escalation.domain.decisions import Decision
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import policy
from journal import queries
from tests.books import fill, order, reconcile, sample, stamp
from tests.escalation import stories


@pytest.fixture
def fetch(cast):
    def fetched(path, **query):
        return b"".join(cast.compliance.api.get(f"/api/v1/{path}/", query).streaming_content)

    return fetched


@pytest.fixture
def report(cast, fetch):
    def rows(name, *columns, **query):
        assert reports.REPORTS[name].title in cast.compliance.client.get(f"/reports/{name}/", query).text
        return [tuple(map(json.loads(line).get, columns)) for line in fetch(f"reports/{name}", **query).splitlines()]

    return rows


def test_ageing_counts_each_open_exception_once_and_keeps_currencies_apart(report):
    for name, hours in (("A", 0), ("B", 2), ("C", 30), ("D", 200)):
        raised_at = queries.now() - timedelta(hours=hours)
        Case.objects.filter(id=stories.price_break(name).id).update(
            raised_at=raised_at, due_at=raised_at + timedelta(1)
        )
    stories.price_break("E", currency="EUR")
    columns = ("currency", "under_1_hour", "1_to_24_hours", "1_to_7_days", "over_7_days", "overdue", "gross_value")
    assert report("ageing", *columns) == [("EUR", 1, 0, 0, 0, 0, "1005"), ("USD", 1, 1, 1, 1, 2, "4020")]
    assert report("ageing", "currency", venue="XLON") == report("ageing", "currency", last_day="2001-01-01") == []


def test_times_to_resolve_and_causes(cast, report):
    for name, minutes in (("A", 1), ("B", 2), ("C", 10)):
        case = stories.decide(cast.operator, stories.price_break(name), "write-off", reason="immaterial")
        Case.objects.filter(id=case.id).update(
            raised_at=Case.objects.get(id=case.id).resolved_at - timedelta(minutes=minutes)
        )
    stories.unbooked()
    timings = ("resolution", "closed", "median_seconds", "longest_seconds")
    assert report("time-to-resolve", *timings) == [("written-off", 3, "120", "600")]
    assert report("causes", "causes", "raised", "still_open") == [("no-firm-fill", 1, 1), ("price", 3, 0)]


def test_all_that_agents_closed_alone_is_listed_and_undoing_it_is_an_override(cast, report):
    limits = replace(Policy().thresholds["USD"], unilateral=Decimal(100))
    policy.change(Policy(thresholds={"USD": limits}), "system")
    name = "ORD-20260603-7731"
    reconcile(
        orders=[order(name, 900)], firm=[fill("F", name, 9, "2", 1)], exchange=[fill("X", f"GW-{name}", 9, "2", 1)]
    )
    tier.run()
    assert report("closed-alone", "order", "value", "undone_by") == [(name, "18", None)]
    assert report("overrides", "by") == []
    stories.undo(cast.supervisor, Case.objects.get(kind="unknown-key"))
    assert report("closed-alone", "undone_by") == [("supervisor",)]
    assert report("overrides", "by", "override") == [("supervisor", "undid a decision")]


@pytest.mark.parametrize(
    ("verb", "decision", "suggested", "expected"),
    [
        ("linked", {"action": "link", "key": "K"}, "suggest-match", None),
        ("linked", {"action": "link", "key": "other"}, "suggest-match", "went against a suggestion"),
        ("linked", {"action": "link", "key": "K"}, "suggest-break", "went against a suggestion"),
        ("break-confirmed", {"action": "confirm-break"}, "suggest-match", "went against a suggestion"),
        ("break-confirmed", {"action": "confirm-break"}, "suggest-break", None),
        ("matched", {"action": "match"}, "escalate", "matched by hand"),
    ],
)
def test_what_counts_as_an_override(verb, decision, suggested, expected):
    particulars = {"correct_by": None, "was_due_at": None} if verb == "break-confirmed" else {}
    event_type = CASE_EVENTS.type_of(f"exception.{verb}")
    event = event_type(at_stake=None, decision=Decision(**decision), policy_version=0, **particulars)
    assert overrides.of(event, {"action": suggested, "key": "K"}) == expected


def test_a_clock_excursion_lasts_until_the_next_good_sample(report):
    reconcile(
        clock=[
            sample(seconds, at)
            for at, seconds in enumerate(["0.01", "0.04", "0.3", "0.01", "0.01", "0.01", "0.03", "9"])
        ]
    )
    assert report("clock-excursions", "from", "until", "samples", "peak_seconds", "above_ceiling") == [
        (stamp(1), stamp(3), 2, "0.3", "no"),
        (stamp(7), None, 1, "9", "yes"),
    ]


def test_in_a_spreadsheet_a_formula_stays_text_and_a_negative_number_stays_a_number(fetch):
    venues = ["+1", "-1", "=1+1", "@A1"]
    for venue in venues:
        stories.price_break(f"O{venue}", venue=venue)
    rows = list(csv.DictReader(io.StringIO(fetch("as-of/risk", **{"as": "csv"}).decode())))
    assert [(row["venue"], row["net_cash"]) for row in rows] == [(f"'{venue}", "-5") for venue in venues]
    for path, column, number in (("as-of/risk", "net_cash", -5), ("reports/causes", "gross_value", 1005)):
        workbook = load_workbook(io.BytesIO(fetch(path, **{"as": "xlsx"})))
        header, *cells = workbook.get_sheet_by_index(0).to_python()
        assert [(row[0], row[header.index(column)]) for row in cells] == [(venue, number) for venue in venues]
