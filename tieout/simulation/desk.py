import math
from collections.abc import Sequence
from random import Random

from tieout.simulation.clocks import VenueClock
from tieout.simulation.ids import Ids
from tieout.simulation.market import VENUES, Instrument, Venue
from tieout.simulation.scenario import Scenario
from tieout.simulation.ticket import Ticket

ACCOUNTS = ("ARB-1", "MM-1", "MM-2", "PROP-1")
# Most fills are worth a few thousand dollars; one in a hundred is under 100 or over 250,000.
MEDIAN_FILL_DOLLARS = 5_000
FILL_DOLLARS_SIGMA = 1.9


class Desk:
    """Opens orders, and holds them until the day collects their rows."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.random = Random(f"{scenario.seed} {scenario.date}")
        self.ids = Ids(scenario, self.random)
        self.clocks = {venue.name: VenueClock(venue, scenario, self.random) for venue in VENUES}
        self.progress = 0.0
        self.tickets: list[Ticket] = []
        self.damaged_ids: set[tuple[str, str]] = set()

    @property
    def now_us(self) -> int:
        return self._scenario.opens_us + int(self._scenario.duration_us * self.progress)

    def open(
        self, venues: Sequence[Venue] = VENUES, *, instrument: Instrument | None = None, unique_ids: bool = False
    ) -> Ticket:
        """An order on one of `venues`, out of hours only if none of them is trading."""
        random = self.random
        venue = random.choice([each for each in venues if each.hours[0] <= self.progress <= each.hours[1]] or venues)
        instrument = instrument or random.choice(venue.instruments)
        swing = 0.01 * math.sin(9 * self.progress + float(instrument.price)) + random.uniform(-0.0002, 0.0002)
        notional = random.lognormvariate(math.log(MEDIAN_FILL_DOLLARS), FILL_DOLLARS_SIGMA) * venue.units_per_dollar
        lots = math.ceil(notional / float(instrument.price * instrument.lot * instrument.multiplier))
        ticket = Ticket(
            venue=venue,
            instrument=instrument,
            side=random.choice(("buy", "sell")),
            account=random.choice(ACCOUNTS),
            price=instrument.price + instrument.tick * int(float(instrument.price / instrument.tick) * swing),
            usual_lots=round(lots, 2 - len(str(lots))),
            now_us=self.now_us + random.randrange(1_000_000),
            unique_ids=unique_ids,
            day=self._scenario.date,
            clock=self.clocks[venue.name],
            ids=self.ids,
            random=random,
        )
        self.tickets.append(ticket)
        return ticket

    def open_twin(self, first: Ticket) -> Ticket:
        """Another child of the same parent order: alike in all but its ids."""
        twin = self.open([first.venue], instrument=first.instrument, unique_ids=first.unique_ids)
        twin.side, twin.account, twin.price, twin.usual_lots = first.side, first.account, first.price, first.usual_lots
        twin.now_us = twin.versions[0].at_us = first.versions[0].at_us
        return twin
