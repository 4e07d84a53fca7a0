"""What a match shows about how a source writes, as the setting that would have made it unnecessary."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from escalation.domain.gate import encodings
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.proposals import Reading
from recon.domain.settings import EXCHANGE, FIRM, IdRule, Settings, SourceSettings, SourceSide

FEWEST_DECISIONS = 3
_LONGEST_AFFIX = 40


class Habit(msgspec.Struct, frozen=True):
    venue: str
    side: SourceSide
    source: str
    text: str
    field: str  # Of the source's settings.
    key: str | None  # Where that field is a table.
    value: IdRule | Decimal | str | int | bool

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]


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
    readings = encodings.explain(file) or _other_name(file)
    sources = {FIRM if fill.firm else EXCHANGE: fill.source for fill in file.fills}
    return {
        Habit(file.venue, side, sources[side], *setting)
        for reading in readings
        if (setting := _setting(reading))
        for side in [reading.terms["side"]]
    }


def _other_name(file: CaseFile) -> list[Reading]:
    """People know names that no spelling shows, such as an ISIN."""
    ours, theirs = ({fill.symbol for fill in file.fills if fill.firm is firm} for firm in (True, False))
    if list(file.causes) != ["instrument"] or len(ours) != 1 or len(theirs) != 1:
        return []
    return [Reading("symbol", "", {"side": EXCHANGE, "written": theirs.pop(), "meant": ours.pop()})]


def _setting(reading: Reading) -> tuple[str, str, str | None, Any] | None:
    terms = reading.terms
    match reading.rule:
        case "symbol":
            return f"writes {terms['written']} for {terms['meant']}", "symbols", terms["written"], terms["meant"]
        case "minor-unit":
            return "quotes in minor units, such as pence", "minor_to_major", None, True
        case "price-scale":
            return f"quotes {terms['symbol']} in hundredths", "price_scales", terms["symbol"], Decimal("0.01")
        case "contract-size":
            text = f"counts {terms['symbol']} in units of {terms['factor']}"
            return text, "contract_sizes", terms["symbol"], Decimal(terms["factor"])
        case "rounded-average":
            return f"rounds its averages to {terms['decimals']} decimals", "average_decimals", None, terms["decimals"]
    return None


def adopted(settings: Settings, habit: Habit) -> Settings:
    """These settings with the habit allowed for, in that one source of that one venue."""
    blank = SourceSettings(side=habit.side, name=habit.source or None, venue=habit.venue)
    entry = next((each for each in settings.sources if each.scope == blank.scope), blank)
    value: Any = habit.value
    if habit.key is not None:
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
