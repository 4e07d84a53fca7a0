"""Deals tangles into loads, and reads back what the engine made of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property

from tests.recon.model.reference import Reference
from tests.recon.model.tangles import DAY, Tangle

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def in_batches(tangles, random, count):
    """Every row, shuffled over several loads. Identical rows with no exec id stay together: only so are they two."""
    batches, chosen = [[] for _ in range(count)], {}
    for each in tangles:
        for kind, row in each.rows():
            batch = random.choice(batches)
            if row.get("exec_id") == "":
                batch = chosen.setdefault((kind, *row.items()), batch)
            batch.append((kind, row))
    for batch in batches:
        random.shuffle(batch)
    return batches


@dataclass
class Outcome:
    """One tangle's lines of the exports."""

    tangle: Tangle
    fills: list = field(default_factory=list)
    exceptions: list = field(default_factory=list)

    @cached_property
    def reference(self):
        return Reference(self.tangle)

    @cached_property
    def exported(self):
        """The exported line of each of the model's fills. It fails unless there is exactly one."""
        lines = defaultdict(list)
        for line in sorted(self.fills, key=lambda line: line["state"] == "duplicate"):
            lines[_identity(line)].append(line)
        paired = {}
        for fill in self.reference.fills:
            at = fill.row["at"]
            identity = (fill.book, fill.exec_id, fill.symbol, fill.row["side"], fill.qty, fill.price)
            candidates = lines[*identity, at // DAY if fill.exec_id else at]
            assert candidates, f"{fill.row} was not exported"
            paired[fill] = candidates.pop(0)
        assert not any(lines.values()), "fills were exported that nobody gave"
        return paired

    @property
    def groups(self):
        by_match = defaultdict(list)
        for fill, line in self.exported.items():
            if line["state"] == "matched":
                by_match[line["match_id"]].append(fill)
        return list(by_match.values())

    def open(self, *classes):
        return [each for each in self.exceptions if each["status"] == "open" and each["class"] in classes]

    def standing(self):
        """Everything that may not depend on arrival, free of the ids that the store hands out."""
        groups = defaultdict(list)
        for line in self.fills:
            if line["match_id"]:
                groups[line["match_id"]].append(_identity(line))
        return (
            Counter((_identity(line), line["state"], line["key"] is None) for line in self.fills),
            Counter(tuple(sorted(group)) for group in groups.values()),
            Counter(map(_substance, self.open("unknown-key", "missing-pair"))),
        )

    def __str__(self):
        fills = [f"{_identity(line)} {line['key']!s:.4} {line['state']} {line['match_id']}" for line in self.fills]
        exceptions = [f"{each['status']} {_substance(each)}" for each in self.exceptions]
        return "\n".join([str(self.tangle), *fills, *exceptions])


def outcomes(engine, tangles):
    by_venue = {each.venue: Outcome(each) for each in tangles}
    for kind in ("fills", "exceptions"):
        for line in engine.export(kind):
            getattr(by_venue[line["venue"]], kind).append(line)
    return list(by_venue.values())


def _identity(line):
    at = (datetime.fromisoformat(line["valid_time"]) - EPOCH) // timedelta(microseconds=1)
    book = "exchange" if line["source_side"] == "exchange" else "firm"
    terms = (line["symbol"], line["side"], Decimal(line["qty"]), Decimal(line["price"]))
    return (book, line["exec_id"] or "", *terms, at // DAY if line["exec_id"] else at)


def _substance(exception):
    lists = (tuple(sorted(exception[name], key=str)) for name in ("causes", "firm_exec_ids", "exchange_exec_ids"))
    amounts = map(Decimal, (exception["value"], *exception["risk_delta"].values()))
    return (exception["class"], exception["client_order_id"], exception["symbol"], *lists, *amounts)
