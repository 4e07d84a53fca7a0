"""Brokers' and venues' own layouts. Each is data in known.toml; `quirks` has what a mapping cannot say."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from readers.headers import header_key
from readers.options import ReadOptions


class Layout(msgspec.Struct, forbid_unknown_fields=True):
    recognise: list[list[str]] = []
    columns: dict[str, list[str]] = {}
    defaults: dict[str, str] = {}
    words: dict[str, dict[str, str]] = {}
    skip: dict[str, list[str]] = {}
    # The opposite of `skip`: by header, the only values that mark a trade.
    only: dict[str, list[str]] = {}
    timezone: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    price_is_cash: bool | None = None
    signed_quantities: bool = False
    # A charge is written as a negative amount.
    negative_fees: bool = False

    def beneath(self, options: ReadOptions) -> ReadOptions:
        return msgspec.structs.replace(
            options,
            defaults=self.defaults | ({"venue": options.venue} if options.venue else {}) | options.defaults,
            words={name: self.words.get(name, {}) | options.words.get(name, {}) for name in self.words | options.words},
            skip=self.skip | options.skip,
            timezone=self.timezone or options.timezone,
            date_order=options.date_order or self.date_order,
            price_is_cash=self.price_is_cash if options.price_is_cash is None else options.price_is_cash,
            signed_quantities=self.signed_quantities or options.signed_quantities,
        )

    def places(self, header: Sequence[str]) -> dict[str, list[int]]:
        keys = list(map(header_key, header))
        by_name = {key: place for place, key in reversed(list(enumerate(keys))) if key}
        unnamed = {keys[place - 1]: place for place, key in enumerate(keys) if place and not key}

        def place_of(name: str) -> int | None:
            return (unnamed if name.startswith(">") else by_name).get(header_key(name))

        return {name: [at for at in map(place_of, names) if at is not None] for name, names in self.columns.items()}


@cache
def known() -> dict[str, Layout]:
    return msgspec.toml.decode(files(__name__).joinpath("known.toml").read_bytes(), type=dict[str, Layout])


def layout_of(header: Sequence[str]) -> str | None:
    keys = set(map(header_key, header))
    return next(
        (
            name
            for name, layout in known().items()
            if any(keys.issuperset(map(header_key, m)) for m in layout.recognise)
        ),
        None,
    )
