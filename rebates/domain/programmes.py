"""What a programme pays, and how one is written down."""

import json
import tomllib
from bisect import bisect_right
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from journal.domain.time import to_us
from journal.errors import Refused
from readers import currencies
from rebates.domain.periods import ALWAYS_US, Length, Period, period_at

MAX_TIERS = 100
BEGINNING = "beginning"  # As an effective_from: in place of the first terms.
# Changing one of these would make a period's volume or total mean two things.
FIXED = ("currency", "period", "timezone", "decimals")


class Tier(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    from_lots: Decimal
    per_lot: Decimal

    def __post_init__(self) -> None:
        for number in (self.from_lots, self.per_lot):
            if not (number.is_finite() and 0 <= number < 10**20 and int(number.as_tuple().exponent) >= -18):
                raise ValueError(
                    "a tier's numbers are zero or more, with up to 20 digits before the point and 18 after"
                )


class Programme(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
    currency: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9]{2,10}\Z")]
    period: Length
    timezone: str = "UTC"
    attribute_to: Literal["direct", "master"] = "direct"
    tiers: Annotated[tuple[Tier, ...], msgspec.Meta(min_length=1, max_length=MAX_TIERS)]
    # The places to which a statement's total is rounded, if not the currency's own.
    decimals: Annotated[int, msgspec.Meta(ge=0, le=18)] | None = None

    def __post_init__(self) -> None:
        if not self.name.isprintable() or self.name != self.name.strip():
            raise ValueError("the name must be printable, with no space at either end")
        if self.tiers[0].from_lots or any(low.from_lots >= high.from_lots for low, high in pairwise(self.tiers)):
            raise ValueError("tiers must start from 0 lots, and each must start above the one before")
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{self.timezone!r} is not a time zone; use a name such as Europe/London") from None

    @property
    def places(self) -> int:
        return currencies.places(self.currency) if self.decimals is None else self.decimals

    def tier_at(self, volume: Decimal) -> int:
        """The tier of a deal that comes after this many lots."""
        return bisect_right(self.tiers, volume, key=lambda tier: tier.from_lots) - 1

    def period_at(self, at_us: int) -> Period:
        return period_at(self.period, self.timezone, at_us)


def effective_us(written: object, timezone: str | None) -> int:
    """A bare date is its midnight, and a time with no offset is read in the programme's zone."""
    if written == BEGINNING:
        return ALWAYS_US
    try:
        moment = datetime.fromisoformat(written) if isinstance(written, str) else written
    except ValueError:
        moment = None
    if not isinstance(moment, date) or not 1970 < moment.year < 2100:
        raise Refused(f"effective_from {str(written)[:60]!r} is not a date such as 2026-04-01")
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    if moment.tzinfo is None:
        if timezone is None:
            raise Refused("effective_from is read in the programme's zone, so load the programme first")
        moment = moment.replace(tzinfo=ZoneInfo(timezone))
    return max(to_us(moment), ALWAYS_US)


def from_mapping(written: Mapping[str, Any]) -> tuple[Programme, int | None]:
    """The programme, and from when it applies if it says."""
    fields = dict(written)
    start = fields.pop("effective_from", None)
    if isinstance(fields.get("currency"), str):
        fields["currency"] = fields["currency"].upper()
    try:
        programme = msgspec.convert(fields, Programme)
    except msgspec.ValidationError as error:
        raise Refused(" ".join(str(error).replace("$.", "").split())[:300]) from None
    return programme, None if start is None else effective_us(start, programme.timezone)


def parse(written: bytes, format: Literal["toml", "json"]) -> tuple[Programme, int | None]:
    loads = tomllib.loads if format == "toml" else json.loads
    try:
        # Editors on Windows write a byte order mark, and a rate of 0.1 must never pass through a float.
        fields = loads(written.decode("utf-8-sig"), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Refused(f"it is not {format.upper()} in UTF-8 ({error})") from None
    if not isinstance(fields, dict):
        raise Refused("a programme is one object")
    return from_mapping(fields)
