"""Whether two symbols are spellings of one instrument. Where that is in doubt, they are not."""

import re

from escalation.domain.gate.aliases import words_of

# Kraken's names for coins and currencies.
_ASSET_NAMES = {"XBT": "BTC", "XDG": "DOGE"}
_CLASSED_PAIR = re.compile(r"X([A-Z]{3})[XZ]([A-Z]{3})")
_FUTURE = re.compile(r"([A-Z0-9]{1,4}[FGHJKMNQUVXZ])(?:20)?\d?(\d)")
# Words that make another instrument of the same name: a share class, a warrant, a derivative.
_NOT_A_MARKET = frozenset(
    ["A", "B", "C", "P", "PR", "PRA", "PRB", "WS", "WT", "RT", "PERP", "PERPETUAL", "SWAP", "FUT"]
)
_QUOTE_CURRENCIES = frozenset(["USD", "USDT", "USDC", "EUR", "GBP", "JPY", "BTC", "ETH"])


def spelled_alike(a: str, b: str) -> bool:
    if not (words_of(a) and words_of(b)):
        return False
    if _plain(words_of(a)) == _plain(words_of(b)):
        return True
    shorter, longer = sorted((words_of(a), words_of(b)), key=lambda words: len("".join(words)))
    # A market's name before or after it: XNAS:AAPL, VOD.L, 700 HK Equity.
    return any(
        _plain(longer[start:end]) == _plain(shorter) and all(map(_names_a_market, longer[:start] + longer[end:]))
        for start in range(min(2, len(longer)))
        for end in range(max(start + 1, len(longer) - 2), len(longer) + 1)
    )


def _plain(words: list[str]) -> str:
    text = "".join(words).lstrip("0")
    if parts := _CLASSED_PAIR.fullmatch(text) or _FUTURE.fullmatch(text):
        text = "".join(parts.groups())
    for name, usual in _ASSET_NAMES.items():
        text = text.replace(name, usual)
    return text


def _names_a_market(word: str) -> bool:
    return word.isalpha() and word not in _NOT_A_MARKET and word not in _QUOTE_CURRENCIES
