"""A reader's messages name flags and settings. On a page they name its fields."""

import re

from journal.domain.words import words
from readers.options import ReadOptions

LABELS = {
    "venue": "Venue",
    "timezone": "Time zone",
    "source": "Source",
    "partner": "Partner",
    "date_order": "Dates",
    "decimal_mark": "Decimal mark",
    "repeated_hour": "An hour that the clocks repeated",
    "sheet": "Sheet",
    "header_row": "Header row",
    "encoding": "Encoding",
    "counterparty": "FIX counterparty",
    "signed_quantities": "A negative quantity is a sale",
    "dates_only": "It gives dates without times",
    "price_fractions": "Prices such as 110'165",
    "price_is_cash": "The price column holds",
    "own_order_ids": "Its order ids are the broker's own",
    "covers": "Beside earlier files, it is",
    "columns": "Which column is which",
    "other": "Other settings",
}
_SETTING = r"`(?P<setting>[a-z_]+(\.[^`]*)?)`"
_FLAG = r"(?<![\w'-])--(?P<setting>[a-z][a-z-]+)"
_VALUES = r"""( to "[^"]*"((,| or) "[^"]*")*( for this source)?)"""
# Each pattern in turn, and what takes its place.
_PHRASES = (
    (rf"with --[a-z]+ or the setting {_SETTING}", "under {}"),
    (rf"\b(with|in) the setting {_SETTING}", "under {}"),
    (rf"\bset {_SETTING} to true if .*?, or to false if [^.;]*", "say which under {}"),
    (rf'\bset {_SETTING} to "" to put [^;]*? to go by the column', "choose it, or “Do not read”, under {}"),
    (rf"\bset {_SETTING}{_VALUES}", "choose under {}"),
    (rf"\bset {_SETTING}", "say so under {}"),
    (rf"\bwith {_FLAG}", "under {}"),
    (rf"Say {_FLAG} NAME", "Name it under {}"),
    (rf"Say {_FLAG} (?P<value>.+?)(?= if )", "Put {value} under {}"),
    (rf"the setting {_SETTING}", "{}"),
    (rf"`(?P<setting>{'|'.join(ReadOptions.__struct_fields__)})`", "{}"),
)
_OPTION_AT_FAULT = re.compile(r"Reading options: (.*?)(?: - at `\$\.([a-z_]+).*`)?$")


def label_of(setting: str) -> str:
    name, _, entry = setting.replace("-", "_").partition(".")
    if name in ("columns", "order_columns"):
        return f"{LABELS['columns']}, {words(entry)}" if entry else LABELS["columns"]
    return LABELS.get(name, LABELS["other"])


def for_page(message: str) -> str:
    if faulty := _OPTION_AT_FAULT.match(message):
        return f"“{label_of(faulty[2] or '')}”: {faulty[1].replace('`', '')}."
    for pattern, phrase in _PHRASES:
        message = _replaced(pattern, phrase, message)
    return message


def _replaced(pattern: str, phrase: str, message: str) -> str:
    return re.sub(pattern, lambda found: phrase.format(f"“{label_of(found['setting'])}”", **found.groupdict()), message)
