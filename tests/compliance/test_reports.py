import csv
import io
import json
import re
import zipfile
from datetime import UTC, timedelta
from decimal import Decimal

import pytest
from django.db.models import F
from msgspec.structs import replace
from python_calamine import load_workbook

from agents.operations import suggestions, tier
from compliance.domain import overrides
from compliance.queries import reports
from escalation.domain.case_events import CASE_EVENTS
from escalation.domain.decisions import Decision
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import policy
from intake.operations import withdrawal
from journal import queries
from journal.models import Batch
from tests.agents.stories import damaged, set_policy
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


def test_the_median_of_two_times_is_halfway_between_them(cast, report):
    for name, seconds in (("A", 91.5), ("B", 419.5)):
        case = stories.decide(cast.operator, stories.price_break(name), "write-off", reason="immaterial")
        Case.objects.filter(id=case.id).update(raised_at=F("resolved_at") - timedelta(seconds=seconds))
    assert report("time-to-resolve", "median_seconds") == [("255.5",)]


def test_a_closure_and_its_undoing_are_one_row_each_however_many_exceptions_they_touch(cast, report):
    set_policy({"unilateral": 100})
    name = "ORD-20260603-7731"
    ours = [fill("F1", name, 9, "2", 1), fill("F2", name, 9, "2", 50)]
    theirs = [fill("X1", f"GW-{name}", 9, "2", 1), fill("X2", f"{name}-GW", 9, "2", 50)]
    reconcile(orders=[order(name, 900)], firm=ours, exchange=theirs)
    tier.run()
    assert Case.objects.filter(resolution="matched").count() == 3
    assert report("closed-alone", "value") == [("36",)]
    stories.undo(cast.supervisor, Case.objects.get(kind="missing-pair"))
    assert report("overrides", "override", "value") == [("undid a decision", "36")]


def test_a_rejected_suggestion_is_one_row(cast, report):
    stray, pair = damaged()
    tier.run()
    suggestions.reject(cast.operator.actor, pair.id, queries.head_seq())
    assert report("overrides", "exception", "together_with", "value") == [(stray.id, str(pair.id), "1000")]


def test_an_approved_override_is_its_proposers_and_keeps_its_whole_note(cast, report):
    note = "The broker has agreed. " * 80 + "The end."
    proposed = stories.decide(cast.operator, stories.large_break(), "write-off", reason="error-account", note=note)
    stories.approve(cast.supervisor, proposed)
    [(by, approved_by, what)] = report("overrides", "by", "approved_by", "what")
    assert (by, approved_by, note in what) == ("operator", "supervisor", True)


def test_what_a_persons_withdrawal_ended_is_an_override(cast, report):
    case = stories.unbooked()
    withdrawal.withdraw(cast.operator.actor, Batch.objects.get(name="exchange.csv").id, "The wrong file.")
    assert report("overrides", "exception", "by", "override") == [(case.id, "operator", "ended it by another act")]


def test_a_workbook_has_real_times_and_columns_wide_enough_for_them(fetch):
    case = stories.price_break()
    content = fetch("reports/ageing", **{"as": "xlsx"})
    header, row = load_workbook(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    assert abs(row[header.index("oldest")].replace(tzinfo=UTC) - case.raised_at) < timedelta(milliseconds=1)
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert float(re.search(f'<col min="{header.index("oldest") + 1}" max="[0-9]+" width="([0-9.]+)"', sheet)[1]) > 23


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
            for at, seconds in enumerate(["0.01", "0.04", "0.3", "0.01", "0.01", "0.01", "0.03", "0.01", "9"])
        ]
    )
    assert report("clock-excursions", "from", "until", "samples", "peak_seconds", "above_ceiling") == [
        (stamp(1), stamp(3), 2, "0.3", "no"),
        (stamp(8), None, 1, "9", "yes"),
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
