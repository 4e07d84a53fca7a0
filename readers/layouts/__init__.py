"""Brokers' and venues' own layouts. Each is data in known.toml; `quirks` has what a mapping cannot say."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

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
            signed_quantities=self.signed_quantities or options.signed_quantities,
        )

    def places(self, header: Sequence[str]) -> dict[str, list[int]]:
        keys = list(map(header_key, header))
        return {
            name: [keys.index(key) for key in map(header_key, headers) if key in keys]
            for name, headers in self.columns.items()
        }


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
