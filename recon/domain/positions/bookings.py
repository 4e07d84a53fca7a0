"""An adjustment that a person books. It reaches positions as a ruling, so undoing and verifying it need nothing new."""

from datetime import date
from decimal import Decimal

import msgspec

from recon.domain.log_events import Directive

RULING = "adjust"
NO_FILL = 0


class Booking(msgspec.Struct, frozen=True):
    clearer: str
    account: str
    symbol: str
    date: date
    kind: str
    qty: Decimal  # What it adds to the firm's position.

    def directive(self) -> Directive:
        return Directive(RULING, [NO_FILL], msgspec.json.encode(self).decode())


def of_ruling(key: str) -> Booking:
    return msgspec.json.decode(key, type=Booking)
