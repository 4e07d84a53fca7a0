"""Finds the orders whose id a damaged one may have been, without comparing it with each of them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from escalation.domain.gate.aliases import words_of
from escalation.domain.gate.case_file import CaseFile

# An id that is the start or end of more ids than this says nothing about which was meant.
_MOST_LONGER_IDS = 16
_LONGEST_ID = 128


class IdIndex:
    def __init__(self, orders: Iterable[CaseFile]) -> None:
        self._by_id: dict[str, list[CaseFile]] = defaultdict(list)
        self._by_exec_id: dict[tuple[bool, str | None], list[CaseFile]] = defaultdict(list)
        for order in orders:
            for identifier, _ in order.order_ids:
                text = _bare(identifier)
                for form in {text, text.lstrip("0")} - {""}:
                    self._by_id[form].append(order)
            for firm, exec_id in order.exec_ids:
                if exec_id:
                    self._by_exec_id[not firm, exec_id].append(order)
        self._lengths = sorted({len(text) for text in self._by_id})
        self._forwards = sorted(self._by_id)
        self._backwards = sorted(text[::-1] for text in self._by_id)

    def alike(self, stray: CaseFile) -> Iterator[CaseFile]:
        """Those whose ids the stray's hold, were cut from or transpose, and those that share an exec id with it."""
        written = stray.written[stray.fills[0].id]
        for identifier in (written.client_order_id, written.venue_order_id, written.key):
            if text := _bare(identifier or ""):
                for form in self._meant_by(text):
                    yield from self._by_id.get(form, ())
        yield from self._by_exec_id.get((stray.fills[0].firm, stray.fills[0].exec_id), ())

    def _meant_by(self, text: str) -> Iterator[str]:
        for length in reversed(self._lengths):
            yield from (text[start : start + length] for start in range(len(text) - length + 1))
        yield from (text[:at] + text[at + 1] + text[at] + text[at + 2 :] for at in range(len(text) - 1))
        yield from _starting_with(text, self._forwards)
        yield from (found[::-1] for found in _starting_with(text[::-1], self._backwards))


def _bare(identifier: str) -> str:
    return "".join(words_of(identifier))[:_LONGEST_ID]


def _starting_with(start: str, ordered: list[str]) -> Iterator[str]:
    first = bisect_left(ordered, start)
    return takewhile(lambda text: text.startswith(start), ordered[first : first + _MOST_LONGER_IDS])
