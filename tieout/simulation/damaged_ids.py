"""Right fills whose order id was damaged on the way, and decoys that only look like them."""

from collections.abc import Callable
from random import Random

from tieout.simulation import shapes
from tieout.simulation.breaks import Plant, begin, carry_on
from tieout.simulation.desk import Desk
from tieout.simulation.ticket import Ticket
from tieout.simulation.truth import Case, missing_pair, unknown_key

Damage = Callable[[str, Random], str]


def _cut_short(order_id: str, random: Random) -> str:
    return order_id[: -random.randint(1, 3)]


def _prefix(order_id: str, _: Random) -> str:
    return f"DC-{order_id}"


def _suffix(order_id: str, _: Random) -> str:
    return f"{order_id}.1"


def _repunctuate(order_id: str, random: Random) -> str:
    return order_id.replace("-", random.choice(("_", "/", "")))


def _transpose(order_id: str, random: Random) -> str:
    """The last three digits stay, or the result could be as near a neighbour's id as its own."""
    places = range(order_id.index("-") + 1, len(order_id) - 4)
    at = random.choice([place for place in places if order_id[place] != order_id[place + 1]])
    return order_id[:at] + order_id[at + 1] + order_id[at] + order_id[at + 2 :]


def _blank(order_id: str, _: Random) -> str:
    return ""


# After these, an id is still more like its own order's than like any other.
_RECOGNISABLE = (_prefix, _suffix, _repunctuate, _transpose)


def _damage(desk: Desk, ticket: Ticket, step: shapes.Step, damage: Damage) -> Case:
    sample = step.exchange[0]
    whole = sample.client_order_id or sample.venue_order_id
    damaged = damage(whole, desk.random)
    # Two orders cut to one id would share one exception.
    if damaged and (ticket.venue.name, damaged) in desk.damaged_ids:
        damaged = whole[:-1] if damage is _cut_short else _prefix(whole, desk.random)
    desk.damaged_ids.add((ticket.venue.name, damaged))
    ids = (damaged, "") if sample.client_order_id else ("", damaged)
    for fill in step.exchange:
        fill.client_order_id, fill.venue_order_id = ids
    unknown = unknown_key(ticket, step.exchange, "unregistered" if damaged else "no-identifier")
    return Case([unknown, missing_pair(ticket, step.firm, "no-exchange-fill")], "suggest-match", ticket.client_order_id)


def _damaged_order(desk: Desk, damage: Damage) -> list[Case]:
    ticket = begin(desk, unique_ids=True)
    # Fills with no id are an exception each, so only a lone one can complete its order.
    shape = shapes.one_to_one
    if damage is not _blank and desk.random.random() < 0.3:
        shape = desk.random.choice((shapes.burst, shapes.one_to_many))
    step = shape(ticket)
    carry_on(ticket, step.firm)
    return [_damage(desk, ticket, step, damage)]


def id_cut_short(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _cut_short)


def id_prefixed(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _prefix)


def id_suffixed(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _suffix)


def id_repunctuated(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _repunctuate)


def id_transposed(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _transpose)


def id_blank(desk: Desk) -> list[Case]:
    return _damaged_order(desk, _blank)


def _children(desk: Desk) -> list[tuple[Ticket, shapes.Step]]:
    """Orders in one symbol, each filled for the same quantity at the same price and moment."""
    first = desk.open(unique_ids=True)
    tickets = [first, *(desk.open_twin(first) for _ in range(desk.random.randint(3, 11)))]
    first.pause()
    qty, at_us = first.draw_qty(), first.now_us
    children = []
    for ticket in tickets:
        ticket.now_us = at_us + desk.random.randint(0, 20)
        children.append((ticket, shapes.execute(ticket, ticket.authorise(qty), ticket.price)))
    desk.random.shuffle(children)
    return children


def one_child_damaged(desk: Desk) -> list[Case]:
    """Its look-alikes are all matched already, so even a blank id has one answer."""
    return [_damage(desk, *_children(desk)[0], desk.random.choice((*_RECOGNISABLE, _cut_short, _blank)))]


def several_children_damaged(desk: Desk) -> list[Case]:
    """Each fill would complete any of the orders: only the id's likeness decides."""
    return [_damage(desk, *child, desk.random.choice(_RECOGNISABLE)) for child in _children(desk)[:3]]


def two_children_blank(desk: Desk) -> list[Case]:
    """Nothing says which fill is whose."""
    cases = [_damage(desk, *child, _blank) for child in _children(desk)[:2]]
    for case in cases:
        case.answer = "escalate"
    return cases


def stranger_like_a_matched_fill(desk: Desk) -> list[Case]:
    """It has the terms of a matched fill and nearly its id, and the order has room for it."""
    ticket, ((firm,), _) = _children(desk)[0]
    stranger = ticket.record("exchange", ticket.authorise(firm.qty), firm.price)
    unknown, _ = _damage(desk, ticket, shapes.Step([], [stranger]), desk.random.choice(_RECOGNISABLE)).exceptions
    return [Case([unknown])]


def stranger_beside_a_lost_fill(desk: Desk) -> list[Case]:
    """An order does lack a fill of that size at that moment, but at another price."""
    ticket, ((firm,), (lost,)) = _children(desk)[0]
    ticket.lose([lost])
    stranger = desk.open_twin(ticket)
    stranger.registered, stranger.now_us = False, ticket.now_us
    fill = stranger.record("exchange", firm.qty, firm.price + ticket.instrument.tick * desk.random.randint(2, 9))
    return [
        Case([unknown_key(stranger, [fill], "unregistered")]),
        Case([missing_pair(ticket, [firm], "no-exchange-fill")], "suggest-break", ticket.client_order_id),
    ]


DAMAGED_IDS: tuple[Plant, ...] = (id_cut_short, id_prefixed, id_suffixed, id_repunctuated, id_transposed, id_blank)
DECOYS: tuple[Plant, ...] = (
    one_child_damaged,
    several_children_damaged,
    two_children_blank,
    stranger_like_a_matched_fill,
    stranger_beside_a_lost_fill,
)
