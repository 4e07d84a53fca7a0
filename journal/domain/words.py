"""Numbers and names as plain text, the same on pages, on the trail and in exports."""

from decimal import Decimal

NOTHING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

Number = Decimal | int | str


def _trimmed(text: str, least_places: int) -> str:
    whole, _, fraction = text.partition(".")
    fraction = fraction.rstrip("0").ljust(least_places, "0")
    return f"{whole}.{fraction}" if fraction else whole


def exact(value: Number | None, least_places: int = 0) -> str:
    """Every digit that matters, with thousands marked: 1,250.5."""
    if value is None or value == "":
        return NOTHING
    number = Decimal(value)
    return (MINUS if number < 0 else "") + _trimmed(f"{number.copy_abs():,f}", least_places)


def price(value: Number | None) -> str:
    return exact(value, 2)


def signed(value: Number | None) -> str:
    return ("+" if value and Decimal(value) > 0 else "") + exact(value)


def spaced(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").replace("over fill", "over-fill")


def words(value: object) -> str:
    """A name from the API as a label: no-firm-fill becomes No firm fill."""
    text = spaced(str(value))
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
