"""Which of a file's words mean buy or sell."""

import re

import polars as pl

from readers.columns import SIDE
from readers.headers import spelled
from readers.options import ReadOptions
from readers.values.parsed import by_distinct
from readers.values.text import PADDING, folded

SIDE_IN_PHRASE = (
    r"(?i)(?!.*(?:cancel|cxl|revers|correct))(?:(buy|sell)[ _-]+(?:market|limit|stop)\b|you (bought|sold)\b)"
)
SIDE_WORDS = {word: name for name, others in SIDE.choices.items() for word in spelled(f"{name}, {others}")}


def side_of(word: str, options: ReadOptions) -> str | None:
    own = {theirs.casefold(): meaning for theirs, meaning in options.words.get("side", {}).items()}
    word = word.strip(PADDING)
    word = own.get(word.casefold(), word)
    side = SIDE_WORDS.get(word if word.startswith("-") else folded(word))
    phrase = re.match(SIDE_IN_PHRASE, word)
    return side or (phrase and SIDE_WORDS[(phrase[1] or phrase[2]).lower()]) or None


def sides_of(words: pl.Series, options: ReadOptions) -> pl.Series:
    """Buy, sell, or null for any other word."""
    return by_distinct(words, {word: side_of(word, options) for word in words.drop_nulls().unique()})
