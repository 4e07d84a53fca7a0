"""The rules for keys, repeats, busts and over-fills, written as plainly as possible and sharing no engine code."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations

from tests.recon.model.tangles import DAY, MS, SECOND

ID_COLUMNS = ("client_order_id", "venue_order_id")


@dataclass(eq=False)
class Order:
    versions: list
    aliases: set = field(default_factory=set)
    # The pairs of client and venue ids that its accepted rows give.
    accepted_as: set = field(default_factory=set)

    @property
    def first(self):
        return self.versions[0]


@dataclass(eq=False)
class Fill:
    row: dict
    # When it is matched: for a correction, the time of the fill that it corrects.
    at: int
    order: Order | None = None
    # live, duplicate, void or orphan
    standing: str = "live"

    def __getattr__(self, name):
        return self.row.get(name, "")

    @property
    def signed_qty(self):
        return self.qty if self.side == "buy" else -self.qty


class Reference:
    def __init__(self, tangle):
        self.tangle = tangle
        self.orders = []
        for row in sorted(tangle.orders, key=lambda row: row["at"]):
            self._register(row)
        self._place_fills()
        if self._carry_over():
            self._place_fills()

    def _place_fills(self):
        self.fills = [Fill(row, row["at"]) for row in self.tangle.fills]
        self._resolve()
        self._drop_repeats()
        self._apply_corrections()

    def dispersion(self, at):
        earlier = [sample for sample in self.tangle.clock if sample["at"] <= at]
        return int(Decimal(max(earlier, key=lambda s: s["at"])["dispersion"]) * SECOND) if earlier else 50 * MS

    def window(self, *fills):
        return 3 * max(self.dispersion(fill.at) for fill in fills) + max(fill.resolution for fill in fills)

    def live(self, order, book=None):
        chosen = [f for f in self.fills if f.order is order and f.standing == "live" and book in (None, f.book)]
        return sorted(chosen, key=lambda fill: fill.at)

    def is_over_filled(self, order, book):
        fills = self.live(order, book)
        return any(sum(f.qty for f in fills if f.at <= fill.at) > self._authorised(order, fill) for fill in fills)

    def _authorised(self, order, fill):
        window = self.window(fill)
        ends = [version["at"] for version in order.versions[1:]] + [float("inf")]
        in_force = [
            version["qty"]
            for version, end in zip(order.versions, ends, strict=True)
            if not version.get("status") and version["at"] <= fill.at + window and end >= fill.at - window
        ]
        return max(in_force, default=0)

    def _register(self, row):
        name = row.get("orig_client_order_id") or row["client_order_id"]
        same = [
            order
            for order in self.orders
            if ("client_order_id", name) in order.aliases
            and order.first["symbol"] == row["symbol"]
            and order.first["at"] // DAY == row["at"] // DAY
        ]
        if not same:
            self.orders.append(Order([row]))
        order = (same or self.orders)[-1]
        if row.get("orig_client_order_id"):
            order.versions.append(row)
        order.aliases |= _ids(row)
        if row.get("venue_order_id") and not row.get("status"):
            order.accepted_as.add((row["client_order_id"], row["venue_order_id"], row["symbol"], row["side"]))

    def _carry_over(self):
        """Joins each order that is restated under its ids, while it is still working, to its restatement."""
        count = len(self.orders)
        for earlier, later in combinations(list(self.orders), 2):
            last = earlier.versions[-1]
            filled = Counter()
            for fill in self.live(earlier):
                filled[fill.book, fill.source] += fill.qty
            left = last["qty"] - max(filled.values(), default=0)
            if earlier.accepted_as & later.accepted_as and not last.get("status") and left > 0:
                earlier.versions += later.versions[later.first["qty"] in (last["qty"], left) :]
                earlier.aliases |= later.aliases
                self.orders.remove(later)
        return len(self.orders) < count

    def _named_by(self, alias, fill):
        """The order that an id names for this fill; None if it names none, "several" if it cannot tell."""
        orders = [order for order in self.orders if alias in order.aliases]
        if len(orders) < 2:
            return orders[0] if orders else None
        for leeway in (0, self.window(fill)):
            existing = [o for o in orders if o.first["symbol"] == fill.symbol and o.first["at"] <= fill.at + leeway]
            if existing:
                return max(existing, key=lambda order: order.first["at"])
        return "several"

    def _resolve(self):
        def order_of(fill):
            named = {self._named_by(alias, fill) for alias in _ids(fill.row)} - {None}
            return named.pop() if len(named) == 1 and "several" not in named else None

        for order, fill in [(order_of(fill), fill) for fill in self.fills if not fill.action]:
            if order:
                order.aliases |= _ids(fill.row)
        for fill in self.fills:
            fill.order = order_of(fill)

    def _drop_repeats(self):
        seen = set()
        for fill in self.fills:
            identity = (fill.book, fill.source, fill.order or frozenset(_ids(fill.row)), fill.symbol, fill.side)
            identity += (fill.exec_id, fill.at // DAY, fill.qty, fill.price)
            if fill.exec_id and identity in seen:
                fill.standing = "duplicate"
            seen.add(identity)

    def _apply_corrections(self):
        by_exec_id = defaultdict(list)
        for fill in self.fills:
            if fill.standing != "duplicate" and fill.action != "bust":
                by_exec_id[fill.book, fill.source, fill.symbol, fill.exec_id].append(fill)
        families = {fill: [fill] for fill in self.fills if not fill.action}
        for event in sorted((fill for fill in self.fills if fill.action), key=lambda fill: fill.at):
            named = by_exec_id[event.book, event.source, event.symbol, event.ref_exec_id]
            today = [fill for fill in named if fill.row["at"] // DAY == event.at // DAY]
            targets = today or [fill for fill in named if fill.row["at"] < event.at]
            if len(targets) != 1 or targets[0] not in families:
                event.standing = "orphan"
                continue
            family = families[event] = families[targets[0]]
            event.order, event.at, event.side = family[0].order, family[0].at, family[0].side
            family.append(event)
            for member in family:
                member.standing = "void"
            if all(member.action != "bust" for member in family):
                event.standing = "live"


def _ids(row):
    return {(column, row[column]) for column in ID_COLUMNS if row.get(column)}
