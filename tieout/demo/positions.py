"""Two days of a prime broker's holdings. Between them one share has split, and one holding is simply wrong."""

from datetime import date
from io import BytesIO

from access.domain.roles import COMMAND_LINE
from agents.operations import tier
from escalation.operations import settling
from recon.domain.calendars import calendar_of
from recon.operations import ingest

CLEARER = "HARBOUR"
# Each day's quantity and price.
_HELD = {
    "BOLT": ((1_500, "412.60"), (6_000, "104.05")),
    "CRUX": ((-2_400, "18.42"), (-2_400, "18.31")),
    "DUNE": ((800, "61.15"), (650, "61.90")),
    "ELM": ((12_000, "7.08"), (12_000, "7.11")),
    "FERN": ((-300, "140.20"), (-300, "138.75")),
}


def load(today: date) -> None:
    calendar = calendar_of("XNYS")
    later = calendar.previous_business_day(today)
    for place, day in enumerate((calendar.previous_business_day(later), later)):
        rows = [f"{day},CORE-1,{symbol},{days[place][0]},{days[place][1]},USD" for symbol, days in _HELD.items()]
        file = BytesIO("\n".join(["date,account,symbol,qty,price,currency", *rows]).encode())
        ingest.store([ingest.open_input(file, f"holdings-{day}.csv", "positions", venue=CLEARER)], COMMAND_LINE.name)
    settling.settle()
    tier.run()
