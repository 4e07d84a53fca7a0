"""Joins the symbols that have been seen with one ISIN, CUSIP or SEDOL."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from recon.domain.instruments import codes
from recon.domain.instruments.codes import Code
from recon.domain.instruments.spelling import Series, Spelling

_LONGEST_TICKER = 6

# An option's row may give the code of its underlying, so a code counts only together with the series.
_Key = tuple[str, Series]


class Sighting(NamedTuple):
    spelling: Spelling
    codes: list[Code]
    by_firm: bool
    in_table: bool


class _Security:
    def __init__(self) -> None:
        self.codes: set[Code] = set()
        self.sightings: list[Sighting] = []
        self.name = self.label = ""


class Securities:
    """Two securities may have one symbol, as Sanofi and Santander have. They then share a name, but not a label."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self._by_code: dict[_Key, _Security] = {}
        coded = [sighting for sighting in sightings if sighting.codes]
        for sighting in coded:
            self._add(sighting)
        for _, sharers in sorted(self._sharers(coded).items()):
            current = {self._of(security.sightings[0]) for security in sharers}
            if not any(codes.contradict(a.codes, b.codes) for a, b in combinations(current, 2)):
                self._merge(current)
        sharers_of = self._sharers(coded)
        self._by_symbol = {symbol: next(iter(found)) for symbol, found in sharers_of.items() if len(found) == 1}
        self.symbols = sharers_of.keys()
        for security in set(self._by_code.values()):
            security.name = min(security.sightings, key=self._preference).spelling.name
            security.label = min(security.codes, key=lambda code: (code.kind != "isin", code)).text
        self._by_symbol |= {each.spelling.name: self._of(each) for each in coded if each.in_table}

    def look_up(self, spelling: Spelling, own_codes: list[Code]) -> tuple[str, str | None]:
        """A row's name, and the label of its security if that is known."""
        known = (self._by_code.get((code.text, spelling.series)) for code in own_codes)
        security = next(filter(None, known), None)
        if security is None:
            security = self._by_symbol.get(spelling.name)
            if security is None or codes.contradict(own_codes, security.codes):
                return spelling.name, own_codes[0].text if own_codes else None
        return security.name, security.label

    def _preference(self, sighting: Sighting) -> tuple[object, ...]:
        name = sighting.spelling.name
        is_code = any(code.text == name for code in sighting.codes)
        # A symbol that was once sent with another's code must not become that other's name.
        is_own_ticker = name in self._by_symbol and (len(name) <= _LONGEST_TICKER or bool(sighting.spelling.root))
        return not sighting.in_table, is_code, not is_own_ticker, not sighting.by_firm, len(name), name

    def _add(self, sighting: Sighting) -> None:
        keys = [(code.text, sighting.spelling.series) for code in sighting.codes]
        security = self._merge({self._by_code[key] for key in keys if key in self._by_code} or {_Security()})
        security.codes.update(sighting.codes)
        security.sightings.append(sighting)
        self._by_code.update(dict.fromkeys(keys, security))

    def _merge(self, securities: set[_Security]) -> _Security:
        kept, *others = sorted(securities, key=lambda security: -len(security.sightings))
        for other in others:
            kept.codes |= other.codes
            kept.sightings += other.sightings
            for sighting in other.sightings:
                self._by_code.update({(code.text, sighting.spelling.series): kept for code in sighting.codes})
        return kept

    def _of(self, sighting: Sighting) -> _Security:
        return self._by_code[sighting.codes[0].text, sighting.spelling.series]

    def _sharers(self, sightings: list[Sighting]) -> dict[str, set[_Security]]:
        sharers = defaultdict(set)
        for sighting in sightings:
            sharers[sighting.spelling.name].add(self._of(sighting))
        return sharers
