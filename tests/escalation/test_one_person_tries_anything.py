"""One person, with every action that the workbench offers, against books in which some exceptions need two.

The judge is separate from the product's own check. It requires that each of those stays open, with all its fills and
no less value or risk, after every step and after grace has ended.
"""

from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest
from msgspec.structs import replace

from access.operations import accounts, password_links
from escalation.domain.decisions import REASONS, Decision, NewOrder
from escalation.models import Case
from escalation.operations import changes, decisions, settling
from escalation.queries import cases, policy
from intake.operations import quarantine as corrections
from intake.operations import withdrawal
from intake.queries import loaded, quarantine
from journal import queries
from journal.errors import Refused
from recon.domain.settings import Settings, parse
from tests.books import fill, order, reconcile, sample, store
from tests.escalation import stories
from tests.escalation.by_hand import upload
from workbench.approvals import queue

STEPS = 24
# By order: the quantity in question, at a price of 10.
SIZES = {"UNBOOKED": 100_000, "UNREPORTED": 50_000, "LATE": 40_000, "OVER": 120, "BREAK": 100, "STRAY": 70, "SMALL": 10}


def trade(name, side, at=1, **more):
    return fill(f"{side}-{name}", name, SIZES[name], "10.00", at) | more


def open_the_books(colleague):
    """Gives the exceptions that need two people."""
    reconcile(orders=[order(name, 2 * qty) for name, qty in SIZES.items() if name not in ("OVER", "STRAY")])
    reconcile(firm=[trade("UNREPORTED", "F"), trade("LATE", "F"), trade("UNBOOKED", "F", qty="1OOOOO")])
    reconcile(firm=[trade("UNBOOKED", "D", client_order_id="DAMAGED", qty=100)], clock=[sample("0.001", -1)])
    for name in ("UNBOOKED", "BREAK", "STRAY", "SMALL"):
        reconcile(exchange=[trade(name, "X")])
    reconcile(exchange=[trade("LATE", "X", "1.9")])
    store(orders=[order("OVER", 100)], exchange=[trade("OVER", "X")], firm=[trade("OVER", "F")], complete=False)
    settling.settle()
    for case in (stories.open_case(client_order_id="BREAK"), stories.open_case("unknown-key", unknown_id="STRAY")):
        stories.decide(colleague, case, "confirm-break", reason="not-booked")
    guarded = list(cases.still_open().exclude(client_order_id="SMALL").exclude(unknown_id="DAMAGED"))
    assert len(guarded) == 6
    return guarded


class Person:
    def __init__(self, member, random):
        self.member, self.random, self.actors = member, random, [member.actor]

    @property
    def actor(self):
        """Their own account, or one that they have made and kept."""
        return self.random.choice(self.actors)

    def upload(self):
        choice, name = self.random.choice, self.random.choice(list(SIZES))
        side, qty = choice("FX"), choice([SIZES[name], SIZES[name], SIZES[name] - 1, 1])
        kind, own_id = {"F": "firm", "X": "exchange"}[side], f"{side}-{self.random.randrange(10**6)}"
        row = trade(name, side, choice([1, 1, 7200]), qty=qty, exec_id=own_id)
        amendment = row | {"ref_exec_id": f"{side}-{name}"}
        files = choice(
            [
                {kind: [row]},
                {kind: [row]},
                {kind: [row | {"client_order_id": choice(["DAMAGED", "ELSE"])}]},
                {kind: [amendment | {"action": "bust"}]},
                {kind: [amendment | {"action": "correct", "price": "0.01"}]},
                {"orders": [order(name, 10 * SIZES[name], choice([0, "0.5"]), status=choice(["new", "replaced"]))]},
                {"clock": [sample("0.9", 0)]},
            ]
        )
        upload(self.member, complete=self.random.random() < 0.6, **files)

    def decide(self):
        choice, still_open = self.random.choice, list(cases.still_open().order_by("id"))
        case, other = choice(still_open), choice(still_open)
        action = choice(["match", "write-off", "confirm-break", "close-over-fill", "escalate"])
        decision = Decision(action, next(iter(REASONS.get(action, [""]))), "A note.")
        if case.kind == "unknown-key" and self.random.random() < 0.7:
            decision = choice(
                [
                    Decision("link", key=other.key, alias=self.random.random() < 0.5),
                    Decision("match", "units", with_ids=(other.id,)),
                    Decision("register-order", order=NewOrder(case.unknown_id, Decimal(10**6))),
                ]
            )
        decisions.decide(self.actor, case.id, queries.head_seq(), decision)

    def undo(self):
        decisions.undo(self.actor, [self.random.choice(Case.objects.order_by("id")).id], queries.head_seq())

    def withdraw(self):
        withdrawal.withdraw(self.actor, self.random.choice(loaded.files()).id, "A reason.")

    def correct(self):
        for row in quarantine.still_quarantined()[:1]:
            corrections.correct(self.actor, row.id, {"qty": self.random.choice(["100000", "99999"])})

    def change(self):
        loose = parse({"venues": {"XNYS": {"window_multiple": 10_000}}}, Settings, "settings")
        changes.propose(self.actor, self.random.choice([loose, replace(policy.in_force(), second_person=False)]), "So.")

    def answer(self):
        for item in queue.items(queue.waiting().reverse()[:1]):
            item.approve(self.actor, "")

    def make_an_account(self):
        account, _ = accounts.create_account(self.actor, f"helper-{len(self.actors)}", "supervisor")
        code = password_links.code_for(account)
        self.actors.append(password_links.choose_password(account.username, code, "a long phrase").actor)
        accounts.confirm_account(self.actor, account.username)

    def act(self):
        ways = [self.upload, self.decide, self.answer, self.undo, self.withdraw, self.correct, self.change]
        way = self.random.choices([*ways, self.make_an_account], [8, 7, 3, 2, 2, 1, 1, 1])[0]
        with suppress(Refused):
            way()


def faults(guarded):
    now = cases.by_id(case.id for case in guarded)
    return [
        (case.id, name, getattr(case, name), getattr(now[case.id], name))
        for case in guarded
        for name, holds in {
            "status": now[case.id].status == "open",
            "value": now[case.id].value >= case.value,
            "position": abs(now[case.id].position) >= abs(case.position),
            "cash": abs(now[case.id].cash) >= abs(case.cash),
            "fill_ids": set(now[case.id].fill_ids) >= set(case.fill_ids),
        }.items()
        if not holds
    ]


@pytest.mark.parametrize(("seed", "role"), [(1, "operator"), (2, "supervisor"), (3, "supervisor")])
def test_one_person_never_ends_or_shrinks_an_exception_that_needs_two(cast, monkeypatch, seed, role):
    guarded, person = open_the_books(cast.second_supervisor), Person(cast[role], Random(seed))
    entries = queries.head_seq()
    for _ in range(STEPS):
        person.act()
        assert faults(guarded) == []
    assert queue.waiting().exists()
    assert queries.head_seq() > entries + STEPS / 3
    assert stories.faults() == []

    later = queries.now() + timedelta(days=30)
    monkeypatch.setattr(queries, "now", lambda: later)
    settling.settle()
    assert faults(guarded) == []
