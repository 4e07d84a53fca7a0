import uuid

from recon.models import Book, ChildFill
from tests.books import configure, exceptions, exported, fill, order, reconcile, states

DAY = 86_400


def test_every_id_in_a_replace_chain_leads_to_one_random_key():
    reconcile(
        orders=[order("C1", 50), order("C2", 80, 2, orig_client_order_id="C1", venue_order_id="V9")],
        firm=[fill("F1", "C1", 50, "7.5", 1), fill("F2", "C2", 30, "7.6", 9)],
        exchange=[fill("X1", "", 50, "7.5", 1, venue_order_id="V9"), fill("X2", "", 30, "7.6", 9, venue_order_id="V9")],
    )
    (key,) = {row["key"] for row in exported("fills")}
    assert uuid.UUID(key).version == 4
    assert exceptions() == []


def test_a_chain_that_arrives_in_pieces_keeps_the_first_key_and_honours_the_other():
    reconcile(orders=[order("C1", 50)])
    first = Book.objects.get().subject
    reconcile(orders=[order("C3", 90, 4, orig_client_order_id="C2")])
    second = Book.objects.exclude(subject=first).get().subject
    reconcile(orders=[order("C2", 70, 2, orig_client_order_id="C1")])
    reconcile(firm=[fill("F1", "", 90, 5, 9, key=second)], exchange=[fill("X1", "C1", 90, 5, 9)])
    assert [(row["key"], row["state"]) for row in exported("fills")] == [(first, "matched")] * 2


def test_a_trading_system_may_bring_its_own_key():
    reconcile(
        orders=[order("C1", 50, key="desk-17")],
        firm=[fill("F1", "", 50, 5, 1, key="desk-17")],
        exchange=[fill("X1", "C1", 50, 5, 1)],
    )
    assert {(row["key"], row["state"]) for row in exported("fills")} == {("desk-17", "matched")}


def test_a_fill_with_both_ids_teaches_the_link_even_days_later():
    reconcile(orders=[order("C1", 90)], firm=[fill("F1", "C1", 40, 5, 1)])
    reconcile(exchange=[fill("X1", "", 40, 5, 1, venue_order_id="V1")])
    assert exceptions() == ["missing-pair no-exchange-fill", "unknown-key unregistered"]
    later = 3 * DAY
    reconcile(firm=[fill("F2", "C1", 50, 5, later)], exchange=[fill("X2", "C1", 50, 5, later, venue_order_id="V1")])
    assert exceptions() == []


def test_a_late_acknowledgement_closes_both_exceptions_and_changes_no_stored_fill():
    reconcile(
        orders=[order("C1", 40)],
        firm=[fill("F1", "C1", 40, 5, 1)],
        exchange=[fill("X1", "", 40, 5, 1, venue_order_id="V1")],
    )
    stored = list(ChildFill.objects.order_by("id").values())
    reconcile(orders=[order("C1", 40, 0.3, venue_order_id="V1")])
    assert exceptions("resolved") == ["missing-pair no-exchange-fill", "unknown-key unregistered"]
    assert list(ChildFill.objects.order_by("id").values()) == stored


def test_a_late_acknowledgement_does_not_bring_back_the_old_size():
    reconcile(
        orders=[order("C1", 40), order("C2", 90, 1, orig_client_order_id="C1"), order("C1", 40, 2, venue_order_id="V")],
        firm=[fill("F1", "C2", 90, 5, 9)],
        exchange=[fill("X1", "", 90, 5, 9, venue_order_id="V")],
    )
    assert exceptions() == []


def test_an_id_that_comes_round_again_names_the_latest_order_of_the_symbol():
    for day, symbol in enumerate(["ACME", "BOLT", "ACME"]):
        at = day * DAY
        reconcile(
            orders=[order("1", 10, at + 5.4, symbol=symbol)],
            firm=[fill("1", "1", 10, 5, at + 5.5, symbol=symbol, venue_order_id="01")],
            exchange=[fill("1", "", 10, 5, at + 5.38, symbol=symbol, venue_order_id="01")],
        )
    assert exceptions() == []
    assert len({row["key"] for row in exported("fills")}) == 3


def test_ids_belong_to_their_venue_and_keep_their_zeros():
    reconcile(
        orders=[order("0992", 10)],
        exchange=[fill("X1", "992", 10, 5, 1), fill("X2", "0992", 10, 5, 1, venue="XLON")],
    )
    assert exceptions() == ["unknown-key unregistered"] * 2


def test_two_ids_that_name_different_orders_are_never_guessed_between():
    reconcile(
        orders=[order("C1", 10, venue_order_id="V1"), order("C2", 10, venue_order_id="V2")],
        exchange=[fill("X1", "C1", 10, 5, 1, venue_order_id="V2")],
    )
    assert exceptions() == ["unknown-key ambiguous"]


def test_fills_with_no_id_are_an_exception_each_and_those_with_one_share_it():
    anonymous = [fill("", "", 1, 5, 1), fill("", "", 1, 5, 1)]
    reconcile(exchange=[*anonymous, fill("X1", "GHOST", 2, 5, 2), fill("X2", "GHOST", 3, 5, 3)])
    assert exceptions() == ["unknown-key no-identifier"] * 2 + ["unknown-key unregistered"]


def test_a_replace_chain_that_loops_is_reported_and_not_followed():
    reconcile(
        orders=[order("C1", 10, 1, orig_client_order_id="C2"), order("C2", 10, 2, orig_client_order_id="C1")],
        firm=[fill("F1", "C1", 10, 5, 3)],
    )
    assert Book.objects.get(is_order=True).looped
    assert exceptions() == ["unknown-key ambiguous"]


def test_orders_can_be_inferred_from_the_firms_fills_even_through_midnight():
    midnight = 9.5 * 3600
    reconcile(
        firm=[fill("F1", "C1", 10, 5, midnight - 9, venue_order_id="V1"), fill("F2", "C1", 30, 5, midnight + 9)],
        exchange=[fill("X1", "", 40, 5, midnight + 9, venue_order_id="V1")],
        infer_orders=True,
    )
    assert set(states().values()) == {"matched"}
    assert exceptions() == []


def test_a_source_with_only_trade_ids_borrows_the_other_sides_key():
    configure(sources=[{"key_from_exec_id": True}])
    reconcile(exchange=[fill("T1", "", 10, 5, 1), fill("T2", "", 10, 5, 8)])
    reconcile(firm=[fill("T1", "C1", 10, 5, 1)])
    reconcile(orders=[order("C1", 10)])
    assert exceptions() == ["unknown-key no-identifier"]
