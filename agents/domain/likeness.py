"""How an id may have been damaged into another.

There is no edit distance here. Ids are counters, so one that is a digit away is a neighbour's, and says nothing.
"""

from functools import lru_cache
from typing import NamedTuple

from escalation.domain.gate.aliases import words_of
from escalation.domain.gate.case_file import CaseFile


class Likeness(NamedTuple):
    """The greater is the better evidence."""

    rank: int
    shared: int  # Characters, where the rank is the same.
    how: str

    @property
    def strength(self) -> tuple[int, int]:
        return self.rank, self.shared

    @property
    def is_evidence(self) -> bool:
        return self.rank > SILENT.rank


UNLIKE = Likeness(0, 0, "is unlike any id of the order")
SILENT = Likeness(1, 0, "says nothing either way")
SAME_EXEC_ID = Likeness(2, 0, "comes with the same exec id as the other side's fill")
_FEWEST_SHARED = 3


def between(stray: CaseFile, order: CaseFile) -> Likeness:
    shares_exec_ids = all(exec_id and (not firm, exec_id) in order.exec_ids for firm, exec_id in stray.exec_ids)
    written = stray.written[stray.fills[0].id]
    if not (written.client_order_id or written.venue_order_id or written.key):
        return SAME_EXEC_ID if shares_exec_ids else SILENT
    given = {kind: text for kind in ("client_order_id", "venue_order_id", "key") if (text := getattr(written, kind))}
    # A venue id that the order never learned is no more against it than a blank.
    comparable = any(kind in given for _, kind in order.order_ids)
    found = [of_ids(text, identifier) for text in given.values() for identifier, _ in order.order_ids]
    return max([*found, SAME_EXEC_ID if shares_exec_ids else UNLIKE if comparable else SILENT])


def of_ids(written: str, meant: str) -> Likeness:
    if written == meant:
        return Likeness(7, 0, "is this order's, though the fill's ids point to another too")
    (words, text), (meant_words, meant_text) = _parsed(written), _parsed(meant)
    if not (text and meant_text):
        return UNLIKE
    if words == meant_words:
        return Likeness(6, 0, f"is {meant} with other punctuation or case")
    if meant_words in words:
        where = "suffix" if words.startswith(meant_words) else "prefix" if words.endswith(meant_words) else "wrapper"
        return Likeness(5, len(meant_text), f"is {meant} with a {where}")
    if text.lstrip("0") == meant_text.lstrip("0"):
        return Likeness(4, 0, f"is {meant} with other punctuation or padding")
    if len(meant_text) >= min(_FEWEST_SHARED, len(text) - 1) and meant_text in text:
        return Likeness(3, len(meant_text), f"is {meant} with more characters")
    is_end = meant_text.startswith(text) or meant_text.endswith(text)
    if is_end and len(text) >= min(_FEWEST_SHARED, len(meant_text) - 1):
        return Likeness(3, len(text), f"is {meant} cut short")
    if _transposed(text, meant_text):
        return Likeness(3, len(text), f"is {meant} with two characters transposed")
    return UNLIKE


@lru_cache(maxsize=4096)
def _parsed(identifier: str) -> tuple[str, str]:
    words = words_of(identifier)
    return f" {' '.join(words)} ", "".join(words)


def _transposed(a: str, b: str) -> bool:
    if len(a) != len(b):
        return False
    at = next(index for index in range(len(a)) if a[index] != b[index])
    return a[at : at + 2] == b[at : at + 2][::-1] and a[at + 2 :] == b[at + 2 :]
