"""What an agent may ask while it holds a lease. A language model, REST and MCP all ask the same."""

from typing import Annotated, Literal

import msgspec

from journal.errors import Refused

MOST_ROWS = 100
MOST_PER_LEASE = 30
MOST_MINUTES = 24 * 60

What = Literal["fills", "orders", "instrument", "position", "precedents"]

DESCRIPTION = f"""\
Looks beyond the case file. It changes nothing, and may be used {MOST_PER_LEASE} times for one case. `what` is one of:

- fills: the venue's fills within `minutes` of the case, nearest first, each with its state and any open exception.
- orders: the venue's orders that were working within `minutes` of the case, nearest first.
- instrument: what is known of a symbol, such as its other names, security codes and multiplier.
- position: the firm's net quantity in the symbol on the case's day, and the clearers' positions where they are loaded.
- precedents: how people decided exceptions like this one.

`symbol` is the case's own unless you give another; for fills and orders, * means any. `minutes` is 1 to \
{MOST_MINUTES}. A list holds at most {MOST_ROWS} rows. You may cite, in a match, the fills of any open exception that \
you find in this way.
"""


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    what: What
    symbol: Annotated[str, msgspec.Meta(max_length=200, pattern=r"^[^\x00]*$")] | None = None
    minutes: Annotated[int, msgspec.Meta(ge=1, le=MOST_MINUTES)] = 10


def question(asked: dict[str, object]) -> Question:
    try:
        return msgspec.convert(asked, Question, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"That is not a look-up: {str(error)[:200]}") from None
