import math
from collections.abc import Iterator
from random import Random

from tieout.simulation.market import Venue
from tieout.simulation.rows import Row, timestamp
from tieout.simulation.scenario import Scenario

SAMPLE_EVERY_US = 300_000_000
DRIFT_PERIOD_US = 5_400_000_000
ASSUMED_DISPERSION_US = 50_000
WORST_TO_USUAL_DISPERSION = 4


class VenueClock:
    """A clock that wanders by up to 2.8 dispersions: near the edge of the window, and never past it."""

    def __init__(self, venue: Venue, scenario: Scenario, random: Random) -> None:
        self._venue = venue
        self._random = random
        self._phase = random.uniform(0, math.tau)
        self._first_sample_us = scenario.opens_us - SAMPLE_EVERY_US
        usual_us = venue.usual_dispersion_us
        self._dispersions_us = [
            int(usual_us * WORST_TO_USUAL_DISPERSION ** random.triangular(-1, 1)) if usual_us else ASSUMED_DISPERSION_US
            for _ in range(scenario.duration_us // SAMPLE_EVERY_US + 2)
        ]
        self.widest_window_us = 3 * max(self._dispersions_us) + venue.resolution_us

    def reading_us(self, true_us: int) -> int:
        sample = min((true_us - self._first_sample_us) // SAMPLE_EVERY_US, len(self._dispersions_us) - 1)
        drift = 2.3 * math.sin(self._phase + math.tau * true_us / DRIFT_PERIOD_US)
        return true_us + int(self._dispersions_us[sample] * (drift + self._random.random() - 0.5))

    def samples(self) -> Iterator[Row]:
        if self._venue.usual_dispersion_us is None:
            return
        for number, dispersion_us in enumerate(self._dispersions_us):
            at_us = self._first_sample_us + number * SAMPLE_EVERY_US
            yield Row(at_us, "clock", (self._venue.name, timestamp(at_us), f"{dispersion_us / 1e6:.6f}"))
