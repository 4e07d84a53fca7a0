from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from random import Random

from journal.errors import Refused
from tieout.simulation import shapes, summaries
from tieout.simulation.breaks import BREAKS, Plant
from tieout.simulation.damaged_ids import DAMAGED_IDS, DECOYS
from tieout.simulation.desk import Desk
from tieout.simulation.encodings import ENCODINGS
from tieout.simulation.rows import Kind, Row, write_rows
from tieout.simulation.scenario import Scenario
from tieout.simulation.terms import TERM_BREAKS
from tieout.simulation.truth import Case, Category, write_truth

PLANTS: dict[Category, tuple[Plant, ...]] = {
    "break": BREAKS + TERM_BREAKS,
    "recoverable": DAMAGED_IDS + ENCODINGS,
    "decoy": DECOYS,
}
KINDS = {
    plant: plant.__name__.replace("_", "-")
    for plants in (*PLANTS.values(), summaries.SUMMARY_BREAKS)
    for plant in plants
}
TRUTH_FILE = "truth.jsonl"
SECOND_US = 1_000_000


class Day:
    """A simulated day. `truth` is complete once `rows` has run out."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.truth: list[Case] = []
        self._rates: dict[Category, float] = {
            "break": scenario.break_rate,
            "recoverable": scenario.recoverable_rate,
            "decoy": scenario.decoy_rate,
        }
        if scenario.fills < 1:
            raise Refused("A simulated day needs at least one fill.")
        if not (all(rate >= 0 for rate in self._rates.values()) and sum(self._rates.values()) <= 1):
            raise Refused("The rates are shares of all orders: none below 0, and together at most 1.")
        if unknown := scenario.kinds - set(KINDS.values()):
            raise Refused(f"The simulator cannot plant {min(unknown)!r}. It has: {', '.join(KINDS.values())}.")

    def rows(self) -> Iterator[Row]:
        """Every line of the four files, in the order written. Only the rows of unfinished orders are held."""
        self.truth = []
        desk = Desk(self.scenario)
        planted = dict(PLANTS)
        if self.scenario.summarising:
            planted["break"] += summaries.SUMMARY_BREAKS
        decks = {category: self._deck(plants, desk.random) for category, plants in planted.items()}
        pending = _Pending()
        for clock in desk.clocks.values():
            pending.add(clock.samples())
        fills = 0
        while fills < self.scenario.fills:
            desk.progress = fills / self.scenario.fills
            yield from pending.take_before(desk.now_us)
            self._trade(desk, decks)
            for ticket in desk.tickets:
                fills += len(ticket.fills)
                pending.add(ticket.rows())
            desk.tickets.clear()
        yield from pending.take_all()

    def write(self, folder: Path) -> Counter[Kind]:
        """Writes the four files and the truth, and returns the number of rows in each of the four."""
        counts = write_rows(folder, self.rows())
        write_truth(folder / TRUTH_FILE, self.truth)
        return counts

    def _trade(self, desk: Desk, decks: dict[Category, Iterator[Plant]]) -> None:
        draw = desk.random.random()
        for category, rate in self._rates.items():
            if 0 <= draw < rate and (plant := next(decks[category], None)):
                for case in plant(desk):
                    case.kind, case.category = KINDS[plant], category
                    self.truth.append(case)
                return
            draw -= rate
        (summaries if self.scenario.summarising else shapes).clean_order(desk.open())

    def _deck(self, plants: tuple[Plant, ...], random: Random) -> Iterator[Plant]:
        """Deals every kind once before any comes again, so that a small day has them all."""
        wanted = [plant for plant in plants if not self.scenario.kinds or KINDS[plant] in self.scenario.kinds]
        while wanted:
            yield from random.sample(wanted, len(wanted))


class _Pending:
    """Rows that lie in the future, kept by the second and sorted when it has passed."""

    def __init__(self) -> None:
        self._by_second: defaultdict[int, list[Row]] = defaultdict(list)
        self._next_second: int | None = None

    def add(self, rows: Iterator[Row]) -> None:
        for row in rows:
            self._by_second[row.written_us // SECOND_US].append(row)

    def take_before(self, at_us: int) -> Iterator[Row]:
        first = min(self._by_second) if self._next_second is None else self._next_second
        self._next_second = at_us // SECOND_US
        for second in range(first, self._next_second):
            if second in self._by_second:
                yield from sorted(self._by_second.pop(second), key=itemgetter(0))

    def take_all(self) -> Iterator[Row]:
        return self.take_before((max(self._by_second, default=0) + 1) * SECOND_US)
