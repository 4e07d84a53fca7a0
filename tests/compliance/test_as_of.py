import csv
import io
import json
import random
import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction

from compliance.queries import past
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import handling, policy, settling
from escalation.queries import cases, history, risk
from journal import log, queries, writers
from journal.domain.log_events import KeyCreated
from journal.errors import Refused
from recon.operations import batch_status, ingest
from tests.books import OPEN, as_csv, configure, exported, fill, order, reconcile, store
from tests.commands import eventually
from tests.compliance.desk import sql
from tests.escalation import stories
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario

SEED = 1
COMPARED = ("id", "kind", "venue", "causes", "value", "position", "cash", "tier", "owner", "firm_fill_ids")


def snapshot():
    """The books as the ordinary queries show them now."""
    fills = sorted(exported("fills"), key=lambda row: row["id"])
    return queries.now(), (
        fills,
        list(cases.still_open().order_by("id").values(*COMPARED)),
        risk.state("venue", "symbol"),
    )


def recalled(at, chance=None):
    then = past.as_of(at)
    fills = [json.loads(line) for line in b"".join(writers.write(then.table("fills"), "jsonl")).splitlines()]
    if chance and fills:
        # A page holds a few fills, and must find for itself all that bore on them.
        some = sorted(chance.sample(fills, min(3, len(fills))), key=lambda row: row["id"])
        assert then.fills([row["id"] for row in some]).to_dicts() == some
    fills = [{name: value for name, value in row.items() if name != "matched_with"} for row in fills]
    cases_then = then.exceptions(then.exception_ids())
    return fills, [{name: case[name] for name in COMPARED} for case in cases_then], then.risk("venue", "symbol")


def test_every_view_of_the_past_equals_the_snapshot_taken_at_the_time(cast):
    chance, snapshots, loaded = random.Random(SEED), [snapshot()], []
    rows = list(Day(Scenario(seed=SEED, fills=400, break_rate=0.3, recoverable_rate=0.15)).rows())
    deliveries = [(kind, turn) for kind in ("orders", "firm", "exchange", "clock") for turn in range(2)]
    chance.shuffle(deliveries)

    def deliver(kind, turn):
        own = [row.record() for row in rows if row.kind == kind]
        text = as_csv(kind, own[: len(own) // 2] if turn else own[len(own) // 2 :])
        item = ingest.open_input(io.BytesIO(text.encode()), f"{kind}.csv", kind)
        loaded.append(ingest.store([item], "system", complete=chance.random() < 0.8).receipts[0].batch)

    def write_off():
        for case in cases.still_open().exclude(kind="over-fill").order_by("value", "id")[:2]:
            if (decided := stories.decide(cast.operator, case, "write-off", reason="immaterial")).proposal:
                stories.approve(cast.supervisor, decided)

    def undo():
        for case in Case.objects.filter(resolution="written-off")[:1]:
            stories.undo(cast.operator, case)

    def withdraw():
        batch_status.withdraw(loaded.pop(chance.randrange(len(loaded))), "system", "The wrong file.")

    steps = [lambda delivery=delivery: deliver(*delivery) for delivery in deliveries]
    steps += [write_off, lambda: configure(venues={"*": {"window_multiple": 0}}), undo, withdraw, withdraw, configure]
    for step in steps:
        step()
        settling.settle()
        snapshots.append(snapshot())
    assert {"matched", "exception", "closed", "void"} <= {row["state"] for _, (fills, *_) in snapshots for row in fills}
    for at, books in snapshots:
        assert recalled(at, chance) == books


def test_at_every_entry_the_open_exceptions_equal_a_replay_of_the_log(cast):
    reconcile(orders=[order(name, 99) for name in "ABC"], exchange=[fill(name, name, 1, "2", 1) for name in "ABC"])
    reconcile(exchange=[fill("A2", "A", 5, "2", 9)], firm=[fill("B", "B", 1, "2", 1), fill("C", "C", 1, "2", 1)])
    stories.undo(cast.operator, stories.decide(cast.operator, stories.open_case(), "write-off", reason="immaterial"))
    stories.decide(cast.operator, stories.open_case(), "write-off", reason="immaterial")
    for seq in range(queries.head_seq() + 1):
        then, replayed = past.as_of(seq=seq), history.states(history.entries().filter(seq__lte=seq)).values()
        values = {case.id: case.value for case in replayed if case.status == "open"}
        assert {case["id"]: case["value"] for case in then.exceptions(then.exception_ids())} == values
        assert sum(line["gross_value"] for line in then.risk()) == sum(values.values())


def test_it_shows_what_awaited_approval_and_no_claim_that_had_run_out(cast):
    policy.change(Policy(claim_minutes=0.005), "system")
    stray, pair = stories.damaged_id(qty=30_000)
    stories.decide(cast.operator, stray, "match", with_ids=(pair.id,))
    claimed = stories.unbooked()
    handling.claim(cast.operator.actor, [claimed.id]).single()
    claimed.refresh_from_db()
    eventually(lambda: queries.now() > claimed.claimed_until)

    def shown(**asked):
        cases_then = cast.compliance.client.get("/as-of/", asked).context["cases"]
        return [(case["stage"], case["owner"]) for case in cases_then]

    waiting = [("awaiting-approval", None)] * 2
    assert shown(seq=claimed.version) == [*waiting, (None, "operator")]
    assert shown(at=claimed.claimed_until.isoformat()) == shown() == [*waiting, (None, None)]


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ("/as-of/?at=noon", "Write a time such as"),
        ("/as-of/fills/?at=2999-01-01T00:00", "has not come yet"),
        ("/trail/?until=noon", "Write a time such as"),
        ("/reports/causes/?first_day=June", "valid date"),
        ("/sign-off/?until=June", "valid date"),
    ],
)
def test_a_bad_time_gets_the_form_back_with_what_is_wrong(cast, page, said):
    shown = cast.compliance.client.get(page).text
    assert said in shown
    assert '<form class="filters"' in shown


def state_then(at, exec_id):
    then = past.as_of(at)
    [row] = then.fills([row["id"] for row in then.fill_ids().filter(exec_id=exec_id)]).to_dicts()
    return row["state"], row["matched_with"]


def test_a_match_by_a_link_that_was_undone_is_still_seen_in_its_time(cast):
    stray, pair = stories.damaged_id()
    linked = stories.decide(cast.operator, stray, "link", key=pair.key)
    at = queries.now()
    stories.undo(cast.operator, linked)
    assert state_then(at, "F-77") == ("matched", ["X-77"])
    assert state_then(queries.now(), "F-77") == ("exception", [])


def test_a_match_under_an_id_rule_that_was_dropped_is_still_seen_in_its_time(db):
    configure(sources=[{"id_rules": [{"pattern": "^D", "replacement": "ORD"}]}])
    reconcile(orders=[order("ORD-1", 9)], firm=[fill("F", "ORD-1", 1, "2", 1)], exchange=[fill("X", "D-1", 1, "2", 1)])
    at = queries.now()
    configure()
    assert state_then(at, "F") == ("matched", ["X"])


def test_the_answer_is_the_same_before_and_after_the_workers_catch_up(db):
    store(orders=[order("A", 9)], firm=[fill("F", "A", 1, "2", 1)], exchange=[fill("X", "A", 1, "2", 1)])
    at = queries.now()
    early = state_then(at, "F")
    settling.settle()
    assert state_then(at, "F") == early


def test_a_slice_of_valid_time_narrows_fills_exceptions_and_risk(cast):
    stories.price_break("A")
    reconcile(orders=[order("B", 9, 3600)], firm=[fill("F-B", "B", 1, "2", 3601)])
    later = {"valid_from": (OPEN + timedelta(minutes=30)).isoformat(), "as": "csv"}

    def column(table, name):
        text = b"".join(cast.compliance.api.get(f"/api/v1/as-of/{table}/", later).streaming_content).decode()
        return [row[name] for row in csv.DictReader(io.StringIO(text))]

    assert column("fills", "exec_id") == ["F-B"]
    assert column("exceptions", "client_order_id") == ["B"]
    assert column("risk", "net_position") == ["-1"]


def test_a_time_or_an_entry_that_has_not_come_is_refused(db):
    with pytest.raises(Refused, match="has not come"):
        past.as_of(queries.now() + timedelta(minutes=1))
    with pytest.raises(Refused, match="no entry 1"):
        past.as_of(seq=1)


def test_an_answer_waits_for_a_writer_that_has_taken_its_time_but_not_committed(transactional_db):
    answers = []

    def ask(at):
        answers.append(past.as_of(at).seq)
        connection.close()

    with transaction.atomic():
        entry = log.record("system", KeyCreated(fingerprint="0"))
        asker = threading.Thread(target=ask, args=[queries.now()])
        asker.start()
        eventually(lambda: answers or sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
    asker.join()
    assert answers == [entry.seq]


def test_the_pages_of_past_exceptions_list_each_once_whether_or_not_it_has_changed_since(cast, monkeypatch):
    monkeypatch.setattr("workbench.compliance.history.ROWS", 2)
    reconcile(orders=[order(name, 99) for name in "ABCDE"], exchange=[fill(name, name, 1, "2", 1) for name in "ABCDE"])
    seq, ids = queries.head_seq(), sorted(cases.still_open().values_list("id", flat=True))
    reconcile(exchange=[fill("B2", "B", 5, "2", 9), fill("E2", "E", 5, "2", 9)], firm=[fill("C", "C", 1, "2", 1)])
    pages = [cast.compliance.client.get("/as-of/", {"seq": seq, "page": page}).context for page in (1, 2, 3)]
    assert [[case["id"] for case in page["cases"]] for page in pages] == [ids[:2], ids[2:4], ids[4:]]
    assert [(line["count"], line["gross_value"]) for line in pages[0]["totals"]] == [(5, 10)]
    assert cast.compliance.client.get("/as-of/", {"seq": 0}).context["cases"] == []


def test_each_exception_across_two_symbols_moves_the_position_in_both(cast):
    reconcile(
        orders=[order(name, 99) for name in "AB"],
        firm=[fill(name, name, 3, "2", 1) for name in "AB"],
        exchange=[fill(name, name, 3, "2", 1, symbol="BOLT") for name in "AB"],
    )
    for lines in (risk.state("venue", "symbol"), past.as_of().risk("venue", "symbol")):
        assert {line["symbol"]: line["net_position"] for line in lines} == {"ACME": -6, "BOLT": 6}
        assert sum(line["count"] for line in lines) == 2
