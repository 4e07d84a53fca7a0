from collections import Counter
from random import Random
from string import ascii_uppercase

from tieout.simulation.scenario import Scenario

# Swapping two neighbouring digits of a multiple of 11 never gives another, so a damaged id is nobody's.
STRIDE = 11
FIRST_NUMBER = STRIDE * 12_345_678


class Ids:
    """Issues ids of one width, counted apart for each venue and series."""

    def __init__(self, scenario: Scenario, random: Random) -> None:
        self._day = f"{scenario.date:%y%m%d}{''.join(random.choices(ascii_uppercase, k=2))}"
        self._restart = scenario.restart_ids
        self._issued: Counter[tuple[str, str]] = Counter()

    def issue(self, venue: str, series: str, *, unique: bool = False) -> str:
        """`unique` asks for an id that no other day uses, even where ids restart."""
        count = self._issued[venue, series] = self._issued[venue, series] + 1
        day = "" if self._restart and not unique else self._day
        return f"{series}{day}-{FIRST_NUMBER + STRIDE * count}"
