"""Which messages are fills, busts or corrections, and their values under Tieout's column names."""

import polars as pl

from readers.fix.wire import SOH
from readers.values.numbers import is_zero
from readers.values.parsed import first_fault

TAGS: tuple[int, ...] = (
    1,
    8,
    9,
    10,
    11,
    12,
    13,
    15,
    17,
    19,
    20,
    31,
    32,
    35,
    37,
    38,
    39,
    41,
    43,
    48,
    49,
    52,
    54,
    55,
    56,
    60,
    97,
)
TAGS += (103, 107, 122, 150, 167, 442, 479, 487, 552, 571, 572, 856, 1003, 1028, 1126)
SIDES = {"1": "buy", "3": "buy", "2": "sell", "4": "sell", "5": "sell", "6": "sell"}
# New, done for day, cancelled, replaced, pending, stopped, rejected, suspended, calculated, expired, restated,
# status and triggered.
NOT_TRADES = list("03456789ABCDEIL")


def tag(number: int) -> pl.Expr:
    return pl.col(str(number))


def _identifier(number: int) -> pl.Expr:
    return pl.when(~tag(number).is_in(["NONE", "None", "UNKNOWN", "N/A", "NA"])).then(tag(number))


def shared_columns() -> dict[str, pl.Expr]:
    # CME puts a product group in 55, and the instrument in 107. Elsewhere 107 is only a description.
    is_cme = pl.col("counterparty").str.starts_with("CME") | (tag(1028).is_not_null() & tag(167).is_in(["FUT", "OPT"]))
    symbol = pl.coalesce(pl.when(is_cme).then(tag(107)), pl.when(tag(55) != "[N/A]").then(tag(55)), tag(48), tag(107))
    return {
        "client_order_id": _identifier(11),
        "venue_order_id": pl.when(tag(37) != "0").then(_identifier(37)),
        "symbol": symbol,
        "side": tag(54).replace(SIDES),
        # A resent message has a new 52, and keeps its first in 122.
        "time": pl.coalesce(tag(60), tag(122), tag(52)),
        "currency": tag(15),
        "account": tag(1),
    }


def damage() -> pl.Expr:
    return first_fault(
        (tag(8).is_null(), "the start of the message is missing"),
        (tag(35).is_null() | (tag(9).is_not_null() & tag(10).is_null()), "the message is cut short"),
    )


def _report_action() -> pl.Expr:
    """Of an execution report: new, correct, bust, unknown, or null if it reports no trade."""
    kind = tag(150).fill_null(tag(39))
    no_quantity = is_zero(tag(32)).fill_null(False)
    return (
        pl.when(tag(20).is_in(["1", "2", "3"]))
        .then(tag(20).replace_strict({"1": "bust", "2": "correct"}, default=None))
        .when(kind.is_in(["G", "H"]))
        .then(kind.replace_strict({"H": "bust", "G": "correct"}, default=None))
        .when(no_quantity | kind.is_in(NOT_TRADES))
        .then(None)
        .when(kind.is_in(["1", "2", "F"]) | kind.is_null())
        .then(pl.lit("new"))
        .otherwise(pl.lit("unknown"))
    )


def _capture_action() -> pl.Expr:
    return (
        pl.when(tag(487).is_in(["1", "C", "4"]) | (tag(150) == "H") | tag(856).is_in(["6", "7"]))
        .then(pl.lit("bust"))
        .when(tag(487).is_in(["2", "R"]) | (tag(150) == "G") | (tag(856) == "5"))
        .then(pl.lit("correct"))
        .when(tag(487).fill_null("0").is_in(["0", "N"]) & tag(856).fill_null("0").is_in(["0", "2"]))
        .then(pl.lit("new"))
        .otherwise(pl.lit("unknown"))
    )


def with_actions(found: pl.DataFrame) -> pl.DataFrame:
    action = (
        pl.when(damage().is_not_null() & tag(35).fill_null("8").is_in(["8", "AE"]))
        .then(pl.lit("unknown"))
        .when(tag(35) == "8")
        .then(_report_action())
        .when(tag(35) == "AE")
        .then(_capture_action())
    )
    return found.with_columns(action=action)


def _own_side(reports: pl.DataFrame) -> pl.DataFrame:
    """Of a trade capture report's two sides, the firm's is the one with a client order id."""
    if not (reports["552"].fill_null("1") != "1").any():
        return reports.with_columns(two_sided=False)
    sides = pl.col("message").str.split(f"{SOH}54=").list.slice(1)
    own = sides.list.eval(pl.element().filter(pl.element().str.contains(f"{SOH}11=", literal=True)))
    group = pl.when(sides.list.len() > 1, own.list.len() == 1).then(f"{SOH}54=" + own.list.first())
    reports = reports.with_columns(group=group, two_sided=(sides.list.len() > 1) & group.is_null())

    def in_group(name: str, number: int) -> pl.Expr:
        value = pl.col("group").str.extract(f"{SOH}{number}=([^{SOH}]+)")
        value = value.replace(SIDES) if name == "side" else value
        return pl.when(pl.col("group").is_null()).then(pl.col(name)).otherwise(value).alias(name)

    named = {"side": 54, "client_order_id": 11, "venue_order_id": 37, "account": 1}
    return reports.with_columns(in_group(name, number) for name, number in named.items())


def fill_columns(found: pl.DataFrame, report_ids: dict[str, str]) -> pl.DataFrame:
    """`report_ids` remembers the exec id of each trade capture report, since a later one may name it by 571."""
    reports = _own_side(found.filter(pl.col("action").is_not_null()))
    action, is_capture = pl.col("action"), tag(35) == "AE"
    exec_id = pl.when(is_capture).then(pl.coalesce(tag(17), tag(1003), tag(571))).otherwise(tag(17))
    captures = reports.filter(is_capture).select(tag(571), exec_id.alias("exec_id")).drop_nulls()
    report_ids.update(captures.iter_rows())
    named = {report: report_ids[report] for report in reports["572"].drop_nulls() if report in report_ids}
    by_report = tag(572).replace_strict(named, default=None, return_dtype=pl.String)
    target = pl.when(is_capture).then(pl.coalesce(tag(19), by_report, tag(1126), tag(17), tag(1003), tag(572)))
    return reports.with_columns(
        exec_id=exec_id,
        ref_exec_id=pl.when(action != "new").then(target.otherwise(tag(19))),
        qty=tag(32),
        price=tag(31),
        # Any other CommType makes 12 a rate, not an amount.
        fee=pl.when(tag(13) == "3").then(tag(12)),
        fee_currency=pl.when(tag(13) == "3").then(tag(479)),
        leg=pl.when(tag(442) == "2").then(pl.lit("yes")),
        action=action.replace("unknown", None),
        fault=damage().fill_null(
            first_fault(
                (action == "unknown", "this kind of trade report is not one that Tieout reads (tags 150, 487, 856)"),
                (pl.col("two_sided"), "the report has two sides, and no single one has a client order id (tag 11)"),
                ((action == "new") & tag(54).is_null(), "the report has no side (tag 54)"),
                ((action != "bust") & tag(32).is_null(), "the report has no LastQty (tag 32)"),
            )
        ),
    )
