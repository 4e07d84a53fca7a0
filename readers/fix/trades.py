"""Which messages are fills, busts or corrections, and their values under Tieout's column names."""

import polars as pl

from readers.fix import fees, instruments, kinds, wire
from readers.fix.wire import SOH, tag
from readers.values.numbers import exact, is_zero
from readers.values.parsed import first_fault

TAGS: tuple[int, ...] = (
    *(1, 8, 9, 10, 11, 17, 19, 20, 31, 32, 35, 37, 38, 39, 41, 49, 52, 54, 56, 60, 64, 75, 103, 115, 122, 128, 150),
    *(381, 442, 487, 552, 571, 572, 669, 856, 939, 1003, 1126, 1363, 6655, 9620),
    *(*instruments.TAGS, *fees.TAGS, *kinds.TAGS),
)
# B and C say only that a spread is traded as it is defined, or the other way round.
SIDES = {"1": "buy", "3": "buy", "2": "sell", "4": "sell", "5": "sell", "6": "sell", "B": "as defined", "C": "opposite"}
# New, done for day, cancelled, replaced, pending, stopped, rejected, suspended, calculated, expired, restated,
# status and triggered.
NOT_TRADES = list("03456789ABCDEIL")
# Cboe's own message for a bust or correction, and the firm's refusal of an execution ("don't know trade").
CANCEL_OR_CORRECT, DONT_KNOW = "UCC", "Q"
# The values of tag 423 for which tag 31 is a discount, a premium, a spread or a yield.
NOT_PRICES = ["4", "5", "6", "7", "8", "9"]


def _identifier(number: int) -> pl.Expr:
    return pl.when(~tag(number).is_in(["NONE", "None", "UNKNOWN", "N/A", "NA"])).then(tag(number))


def shared_columns(found: pl.DataFrame) -> dict[str, pl.Expr]:
    return {
        "client_order_id": _identifier(11),
        "venue_order_id": pl.when(tag(37) != "0").then(_identifier(37)),
        "side": tag(54).replace(SIDES),
        # A resent message has a new 52, and keeps its first in 122.
        "time": pl.coalesce(tag(60), tag(122), tag(52)),
        "account": tag(1),
        **instruments.columns(found),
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
        .when(tag(1363).is_not_null())
        .then(pl.lit("new"))
        .when(no_quantity | kind.is_in(NOT_TRADES))
        .then(None)
        .when(kind.is_in(["1", "2", "F"]) | kind.is_null())
        .then(pl.lit("new"))
        .otherwise(pl.lit("unknown"))
    )


def _is_withdrawn() -> pl.Expr:
    """Of a trade capture report that says that it is itself cancelled, and may be the first word of its trade."""
    return (tag(35) == "AE") & ((tag(939) == "2") | (tag(150) == "4")) & tag(487).fill_null("0").is_in(["0", "N"])


def _capture_action() -> pl.Expr:
    return (
        pl.when((tag(939) == "1") | (tag(150) == "8") | (tag(856) == "3"))
        .then(None)
        .when(
            tag(487).is_in(["1", "C", "4"])
            | tag(150).is_in(["H", "4"])
            | tag(856).is_in(["6", "7"])
            | (tag(939) == "2")
        )
        .then(pl.lit("bust"))
        .when(tag(487).is_in(["2", "R"]) | (tag(150) == "G") | (tag(856) == "5"))
        .then(pl.lit("correct"))
        # 101 is CME's, for a trade that it passes on.
        .when(tag(487).fill_null("0").is_in(["0", "N"]) & tag(856).fill_null("0").is_in(["0", "2", "101"]))
        .then(pl.lit("new"))
        .otherwise(pl.lit("unknown"))
    )


def with_actions(found: pl.DataFrame, *, is_firms: bool) -> pl.DataFrame:
    action = (
        pl.when(damage().is_not_null() & tag(35).fill_null("8").is_in(["8", "AE", CANCEL_OR_CORRECT]))
        .then(pl.lit("unknown"))
        .when(tag(35) == "8")
        .then(_report_action())
        .when(tag(35) == "AE")
        .then(_capture_action())
        .when(tag(35) == CANCEL_OR_CORRECT)
        .then(tag(20).replace_strict({"1": "bust", "2": "correct"}, default="unknown").fill_null("unknown"))
        # The firm's refusal takes a fill off its own books, and not off the venue's.
        .when(tag(35) == DONT_KNOW, pl.lit(is_firms))
        .then(pl.lit("bust"))
        .when(kinds.may_be_a_trade())
        .then(pl.lit("unknown"))
    )
    return found.with_columns(action=action)


def _own_side(reports: pl.DataFrame) -> pl.DataFrame:
    """Of a trade capture report's two sides, the firm's is the one with a client order id."""
    if not (reports["552"].fill_null("1") != "1").any():
        return reports.with_columns(two_sided=False, own_part="message")
    sides = pl.col("message").str.split(f"{SOH}54=").list.slice(1)
    own = sides.list.eval(pl.element().filter(pl.element().str.contains(f"{SOH}11=", literal=True)))
    group = pl.when(sides.list.len() > 1, own.list.len() == 1).then(f"{SOH}54=" + own.list.first())
    reports = reports.with_columns(group=group, two_sided=(sides.list.len() > 1) & group.is_null())

    def in_group(name: str, number: int) -> pl.Expr:
        value = wire.value_in(pl.col("group"), number)
        value = value.replace(SIDES) if name == "side" else value
        return pl.when(pl.col("group").is_null()).then(pl.col(name)).otherwise(value).alias(name)

    named = {"side": 54, "client_order_id": 11, "venue_order_id": 37, "account": 1}
    return reports.with_columns(*map(in_group, named, named.values()), own_part=pl.coalesce("group", "message"))


def _with_grouped_fills(reports: pl.DataFrame) -> pl.DataFrame:
    """A row for each fill in the 1362 group, unless the group only breaks down the report's own fill."""
    if not reports["1363"].count():
        return reports
    listing = reports.filter(tag(1363).is_not_null(), pl.col("action") == "new")
    fills = wire.group(listing.drop("1363"), "message", 1363, (1364, 1365))
    is_own_fill = tag(150).is_in(["1", "2", "F"]) & (exact(tag(1365)).sum().over("line") == exact(tag(32)))
    fills = fills.filter(~is_own_fill.fill_null(False))
    is_alone = pl.len().over("line") == 1
    fills = fills.with_columns(
        # Some venues only number the fills of one report.
        exec_id=pl.when(tag(1363).str.len_bytes() <= 2)
        .then(pl.format("{}-{}", tag(17), tag(1363)))
        .fill_null(tag(1363)),
        qty=tag(1365),
        price=tag(1364),
        # The report's charges are those of all of its fills together, or of the whole order.
        own_part=pl.when(is_alone, exact(tag(1365)) == exact(tag(38))).then("own_part"),
    )
    return pl.concat([reports.join(fills, on="line", how="anti"), fills.select(reports.columns)]).sort(
        "line", maintain_order=True
    )


def fill_columns(found: pl.DataFrame, report_ids: dict[str, str]) -> pl.DataFrame:
    """`report_ids` remembers the exec id of each trade capture report, since a later one may name it by 571."""
    reports = _own_side(found.filter(pl.col("action").is_not_null()))
    action, is_capture, is_refusal = pl.col("action"), tag(35) == "AE", tag(35) == DONT_KNOW
    exec_id = pl.when(is_capture).then(pl.coalesce(tag(17), tag(1003), tag(571))).when(~is_refusal).then(tag(17))
    captures = reports.filter(is_capture).select(tag(571), exec_id.alias("exec_id")).drop_nulls()
    report_ids.update(captures.iter_rows())
    named = {report: report_ids[report] for report in reports["572"].drop_nulls() if report in report_ids}
    by_report = tag(572).replace_strict(named, default=None, return_dtype=pl.String)
    target = (
        pl.when(is_capture)
        .then(pl.coalesce(tag(19), by_report, tag(1126), tag(1003), tag(17), tag(572), tag(571)))
        .when(is_refusal)
        .then(tag(17))
        .otherwise(tag(19))
    )
    # What the firm refuses may have been no fill, and a cancelled report may be all that is ever seen of its trade.
    may_lack_target = (is_refusal | _is_withdrawn()).fill_null(False)
    is_rate, is_corrected = tag(423).is_in(NOT_PRICES), (tag(35) == CANCEL_OR_CORRECT) & (action == "correct")
    reports = reports.with_columns(
        exec_id=exec_id,
        ref_exec_id=pl.when(action != "new", ~may_lack_target).then(target),
        supersedes=pl.when(may_lack_target).then(target),
        trade_id=pl.when(action == "new", tag(1003) != exec_id).then(tag(1003)),
        qty=pl.when(is_corrected).then(tag(6655)).fill_null(tag(32)),
        price=pl.when(is_corrected).then(tag(9620)).when(is_rate).then(tag(669)).fill_null(tag(31)),
        price_type=pl.when((tag(423) == "1") | is_rate).then(pl.lit("percent")),
        # In an execution report, 381 may be the amount of the whole order so far.
        amount=pl.when(is_capture).then(tag(381)),
        trade_date=tag(75),
        settle_date=tag(64),
        leg=pl.when(tag(442) == "2").then(pl.lit("yes")),
    )
    return fees.with_charges(_with_grouped_fills(reports)).with_columns(
        action=action.replace("unknown", None),
        fault=damage().fill_null(
            first_fault(
                (
                    action == "unknown",
                    "this kind of trade report is not one that Tieout reads (tags 35, 150, 487, 856)",
                ),
                (pl.col("two_sided"), "the report has two sides, and no single one has a client order id (tag 11)"),
                ((action == "new") & tag(54).is_null(), "the report has no side (tag 54)"),
                ((action != "bust") & pl.col("qty").is_null(), "the report has no LastQty (tag 32)"),
                (
                    (action != "bust") & is_rate & tag(669).is_null(),
                    "tag 31 is a yield, a spread or a discount (tag 423), and the report gives no price (tag 669)",
                ),
            )
        ),
    )
