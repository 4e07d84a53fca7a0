"""The built-in agent. It needs no key and no network, and works from the evidence in the case file."""

from itertools import permutations

from agents.domain import descriptions, likeness, on_statements
from agents.domain.placing import Placing, contest_of, place
from escalation.domain.gate import aliases, corporate_actions, encodings
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.position_file import PositionFile
from escalation.domain.gate.proposals import MAX_ALTERNATIVES, MAX_REASON, Proposal
from journal.domain.time import from_us
from recon.domain.fills import total_qty
from recon.domain.numbers import plain, same

_FAULTS = {
    "no-exchange-fill": "the exchange has no record of a fill that the firm booked",
    "no-firm-fill": "the firm has not booked a fill that the exchange reports",
    "price": "the prices differ",
    "quantity": "the quantities differ",
    "time": "the times are further apart than the clocks explain",
    "side": "one side has a buy and the other a sell",
    "instrument": "the instruments differ",
    "currency": "the currencies differ",
    "account": "the accounts differ",
    "fee": "the fees differ",
    "trade-date": "the trade dates differ",
    "settle-date": "the settlement dates differ",
    "omitted": "another file of the same source omits a fill",
    "conflicting-duplicate": "one exec id came twice with different terms",
    "orphan-correction": "a bust or correction names no single fill",
}
_CROWDED = "No pair was found, but too many exceptions are near this one for all of them to have been tried."


class BuiltIn:
    """Make one for each batch of case files: it remembers how their strays were placed."""

    def __init__(self) -> None:
        self._placings: dict[CaseFile, Placing] = {}
        self._aliases: dict[CaseFile, Proposal] = {}

    def __call__(self, file: CaseFile) -> Proposal:
        if file.actions == ("escalate",):
            return _escalate(_CROWDED if file.is_crowded else "Only a person may deal with this.")
        if list(file.causes) == ["omitted"]:
            return _escalate(
                "The fills match, but another file of one side's omits them. If that file lists its days whole, load "
                "it again as such. If it is only an extract, match them."
            )
        if file.position:
            return _for_position(file, file.position)
        if file.on_statement:
            return _for_statement(file)
        placing = self._placing(file) if file.candidates else Placing()
        order = placing.homes.get(file, file)
        if strays := placing.strays.get(order):
            if order not in self._aliases:
                self._aliases[order] = _alias(order, strays)
            return self._aliases[order]
        if rivals := placing.ties.get(file):
            return _tie(file, rivals, placing)
        return _for_stray(file, placing) if file.is_stray else _for_order(file, placing)

    def _placing(self, file: CaseFile) -> Placing:
        if file not in self._placings:
            contest = contest_of(file)
            self._placings |= dict.fromkeys(contest, place(contest))
        return self._placings[file]


def _alias(order: CaseFile, strays: list[CaseFile]) -> Proposal:
    fit = aliases.fit(order, strays)
    assert fit is not None
    fill_ids = fit.partners.union(*(stray.fill_ids for stray in strays))
    unknown_id = strays[0].book.unknown_id
    evidence = f"The id {unknown_id} {likeness.between(strays[0], order).how}." if unknown_id else "It has no order id."
    count = len(fill_ids) - len(fit.partners)
    added = "this fill" if count == 1 else f"these {count} fills"
    result = "ties out whole" if fit.whole else "has fewer unpaired fills, though something else is still wrong"
    return _match(f"{evidence} With {added} added, order {order.book.client_order_id} {result}.", fill_ids)


def _tie(file: CaseFile, rivals: list[CaseFile], placing: Placing) -> Proposal:
    if len(rivals) == 1:
        reason = f"It fits {_label(rivals[0])}, but so does another, and no id says which is right."
    else:
        reason = f"It fits {' and '.join(map(_label, rivals[:MAX_ALTERNATIVES]))} equally well."
    return _escalate(reason, rivals)


def _for_stray(stray: CaseFile, placing: Placing) -> Proposal:
    if stray.repeats_a_fill:
        return _escalate("Its source has reported the same execution under another order id, so it may be a repeat.")
    best, orders = placing.resembles.get(stray, (likeness.UNLIKE, []))
    if best.is_evidence:
        return _escalate(f"Its id {best.how}, but it completes nothing that the order still lacks.", orders)
    if stray.namesakes:
        return _escalate("Its id holds that of an order which lacks no such fill.")
    lacking = [order for order in orders if order.surplus + sum(each.surplus for each in placing.strays[order])]
    if lacking and stray.book.unknown_id is None:
        return _escalate(
            "It has no order id and completes no order alone, but it may be one leg of a larger fill.", lacking
        )
    qty = total_qty(stray.fills)
    if twins := [other for other in stray.related if other.is_stray and same(total_qty(other.fills), qty)]:
        return _escalate("Both sides report this quantity at this time, for an order that is not registered.", twins)
    if "ambiguous" in stray.causes or any(fill.orphan for fill in stray.fills):
        return _escalate("Its ids point to no single order or fill, and no order lacks a fill with these terms.")
    whose = "The firm booked" if stray.fills[0].firm else "The exchange reports"
    return _break(stray, f"{whose} trading that belongs to no order, and no order lacks a fill with these terms.")


def _for_order(order: CaseFile, placing: Placing) -> Proposal:
    if "suggest-match" in order.actions and (readings := encodings.explain(order)):
        return _match(
            f"Every fill ties out given that {', and '.join(each.text for each in readings)}.", order.fill_ids
        )
    suspects = [
        stray
        for stray in order.candidates
        if stray not in placing.homes
        and placing.resembles[stray][0].is_evidence
        and order in placing.resembles[stray][1]
    ]
    if suspects:
        return _escalate(f"The id of {_label(suspects[0])} resembles this order's, but it does not tie out.", suspects)
    if names := _described_and_named(order):
        return _match(
            f"Only the names differ, and {names[0]} has the series of {names[1]}. Check that it is the same product.",
            order.fill_ids,
        )
    if list(order.causes) == ["instrument"] and any(
        len(fill.symbol) >= 9 and fill.symbol.isalnum() for fill in order.fills
    ):
        return _escalate("Only the symbols differ, and one may be a code for the other, such as an ISIN.")
    faults = "; ".join(_FAULTS[cause] for cause in order.causes)
    return _break(order, f"{faults[:1].upper()}{faults[1:]}. No stray fill or known encoding explains it.")


def _for_statement(file: CaseFile) -> Proposal:
    if on_statements.is_rounded_average(file):
        return _match("The line's price is the average of these fills, rounded to its own decimals.", file.fill_ids)
    if on_statements.names_rivals(file):
        return _escalate("More than one fill would explain the difference, and nothing says which is at fault.")
    if alike := on_statements.look_alikes(file):
        other = alike[0]
        is_mutual = len(alike) == 1 and on_statements.look_alikes(other) == [file]
        if is_mutual and on_statements.is_one_name(file, other) and not on_statements.names_rivals(other):
            names = f"{file.worth.symbol} and {other.worth.symbol}"
            return _match(
                f"Only the names differ, and {names} look like one instrument.", file.fill_ids | other.fill_ids
            )
        return _escalate("The other side has a trade of this quantity and price in another instrument or day.", alike)
    faults = "; ".join(_FAULTS[cause] for cause in file.causes).replace("exchange", "statement")
    return _break(file, f"{faults[:1].upper()}{faults[1:]}. Nothing else on the statement explains it.")


def _described_and_named(order: CaseFile) -> tuple[str, str] | None:
    names = {fill.symbol for fill in order.fills}
    if list(order.causes) != ["instrument"] or len(names) != 2 or not encodings.ties_out_as_one_instrument(order):
        return None
    year = from_us(order.fills[0].valid_us).year
    return next(((a, b) for a, b in permutations(sorted(names)) if descriptions.could_name(a, b, year)), None)


def _for_position(file: CaseFile, position: PositionFile) -> Proposal:
    if fit := corporate_actions.fit(position):
        return _match(f"The figures fit if {fit.reading.text}. Confirming books that as an adjustment.", frozenset())
    if position.mirrors:
        return _escalate("Another holding of this account differs by as much the other way.", file.related)
    return _break(file, "No open exception, split, change of symbol or expiry explains this position.")


def _label(file: CaseFile) -> str:
    return f"unknown key #{file.id}" if file.is_stray else f"order {file.book.client_order_id}"


def _match(reason: str, fill_ids: frozenset[int]) -> Proposal:
    return Proposal(action="suggest-match", reason=reason[:MAX_REASON], fill_ids=tuple(sorted(fill_ids)))


def _break(file: CaseFile, reason: str) -> Proposal:
    if file.is_crowded:
        return _escalate(_CROWDED)
    worth = file.worth
    stake = f"If the exchange is right, position changes by {plain(worth.position)} and cash by {plain(worth.cash)}."
    return Proposal(
        action="suggest-break",
        reason=f"{reason} {stake}",
        fill_ids=tuple(sorted(file.fill_ids)),
        position=worth.position,
        cash=worth.cash,
    )


def _escalate(reason: str, alternatives: list[CaseFile] | None = None) -> Proposal:
    shown = tuple(file.id for file in (alternatives or [])[:MAX_ALTERNATIVES])
    return Proposal(action="escalate", reason=reason[:MAX_REASON], alternatives=shown)
