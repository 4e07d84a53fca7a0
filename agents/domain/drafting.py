"""What a match shows about how a source writes, as the setting that would have made it unnecessary."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Context, Decimal
from typing import Any

import msgspec

from escalation.domain.gate import encodings
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.proposals import Reading
from journal.domain.time import from_us
from journal.errors import Refused
from recon.domain import fees
from recon.domain.allowances import FeeTolerance
from recon.domain.fills import total_qty
from recon.domain.groups import BASIS_POINTS
from recon.domain.instruments import spelling, table
from recon.domain.instruments.table import Instrument
from recon.domain.numbers import ONE, plain, to_units
from recon.domain.settings import EXCHANGE, FIRM, IdRule, Settings, SourceSettings, SourceSide
from recon.domain.value import gross_value

FEWEST_DECISIONS = 3
ALIASES = "aliases"  # A draft for the table of instruments.
_LONGEST_AFFIX = 40
_LONGEST_TICKER = 6


class Habit(msgspec.Struct, frozen=True):
    venue: str
    side: SourceSide
    source: str
    text: str
    field: str  # Of the source's settings, or else ALIASES.
    key: str | None  # Where that field is a table.
    value: IdRule | Decimal | str | int | bool

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]

    @property
    def is_alias(self) -> bool:
        return self.field == ALIASES


def of_attachment(stray: CaseFile, order_ids: Sequence[tuple[str, str]]) -> set[Habit]:
    """For strays that a person gave to the order with these ids."""
    fill = stray.fills[0]
    return {
        Habit(stray.venue, FIRM if fill.firm else EXCHANGE, fill.source, text, "id_rules", None, rule)
        for meant, kind in order_ids
        if kind != "key" and (written := getattr(stray.written[fill.id], kind))
        for text, pattern, replacement in _id_rules(written, meant)
        for rule in [msgspec.convert({"pattern": pattern, "replacement": replacement, "field": kind}, IdRule)]
    }


def _id_rules(written: str, meant: str) -> Iterator[tuple[str, str, str]]:
    """Each leaves alone an id that is already right."""
    if written == meant or abs(len(written) - len(meant)) > _LONGEST_AFFIX:
        return
    if meant in written:
        before, _, after = written.partition(meant)
        where = [f"{name} {affix}" for name, affix in (("the prefix", before), ("the suffix", after)) if affix]
        yield f"adds {' and '.join(where)} to order ids", f"^{re.escape(before)}(.+){re.escape(after)}$", "${1}"
    elif meant.endswith(written) and not (lost := meant.removesuffix(written))[-1].isdigit():
        yield f"drops the prefix {lost} from order ids", f"^(?:{re.escape(lost)})?(.+)$", _literal(lost) + "${1}"
    elif meant.startswith(written) and not (lost := meant.removeprefix(written))[0].isalnum():
        yield f"drops the suffix {lost} from order ids", f"^(.+?)(?:{re.escape(lost)})?$", "${1}" + _literal(lost)
    elif len(written) == len(meant):
        theirs, ours = next(pair for pair in zip(written, meant, strict=True) if pair[0] != pair[1])
        if not (theirs.isalnum() or ours.isalnum()) and written.replace(theirs, ours) == meant:
            yield f"writes {theirs} for {ours} in order ids", re.escape(theirs), _literal(ours)


def _literal(text: str) -> str:
    return text.replace("$", "$$")


def of_match(file: CaseFile) -> set[Habit]:
    """For an order's fills that a person matched by hand."""
    readings = encodings.explain(file)
    sources = {FIRM if fill.firm else EXCHANGE: fill.source for fill in file.fills}
    return (
        {
            Habit(file.venue, side, sources[side], *setting)
            for reading in readings
            if (setting := _setting(reading))
            for side in [reading.terms["side"]]
        }
        or _other_name(file)
        or _fee_tolerances(file)
    )


def _other_name(file: CaseFile) -> set[Habit]:
    """People know names that no spelling shows, such as a description. Two contracts are never made one."""
    if list(file.causes) != ["instrument"] or not encodings.ties_out_as_one_instrument(file):
        return set()
    ours, theirs = (next(fill for fill in file.fills if fill.firm is firm) for firm in (True, False))
    year = from_us(ours.valid_us).year
    if ours.symbol == theirs.symbol or all(spelling.of_symbol(fill.symbol, year).root for fill in (ours, theirs)):
        return set()
    text = f"writes {theirs.symbol} for {ours.symbol}"
    if theirs.symbol.isalpha() and len(theirs.symbol) <= _LONGEST_TICKER:
        # Elsewhere that may be another company's ticker, so it is no name for the whole table.
        return {Habit(file.venue, EXCHANGE, theirs.source, text, "symbols", theirs.symbol, ours.symbol)}
    return {Habit(file.venue, EXCHANGE, theirs.source, text, ALIASES, ours.symbol, theirs.symbol)}


def _fee_tolerances(file: CaseFile) -> set[Habit]:
    """For a difference in fees that a person let stand: each round rate or amount that would account for it."""
    if list(file.causes) != ["fee"] or not (gap := to_units(file.worth.value)):
        return set()
    theirs = [fill for fill in file.fills if not fill.firm]
    slack = fees.rounding(file.worth.currency) * len(theirs)
    measures = {
        "cash": (ONE * len(theirs), "{} a fill"),
        "per_unit": (total_qty(theirs), "{} a unit"),
        "basis_points": (gross_value(theirs) // (ONE * BASIS_POINTS), "{} basis points"),
    }
    return {
        Habit(file.venue, EXCHANGE, theirs[0].source, text, "fee_tolerance", name, Decimal(plain(rate)))
        for name, (base, wording) in measures.items()
        for digits in (1, 2, 3)
        if base and abs(to_units(rate := Context(prec=digits).divide(gap, base)) * base // ONE - gap) <= slack
        for text in [f"has fees that differ from the firm's by {wording.format(plain(rate))}"]
    }


def _setting(reading: Reading) -> tuple[str, str, str | None, Any] | None:
    terms = reading.terms
    match reading.rule:
        case "symbol":
            return f"writes {terms['written']} for {terms['meant']}", "symbols", terms["written"], terms["meant"]
        case "price-scale":
            return f"quotes {terms['symbol']} in hundredths", "price_scales", terms["symbol"], Decimal("0.01")
        case "contract-size":
            text = f"counts {terms['symbol']} in units of {terms['factor']}"
            return text, "contract_sizes", terms["symbol"], Decimal(terms["factor"])
        case "rounded-average":
            return f"rounds its averages to {terms['decimals']} decimals", "average_decimals", None, terms["decimals"]
    return None


def adopted(settings: Settings, habit: Habit, year: int) -> Settings:
    """These settings with the habit allowed for, in that one source of that one venue, or else in the table."""
    if habit.is_alias:
        symbol = table.listed_as(settings.instruments, str(habit.key), year)
        row = settings.instruments.get(symbol, Instrument())
        named = msgspec.structs.replace(row, aliases=(*row.aliases, str(habit.value)))
        try:
            return settings.updated(Settings(instruments={symbol: named}))
        except table.NameClash as clash:
            raise Refused(f"This alias cannot be added: {clash}.") from None
    blank = SourceSettings(side=habit.side, name=habit.source or None, venue=habit.venue)
    entry = next((each for each in settings.sources if each.scope == blank.scope), blank)
    value: Any = habit.value
    if habit.field == "fee_tolerance":
        value = msgspec.structs.replace(entry.fee_tolerance or FeeTolerance(), **{str(habit.key): value})
    elif habit.key is not None:
        value = {**getattr(entry, habit.field), habit.key: value}
    elif isinstance(value, IdRule):
        # A narrower entry's rules replace a wider one's, so those are carried over.
        value = (*settings.source(habit.venue, habit.side, habit.source).id_rules, value)
    return settings.updated(Settings(sources=(msgspec.structs.replace(entry, **{habit.field: value}),)))


def across_symbols(seen: Mapping[Habit, list[int]]) -> dict[Habit, list[int]]:
    """A source that quotes several symbols in hundredths, without saying so, may well quote them all so."""
    alike = defaultdict(list)
    for habit in seen:
        if habit.field == "price_scales":
            alike[msgspec.structs.replace(habit, key="*", text="quotes every symbol in hundredths")].append(habit)
    return {
        wide: [case_id for habit in habits for case_id in seen[habit]]
        for wide, habits in alike.items()
        if len(habits) > 1
    }
