"""Exact decimals, as text. One file has one decimal mark, which is taken from evidence and never guessed."""

import re
from contextlib import suppress
from decimal import Context, Decimal

import polars as pl

from readers.questions import Question, Unanswered
from readers.values.parsed import Parsed, first_fault

WHOLE_DIGITS, DECIMALS = 20, 18
PLAIN = rf"^-?(0|[1-9][0-9]{{0,{WHOLE_DIGITS - 1}}})(\.[0-9]{{1,{DECIMALS}}})?$"
EITHER_WAY = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _pattern(mark: str) -> str:
    group = "[,' ]" if mark == "." else "[.' ]"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}})"
    exponent = rf"([0-9]+([{mark}][0-9]*)?|[{mark}][0-9]+)[eE][-+]?[0-9]{{1,3}}"
    return rf"^-?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+|{exponent})$"


def unmistakable(number: str) -> str:
    """A number that was stored as one, written so that its point cannot be taken for a thousands separator."""
    return number.replace(".", "") + "e-3" if number[-4:-3] == "." and re.match(EITHER_WAY, number) else number


def _bare(column: pl.Series) -> pl.Series:
    """Without currency signs, and with any minus sign in front."""
    return (
        column.str.normalize("NFKC")
        .str.replace_many(["\u2212", "\u2019"], ["-", "'"])
        .str.replace(r"^([-+(]?) ?[$€£¥₹] ?", "${1}")
        .str.replace(r" ?[$€£¥₹](\)?)$", "${1}")
        .str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace(r"^(.*)-$", "-${1}")
        .str.replace(r"^\+([0-9.,])", "${1}")
    )


def find_decimal_mark(columns: list[pl.Series], *, comma_is_likely: bool) -> str | None:
    """The mark that these values prove, or None if they read the same with either."""
    values = pl.concat(columns).drop_nulls()
    joined = values.str.join("")
    if not joined.str.contains(",", literal=True).item():
        if not joined.str.contains(".", literal=True).item():
            return None
        if not comma_is_likely:
            return "."
    values = _bare(values)
    as_point, as_comma = values.str.contains(_pattern(".")), values.str.contains(_pattern(","))
    points, commas = (as_point & ~as_comma).sum(), (as_comma & ~as_point).sum()
    doubtful = values.filter(values.str.contains(EITHER_WAY))
    if doubtful.is_empty():
        return "," if commas > points else "." if points else None
    if points and not commas:
        return "."
    # One stray 10,5 must not turn every 1.234 in the file into a thousand.
    if commas and not points and 2 * commas >= doubtful.str.contains(".", literal=True).sum():
        return ","
    if points > 10 * commas:
        return "."
    problem = f"{doubtful[0]!r} could have a decimal mark or a thousands separator"
    raise Unanswered(Question("decimal_mark", problem, 'set `decimal_mark` to "." or "," for this source'))


def _written_out(text: str) -> str:
    number = Decimal(text)
    digits, exponent = number.as_tuple()[1:]
    if isinstance(exponent, int) and exponent < -DECIMALS and number.adjusted() < WHOLE_DIGITS:
        rounded = number.quantize(Decimal(1).scaleb(-DECIMALS), context=Context(prec=60))
        # The tail of an upstream float is noise; any other digit would be lost.
        if rounded == number or (len(digits) <= 17 and number.adjusted() >= 12 - DECIMALS):
            number = rounded
    return format(number, "f")


def parse_number(column: pl.Series, mark: str | None) -> Parsed:
    parsed = _parse_signed(column, mark)
    if not parsed.values.str.starts_with("-0").any():
        return parsed
    # PostgreSQL drops the sign of a zero, and the stored row would then differ from its digest.
    return Parsed(parsed.values.str.replace(r"^-(0[.0]*)$", "${1}"), parsed.faults)


def parse_sum_of_money(column: pl.Series, mark: str | None) -> Parsed:
    """As `parse_number`, but small enough to be added up, and never read by a decimal mark that is only assumed."""
    parsed = parse_number(column, mark)
    is_unread = parsed.values.str.contains("^-?[0-9]{18}")
    if mark is None and column.str.contains("[.,]").any():
        is_unread |= _bare(column).str.contains(EITHER_WAY)
    return parsed.without(is_unread, "is too large, or could be read in two ways")


def parse_alone(column: pl.Series) -> Parsed:
    """Reads each value with no help from the others: a point is the decimal mark, and 1,234 is in doubt."""
    parsed, has_comma = parse_number(column, "."), column.str.contains(",", literal=True)
    if not has_comma.any():
        return parsed
    reason = "could have a decimal mark or a thousands separator; write it plainly, or set `decimal_mark`"
    return parsed.without(has_comma & _bare(column).str.contains(EITHER_WAY), reason)


def _parse_signed(column: pl.Series, mark: str | None) -> Parsed:
    plain = column.str.contains(r"^-?(0|[1-9][0-9]{0,19})$" if mark == "," else PLAIN)
    if plain.all():
        return Parsed(column)
    places = (~plain).arg_true()
    bare = _bare(column.gather(places))
    well_formed = bare.str.contains(_pattern(mark or "."))
    digits = bare.str.replace_all("[.' ]" if mark == "," else "[,' ]", "").str.replace(",", ".", literal=True)
    digits = digits.set(~well_formed, None)
    odd = digits.filter(~digits.str.contains(PLAIN)).unique()
    if len(odd):
        digits = digits.replace({text: _written_out(text) if len(text) < 100 else text for text in odd})
    faults = pl.select(
        first_fault(
            (pl.lit(~well_formed), "is not a number" + (" with a decimal comma" if mark == "," else "")),
            (
                pl.lit(~digits.str.contains(PLAIN)),
                f"has more than {WHOLE_DIGITS} digits before the point or {DECIMALS} after it",
            ),
        )
    ).to_series()
    return Parsed(
        column.clone().scatter(places, digits.set(faults.is_not_null(), None)),
        column.clear(len(column)).scatter(places, faults),
    )


def roughly(column: pl.Series, mark: str | None) -> pl.Series:
    """As floats, for comparing one column with another. Any unit is ignored, and what is no number is null."""
    plain = column.cast(pl.Float64, strict=False)
    if plain.count() == column.count() and mark != ",":
        return plain.fill_nan(None)
    bare = column.str.strip_chars().str.replace(r"([0-9]) ?[A-Za-z]{2,10}$", "${1}")
    with suppress(Unanswered):
        mark = mark or find_decimal_mark([bare], comma_is_likely=False)
    return parse_number(bare, mark).values.cast(pl.Float64)


def exact(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.Decimal(WHOLE_DIGITS + DECIMALS, DECIMALS), strict=False)


def written(number: pl.Expr) -> pl.Expr:
    """An exact number as plain text, without the zeros that its scale pads it with."""
    return number.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")


def is_zero(number: pl.Expr) -> pl.Expr:
    return number.str.strip_chars_start("-0.") == ""


def is_negative(number: pl.Expr) -> pl.Expr:
    return number.str.starts_with("-")


def negated(number: pl.Expr) -> pl.Expr:
    return pl.when(is_negative(number) | is_zero(number)).then(number.str.strip_prefix("-")).otherwise("-" + number)
