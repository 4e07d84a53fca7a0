"""The alias rule: with these strays added, the ordinary matcher ties out the order."""

import re
from collections.abc import Sequence
from operator import attrgetter

import msgspec

from escalation.domain.gate.case_file import CaseFile, unpaired_in
from recon.domain.book import NEVER_US, Grace, tie_out
from recon.domain.fills import Fill, coincide, total_qty
from recon.domain.numbers import same

_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 8


class Fit(msgspec.Struct, frozen=True):
    partners: frozenset[int]  # The order's fills that the strays pair.
    whole: bool  # Nothing at all is then wrong with the order.


def fit(order: CaseFile, strays: Sequence[CaseFile]) -> Fit | None:
    """Folds the order again, whole. Every stray must find a pair, and none may take a matched fill's."""
    key = tuple(strays)
    if key not in order.fits_tried:
        order.fits_tried[key] = _folded_with(order, strays)
    found: Fit | None = order.fits_tried[key]
    return found


def _folded_with(order: CaseFile, strays: Sequence[CaseFile]) -> Fit | None:
    added = [fill for stray in strays for fill in stray.fills]
    fills = sorted(order.book.fills + added, key=attrgetter("valid_us"))
    # Fills that only wait need no cause or value worked out. But beside two sources, one may be matched and waiting.
    grace = Grace(NEVER_US) if len(order.book.venue.pairings) == 1 else Grace()
    outcome = tie_out(msgspec.structs.replace(order.book, fills=fills), grace)
    left = unpaired_in(outcome)
    partners = (order.unpaired - left) & order.fill_ids
    return Fit(frozenset(partners), not (left or outcome.findings)) if partners and left < order.unpaired else None


def fits(order: CaseFile, stray: CaseFile, beside: Sequence[CaseFile] = ()) -> bool:
    """Whether one more stray finds a pair. Most candidates can be ruled out without the cost of a fold."""
    if not stray.overlaps(order) and stray.surplus != -order.surplus:
        return False
    if len(stray.fills) == 1 == len(order.lanes) and not _has_counterpart(order, stray.fills[0]):
        return False
    return fit(order, [*beside, stray]) is not None


def _has_counterpart(order: CaseFile, fill: Fill) -> bool:
    """Among fills that are all the other side's, a lone one can only be a twin, or the summary of smaller ones."""
    slack = max(tolerance.qty for tolerance in order.book.venue.pairings.values())
    smaller = [other for other in order.fills if other.qty < fill.qty or same(other.qty, fill.qty, slack)]
    if not smaller or not (total_qty(smaller) > fill.qty or same(total_qty(smaller), fill.qty, slack)):
        return False
    inside = smaller[0].valid_us <= fill.valid_us <= smaller[-1].valid_us
    return inside or coincide(smaller[0], fill) or coincide(smaller[-1], fill)


def doubt(order: CaseFile, strays: Sequence[CaseFile]) -> str | None:
    """Why a fit does not prove that these strays belong to this order, if it does not."""
    for stray in strays:
        if stray.repeats_a_fill:
            return "its source has reported that execution under another order id"
        if stray.namesakes and order.book.id not in stray.namesakes:
            return "its id holds that of another order"
        if stray.is_crowded or order.is_crowded:
            return "too many exceptions are near for every rival to be ruled out"
        others = [other for other in stray.candidates if other is not order]
        if any(fits(other, stray) or (stray is strays[0] and _fit_as_legs(other, strays)) for other in others):
            return "another order would tie out too"
    if any(rival not in strays and fits(order, rival) for rival in order.candidates):
        return "another fill would tie the order out too"
    return None


def _fit_as_legs(order: CaseFile, strays: Sequence[CaseFile]) -> bool:
    adds_up = sum(stray.surplus for stray in strays) == -order.surplus
    return len(strays) > 1 and adds_up and fit(order, strays) is not None


def parts_of(identifier: str) -> list[str]:
    """What is left of an id with whole words taken off either end, or both."""
    words = [word.span() for word in _WORD.finditer(identifier)][:_MOST_WORDS]
    parts = [identifier[start:end] for index, (start, _) in enumerate(words) for _, end in words[index:]]
    # A short part, such as a counter, is some order's id only by chance.
    return [part for part in parts if part != identifier and 2 * len(part) >= min(len(identifier), 8)]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.upper())
