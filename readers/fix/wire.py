"""Finds the messages in a log, masks their secrets, and lays their tags out in columns."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from journal.errors import Refused
from readers import content

SOH = "\x01"
SEPARATORS = (SOH, "|", "^A", ";", "<SOH>", "\u2401")
_SEPARATOR = (
    "(?:"
    + "|".join(f"[{mark}]" if len(mark) == 1 and mark in "|;" else mark.replace("^", r"\^") for mark in SEPARATORS)
    + ")"
)
BEGIN = r"8=FIXT?\.[0-9]\.[0-9](?:SP[0-9])?"
START = re.compile(f"{BEGIN} ?{_SEPARATOR}")
TRAILER = re.compile(f"{_SEPARATOR} ?10=[0-9]{{3}}(?:{_SEPARATOR}|(?=[\r\n]))".encode())
# Password, NewPassword, their encrypted forms, RawData and SecureData. A secret may itself hold the separator.
SECRETS = {
    mark: re.compile(
        rb"(%b ?(?:554|925|1402|1404|96|91)=).*?(?=%b ?[0-9]+=|\r|$)" % ((re.escape(mark),) * 2), re.MULTILINE
    )
    for mark in map(str.encode, SEPARATORS)
}


def tag(number: int) -> pl.Expr:
    return pl.col(str(number))


def masked(block: bytes) -> bytes:
    for mark, secret in SECRETS.items():
        if mark[:1] in block:
            block = secret.sub(rb"\1********", block)
    return block


def complete_length(block: bytes) -> int:
    """How much of a growing log can be read now: up to its last line end or its last whole message."""
    line_end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
    return max((trailer.end() for trailer in TRAILER.finditer(block, line_end)), default=line_end)


def whole_messages(blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        rest += block
        cut = complete_length(rest)
        if len(rest) - cut > content.MAX_LINE_BYTES:
            raise Refused(f"it has a message longer than {content.MAX_LINE_BYTES // content.MIB} MiB")
        if cut:
            yield rest[:cut]
            rest = rest[cut:]
    if rest:
        yield rest


def numbered(blocks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """The `line` and `text` of each line. A further message on the same line counts as a further line."""
    count, mid_line = 0, False
    for block in whole_messages(blocks):
        lines = content.lines_of(masked(block.removeprefix(b"\n") if mid_line else block))
        if (lines.str.count_matches("8=FIX", literal=True) > 1).any():
            # The first message keeps the line's prefix. Tags such as 58 may quote "8=FIX" in their text.
            marked = lines.str.replace_all(f"(^|[^0-9=]|10=[0-9]{{3}})({BEGIN})", "${1}\n${2}").str.replace("\n", "")
            lines = marked.str.split("\n").explode(empty_as_null=False)
        yield lines.to_frame("text").with_columns(line=pl.int_range(count + 1, count + 1 + len(lines)))
        count, mid_line = count + len(lines), not block.endswith(b"\n")


def messages(lines: pl.DataFrame) -> pl.DataFrame:
    """Adds each line's `message`, from its first tag on and separated by SOH. Lines with none are dropped."""
    text = pl.col("text")
    # A message whose start was lost is still found by its type, and so is quarantined rather than skipped.
    start = text.str.find(BEGIN).fill_null(text.str.find(f"{_SEPARATOR}35=(?:8|AE){_SEPARATOR}"))
    found = lines.with_columns(message=text.cast(pl.Binary).bin.slice(start).cast(pl.String)).drop_nulls("message")
    marks = found["message"].str.head(24).str.extract(f"({_SEPARATOR})")
    for mark in marks.drop_nulls().unique():
        if mark != SOH:
            message = pl.col("message")
            found = found.with_columns(
                pl.when(marks == mark)
                .then(message.str.replace_all(mark, SOH, literal=True))
                .otherwise(message)
                .alias("message")
            )
    return found


def tags(found: pl.DataFrame, wanted: Iterable[int]) -> pl.DataFrame:
    """Adds a column for each wanted tag, named by its number and holding its first value."""
    import numpy as np  # Slow to load, and every table is first asked whether it is a FIX log.

    numbers = sorted(set(wanted))
    fields = found["message"].str.split(SOH)
    owners = np.repeat(np.arange(found.height), fields.list.len().to_numpy())
    pairs = fields.explode(empty_as_null=False).str.splitn("=", 2).struct.unnest()
    names, values = pairs.to_series(0), pairs.to_series(1)
    if found["message"].str.contains(f"{SOH} | {SOH}| $").any():
        names, values = names.str.strip_chars(), values.str.strip_chars()
    slot_of = np.full(1 << 16, len(numbers), dtype=np.int16)
    slot_of[numbers] = np.arange(len(numbers))
    slots = slot_of[names.cast(pl.UInt16, strict=False).fill_null(0).to_numpy()]
    absent = len(values)
    places = np.full((len(numbers) + 1) * found.height, absent, dtype=np.uint32)
    np.minimum.at(places, slots.astype(np.int64) * found.height + owners, np.arange(absent, dtype=np.uint32))
    values = values.set(values == "", None).extend_constant(None, 1).rechunk()
    by_tag = places.reshape(len(numbers) + 1, found.height)
    is_present, nothing = by_tag.min(axis=1, initial=absent) < absent, values.clear(found.height)
    columns = (values.gather(by_tag[slot]) if is_present[slot] else nothing for slot in range(len(numbers)))
    return found.with_columns(column.alias(str(number)) for column, number in zip(columns, numbers, strict=True))


def value_in(text: pl.Expr, number: int) -> pl.Expr:
    return text.str.extract(f"{SOH} ?{number}=([^{SOH}]+)").str.strip_chars()


def group(messages: pl.DataFrame, text: str, first: int, others: Iterable[int]) -> pl.DataFrame:
    """A row for each entry of the repeating group that starts with the tag `first`, with a column for each tag."""
    entries = pl.col(text).str.replace_all(f"{SOH} ", SOH, literal=True).str.split(f"{SOH}{first}=").list.slice(1)
    found = messages.with_columns(entry=entries).explode("entry", empty_as_null=False).drop_nulls("entry")
    entry = f"{SOH}{first}=" + pl.col("entry")
    return found.with_columns(value_in(entry, number).alias(str(number)) for number in (first, *others))


def text_at(lines: pl.DataFrame, wanted: Sequence[int]) -> list[str]:
    return lines["text"].gather(lines["line"].search_sorted(pl.Series(wanted))).to_list()
