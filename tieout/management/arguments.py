"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

FILE_KINDS = {
    "orders": "the firm's orders",
    "firm": "the trading system's fills",
    "exchange": "the venues' fills",
    "clearing": "a clearer's or prime broker's statements",
    "clock": "clock samples",
    "positions": "a clearer's holdings",
    "firm-positions": "the firm's own holdings",
}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="port to listen on; 0 picks one (default: %(default)s)")


def add_inputs(parser: ArgumentParser) -> None:
    for kind, holding in FILE_KINDS.items():
        parser.add_argument(
            f"--{kind}", dest=kind, nargs="+", action="extend", default=[], type=Path, metavar="FILE", help=holding
        )
    parser.add_argument(
        "--instruments",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="rows for the table of instruments: multipliers, codes and aliases",
    )
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    add_origin(parser)
    parser.add_argument("--clearer", type=_name, metavar="NAME", help="whose statements those are (default: clearing)")
    add_timezone(parser)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a reading setting for this run, such as date_order=dmy, or exchange.columns.price=Px for one side",
    )
    parser.add_argument(
        "--infer-orders", action="store_true", help="register orders from the firm's fills; over-fills go unchecked"
    )


def add_origin(parser: ArgumentParser) -> None:
    parser.add_argument("--venue", type=_name, help="for files that name no venue; it overrides a FIX CompID")
    parser.add_argument("--source", type=_name, help="for files that name no source; its saved settings apply")


def add_timezone(parser: ArgumentParser) -> None:
    parser.add_argument("--timezone", metavar="ZONE", help="for times that have no zone, such as Europe/London")


def _name(text: str) -> str:
    if not text.strip() or not text.isprintable() or len(text) > 100:
        raise ArgumentTypeError("it must be 1 to 100 printable characters")
    return text.strip()
