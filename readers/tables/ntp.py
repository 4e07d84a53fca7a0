"""Clock samples from chrony and ntpd. The bound is |offset| + root dispersion + root delay / 2."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import BinaryIO

from readers import content
from readers.tables.records import Record, table_of
from readers.tables.table import Table

MJD_OF_1970 = 40_587
# ntpd's selection codes for the peer that the clock follows, with and without a pulse per second.
SYSTEM_PEER = (6, 7)
# The addresses under which a host follows its own clock.
LOCAL_CLOCK = "127.127.1."
BANNER = re.compile(r"\s*(=+\s*$|Date \(UTC\)|#|506 Cannot talk)")
Sample = tuple[str, Decimal] | None


def _bound(offset: str, delay: str, dispersion: str) -> Decimal:
    return abs(Decimal(offset)) + Decimal(dispersion) + abs(Decimal(delay)) / 2


def _tracking_log(line: str) -> Sample:
    date, time, source, stratum, _, _, offset, leap, _, _, correction, delay, dispersion, *_ = line.split()
    if leap == "?" or int(stratum) == 0 or source.startswith(LOCAL_CLOCK):
        return None
    # The clock is still wrong by whatever chrony has yet to slew away.
    return f"{date}T{time}Z", _bound(offset, delay, dispersion) + abs(Decimal(correction))


def _chronyc(line: str) -> Sample:
    reference, _, stratum, time, offset, _, _, _, _, _, delay, dispersion, _, leap = line.strip().split(",")
    if leap.startswith("Not") or int(stratum) == 0 or reference.upper() == "7F7F0101":
        return None
    return time, _bound(offset, delay, dispersion)


def _peerstats(line: str) -> Sample:
    day, seconds, source, status, offset, delay, dispersion, *_ = line.split()
    if int(status, 16) >> 8 & 7 not in SYSTEM_PEER or source.startswith((LOCAL_CLOCK, "LOCAL")):
        return None
    return str((int(day) - MJD_OF_1970) * 86_400 + Decimal(seconds)), _bound(offset, delay, dispersion)


FORMATS: dict[str, tuple[str, Callable[[str], Sample]]] = {
    "chrony-log": (
        r"^ *(Date \(UTC\) Time +IP Address +St |\d{4}-\d\d-\d\d \d\d:\d\d:\d\d +\S+ +\d+ +-?\d)",
        _tracking_log,
    ),
    "chronyc": (r"^[0-9A-Fa-f]{8},[^,\n]*,\d+,\d+\.\d+,", _chronyc),
    "peerstats": (r"^\d{5} +\d+\.\d+ +\S+ +[0-9A-Fa-f]{4} +-?\d", _peerstats),
}


def format_of(head: str) -> str | None:
    return next((name for name, (mark, _) in FORMATS.items() if re.search(mark, head[:4096], re.MULTILINE)), None)


def open_table(stream: BinaryIO, encoding: str | None, format: str) -> Table:
    return table_of(format, partial(_samples, stream, encoding, format))


def _samples(stream: BinaryIO, encoding: str | None, format: str) -> Iterator[Record]:
    for number, line in content.numbered_lines(stream, encoding):
        if BANNER.match(line):
            continue
        try:
            if sample := FORMATS[format][1](line):
                yield Record(number, {"time": sample[0], "dispersion": f"{sample[1]:.9E}"}, line.strip)
            else:
                yield Record(number, {}, line.strip, non_trade="line from an unsynchronised clock or an unused peer")
        except (ValueError, ArithmeticError):
            fault = f"it is not a whole line of {format} output, with offset, root delay and root dispersion"
            yield Record(number, {"time": None, "dispersion": None}, line.strip, fault)
