"""Tells a table's trades from its other rows. A known kind is counted, and a doubtful one is quarantined.

Each rule sets `non_trade` to the row's kind, or `fault` to the reason. The first rule that speaks has the last word.
"""

import re

import polars as pl

from readers.headers import Places, header_key, spelled
from readers.options import ReadOptions
from readers.sides import SIDE_IN_PHRASE, side_of, sides_of
from readers.values import numbers, text
from readers.values.parsed import by_distinct
from readers.witnesses import FILLED_PRICE, FILLED_QTY, STATUS

KIND_HEADERS = spelled(
    "type, sub type, transaction type, trans type, trans code, transaction code, trade type, activity, activity type, "
    "action, category, event, event type, entry type, record type, row type, line type, level, operation"
)
# These move cash or a holding, and may be written with a quantity and a price.
MOVEMENTS = (
    r"divid|\bdiv\b|interest|deposit|withdraw|transfer|journal|funding|\bwire|\bach\b|split|spin.?off|merger|top.?up|custody"
    r"|money.?movement|staking|reward|airdrop|^receive$|^send$|coupon"
)
# These adjust a position, whatever figures they have: nobody ordered the shares that an assignment delivers.
DELIVERIES = r"assign|exercis|expir"
# These are trades if they have both.
EVENTS = (
    r"\bfees?\b|commission|\btax|expir|assign|exercis|adjust|receive.?deliver|balance|mark.?to.?market|rebate|^cash$"
)
TRADES = r"reinvest|\bbuy|\bsell|purchase"
AMENDMENTS = r"cancel|\bcxl|bust|correct|revers|\bvoid|amend|reject"
CANCELLED_SIDE = (
    r"(?i)^(?:cancel+(?:ed|ation)?|cxl|bust(?:ed)?)[ _:-]+(.+)$|^(.+?)[ _-]+\(?(?:cancel+(?:ed|ation)?|cxl)\)?$"
)
GIVE_UPS = {"out": r"^giv(e|en).?(up|out)$", "in": r"^(give.?in|taken?.?up)$"}
DESCRIPTIONS = spelled("description, security description, name")
OPTION_IN_WORDS = r"(?i)^(?<symbol>[A-Z.]+) (?<expiry>[0-9/-]{6,10}) (?<put_call>call|put) \$?(?<strike>[0-9.,]+)$"
FILL_LEVELS, ORDER_LEVELS = r"^(fill|execution|exec|trade|child)s?$", r"^(order|parent|summary)$"

# The words of a status.
REFUSED, UNDONE = r"^(rejected|failed|refused|untriggered)", r"^(bust|void|revers|delet)"
ENDED = r"^(cancel|cxl|expired|lapsed)"
OPEN = r"^(open$|working|pending|new$|submitted|accepted|queued|placed|live$|active$|replaced|unfilled)"
OF_AN_ORDER, DONE = r"^((fully.?)?filled|part|working|inactive)", r"^(executed|complete|done$)"
LEFT_QTY = spelled("remaining, remaining qty, remaining quantity, leaves, leaves qty, unfilled, unfilled qty, open qty")
NOTHING = r"^(-*|[0., ]+(\p{L}{2,10})?)$"
LESS_FILLED = "less was filled than its quantity; name the filled quantity's column in the setting `columns.qty`"
LARGEST_USUAL_CHARGE = 50


def marked(frame: pl.DataFrame, column: str, condition: pl.Expr | pl.Series, value: str | pl.Expr) -> pl.DataFrame:
    said = pl.coalesce(pl.col("^(fault|non_trade)$"), pl.lit(None, pl.String))
    new = pl.when(condition, said.is_null()).then(pl.lit(value) if isinstance(value, str) else value)
    return frame.with_columns(pl.coalesce(pl.col(f"^{column}$"), new).alias(column))


def _has_value(name: str) -> pl.Expr:
    return pl.col(name).str.contains("[1-9]").fill_null(False)


def _lower(place: int | str) -> pl.Expr:
    return pl.col(str(place)).str.strip_chars(text.PADDING).str.to_lowercase()


def kind_of(word: pl.Expr) -> pl.Expr:
    return word.str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.head(40).str.strip_chars()


class RowRules:
    """For a table of fills. Its frames have the file's columns by number, and the mapped ones by name."""

    def __init__(self, header: list[str], places: Places, options: ReadOptions, filled_place: int | None) -> None:
        self.header, self.places, self.options, self.filled_place = header, places, options, filled_place
        self.keys = list(map(header_key, header))
        read = {place for found in places.values() for place in found}
        self.unread = [at for at in range(len(header)) if at not in read]

    def __call__(self, frame: pl.DataFrame) -> pl.DataFrame:
        if not self.places.keys() >= {"qty", "price"}:
            return frame
        frame = self._by_side(frame) if "side" in frame else frame
        for place in self._unread(KIND_HEADERS):
            frame = self._by_kind(frame, place)
        frame = self._by_status(frame)
        frame = self._order_lines(frame)
        frame = self._options_in_words(frame)
        if "side" in frame:
            frame = self._with_signs_that_follow_the_side(frame)
            frame = self._cash_legs(frame) if self.unread and "symbol" in frame and "time" in frame else frame
        return self._against_amounts(frame)

    def _unread(self, keys: frozenset[str]) -> list[int]:
        return [at for at in self.unread if self.keys[at] in keys]

    def _sides(self, frame: pl.DataFrame) -> pl.Series:
        return sides_of(frame["side"], self.options) if "side" in frame else frame["qty"].clear(frame.height)

    def _is_new(self, frame: pl.DataFrame) -> pl.Expr:
        is_new = _lower("action").fill_null("").is_in(["", "new", "fill", "trade"]) if "action" in frame else True
        return pl.col("supersedes").is_null() & is_new if "supersedes" in frame else pl.lit(True) & is_new

    def _by_side(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Statements put "Dividend" and "Cancel Buy" where a side belongs."""
        meanings = {word: side_of(word, self.options) for word in frame["side"].drop_nulls().unique()}
        odd = [word for word, side in meanings.items() if not side]
        if phrases := {
            word: side for word, side in meanings.items() if side and re.match(SIDE_IN_PHRASE, word.strip())
        }:
            frame = frame.with_columns(pl.col("side").replace(phrases))
        if not odd:
            return frame
        matches = {word: re.match(CANCELLED_SIDE, word.strip()) for word in odd}
        cancelled = {word: side_of(m[1] or m[2], self.options) for word, m in matches.items() if m}
        if any(cancelled.values()):
            side = pl.lit(by_distinct(frame["side"], cancelled))
            action = pl.coalesce(pl.when(side.is_not_null()).then(pl.lit("bust")), pl.col("^action$"))
            frame = frame.with_columns(side=side.fill_null(pl.col("side")), action=action)
        word, has_qty, has_price = _lower("side"), _has_value("qty"), _has_value("price")
        is_known = (word.str.contains(MOVEMENTS) & ~word.str.contains(TRADES)) | word.str.contains(DELIVERIES)
        lacks_a_figure = word.str.contains(f"{MOVEMENTS}|{EVENTS}") & ~(has_qty & has_price)
        has_no_figures = word.str.contains(r"^\p{L}{3}") & ~has_qty & ~has_price
        is_other = pl.col("side").is_in(odd) & ~word.str.contains(AMENDMENTS) & self._is_new(frame)
        return marked(frame, "non_trade", is_other & (is_known | lacks_a_figure | has_no_figures), kind_of(word))

    def _by_kind(self, frame: pl.DataFrame, place: int) -> pl.DataFrame:
        word, header = _lower(place), self.header[place].strip()
        words = frame.select(word.unique()).to_series()
        if words.str.contains(FILL_LEVELS).any() and words.str.contains(ORDER_LEVELS).any():
            frame = marked(frame, "non_trade", word.str.contains(ORDER_LEVELS), "order line")
        if "give_up" not in self.places and words.str.contains("|".join(GIVE_UPS.values())).any():
            ways = (pl.when(word.str.contains(pattern)).then(pl.lit(way)) for way, pattern in GIVE_UPS.items())
            frame = frame.with_columns(give_up=pl.coalesce(pl.col("^give_up$"), *ways))
        if not words.str.contains(f"{MOVEMENTS}|{EVENTS}|{AMENDMENTS}").any():
            return frame
        has_side, has_figures = pl.lit(self._sides(frame)).is_not_null(), _has_value("qty") & _has_value("price")
        moves, is_new = word.str.contains(MOVEMENTS) & ~word.str.contains(TRADES), self._is_new(frame)
        # "Cash" beside a side is a kind of account.
        is_event = (moves | word.str.contains(EVENTS)) & ~(has_side & (word == "cash")) & ~word.str.contains(AMENDMENTS)
        is_other = (is_event & (~has_figures | word.str.contains(DELIVERIES))) | (
            moves & (~has_side | word.str.contains("split"))
        )
        frame = marked(frame, "non_trade", is_other & is_new, kind_of(word))
        reason = pl.format("its {} is '{}', so it may not be a new trade", pl.lit(header[:40]), kind_of(word))
        return marked(frame, "fault", (moves | word.str.contains(AMENDMENTS)) & is_new, reason)

    def _by_status(self, frame: pl.DataFrame) -> pl.DataFrame:
        statuses, is_new = self._unread(STATUS), self._is_new(frame)
        is_filled_qty = self.keys[self.places["qty"][0]] in FILLED_QTY
        if is_filled_qty and (
            statuses or any(re.search("qty|quantity|size|amount", self.keys[at]) for at in self.unread)
        ):
            frame = marked(
                frame, "non_trade", pl.col("qty").fill_null("").str.contains(NOTHING) & is_new, "unfilled order"
            )
        elif self.filled_place is not None:
            is_short = self._sizes(frame, self.filled_place) < self._sizes(frame, "qty")
            frame = marked(frame, "fault", is_short, LESS_FILLED)
        for place in statuses:
            status = _lower(place)
            is_doubtful = status.str.contains(UNDONE)
            if not is_filled_qty and self.filled_place is None:
                is_unfilled, may_be_partial = self._by_one_status(frame, status)
                frame = marked(frame, "non_trade", is_unfilled & is_new, "unfilled order")
                is_doubtful |= may_be_partial
            reason = pl.format("its status is '{}', and nothing says how much of it stands", kind_of(status))
            frame = marked(frame, "fault", is_doubtful & is_new, reason)
        return frame

    def _by_one_status(self, frame: pl.DataFrame, status: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """Which rows are orders that never filled, and which are in doubt, where no column says what was filled."""
        words = frame.select(status.unique()).to_series()
        # Beside an exec id, or with no word that only an order has, "New" and "Pending" are the states of a trade.
        may_be_orders = "exec_id" not in self.places and bool(words.str.contains(f"{OF_AN_ORDER}|{DONE}").any())
        are_orders = may_be_orders and bool(words.str.contains(OF_AN_ORDER).any())
        has_figures = _has_value("qty") & _has_value("price")
        is_ended, is_open = status.str.contains(ENDED), status.str.contains(OPEN)
        shows_a_fill = pl.lit("exec_id" in self.places or self.keys[self.places["price"][0]] in FILLED_PRICE)
        for place in self._unread(LEFT_QTY):
            left = self._sizes(frame, place)
            shows_a_fill |= ((left > 0) & (left < self._sizes(frame, "qty"))).fill_null(False)
        is_idle = (is_ended & may_be_orders) | (is_open & are_orders) | status.str.contains("^(expired|lapsed)")
        is_unfilled = status.str.contains(REFUSED) | ((is_ended | is_open) & ~has_figures) | (is_idle & ~shows_a_fill)
        order = next((name for name in ("venue_order_id", "client_order_id") if name in frame), None)
        is_whole_order = pl.lit(are_orders) & (pl.col(order).is_unique() if order else True)
        is_partial = status.str.contains("^part") & is_whole_order
        return is_unfilled, is_ended | (is_open & may_be_orders) | is_partial | (status == "inactive")

    def _sizes(self, frame: pl.DataFrame, column: int | str) -> pl.Series:
        return numbers.roughly(frame[str(column)], self.options.decimal_mark).abs()

    def _against_amounts(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Where an instrument's other rows multiply out to their amounts, one that is far from its own is wrong."""
        instrument = [name for name in ("symbol", "strike", "expiry", "multiplier", "currency") if name in frame]
        if "amount" not in frame or not instrument:
            return frame
        product = self._sizes(frame, "qty") * self._sizes(frame, "price")
        rows = frame.select(*instrument, product=product, cash=self._sizes(frame, "amount"))
        ratio, gap = pl.col("cash") / pl.col("product"), (pl.col("cash") - pl.col("product")).abs()
        # An amount may be net of charges, which on a small trade are much of it.
        is_far = (
            ~ratio.is_between(0.8, 1.25) & (gap > LARGEST_USUAL_CHARGE) & (pl.col("cash") > 0) & (pl.col("product") > 0)
        )
        is_wrong = rows.select(is_far & ((ratio - 1).abs() < 0.01).any().over(instrument)).to_series()
        reason = "its quantity times its price is far from its amount, unlike the other rows of its instrument"
        return marked(frame, "fault", self._is_new(frame) & is_wrong, reason)

    def _options_in_words(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Some statements put an option under its share's symbol, and give the series only in the description."""
        described = self._unread(DESCRIPTIONS)
        if not described or "symbol" not in frame or any(name in frame for name in ("expiry", "strike", "put_call")):
            return frame
        series = pl.col(str(described[0])).str.strip_chars().str.extract_groups(OPTION_IN_WORDS).struct
        is_under_share = series.field("symbol") == pl.col("symbol").str.strip_chars()
        terms = (
            pl.when(is_under_share).then(series.field(name)).alias(name) for name in ("expiry", "strike", "put_call")
        )
        return frame.with_columns(terms)

    def _order_lines(self, frame: pl.DataFrame) -> pl.DataFrame:
        """An export may list each order, with no exec id, and then its executions."""
        order = next((name for name in ("venue_order_id", "client_order_id") if name in frame), None)
        if not order or "exec_id" not in self.places or self.header[self.places["exec_id"][0]] == "exec_id":
            return frame
        has_id = pl.col("exec_id").str.contains(r"\w").fill_null(False)
        if frame.select(has_id.all()).item():
            return frame
        qty = pl.lit(self._sizes(frame, "qty"))
        rows = frame.select(order, has_id=has_id, qty=qty, is_new=self._is_new(frame))
        is_fill, is_line = pl.col("has_id") & pl.col("is_new"), ~pl.col("has_id") & pl.col("is_new")
        filled = pl.col("qty").filter(is_fill).sum().over(order)
        covers = is_line & (is_line.sum().over(order) == 1) & (filled > 0) & (pl.col("qty") >= filled * 0.999999)
        rows = rows.with_columns(covers=covers & pl.col(order).is_not_null())
        # It is the file's way only if every order that has executions has such a line.
        if not rows.select(pl.col("covers").any().over(order).filter(is_fill).all()).item():
            return frame
        return marked(frame, "non_trade", rows["covers"], "order line")

    def _with_signs_that_follow_the_side(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Where every sale is negative and no purchase is, the sign says nothing more."""
        if self.options.signed_quantities or not frame["qty"].str.contains("^ ?[-(]").any():
            return frame
        qty = numbers.roughly(frame["qty"], self.options.decimal_mark)
        rows = frame.select(side=self._sides(frame), qty=qty).filter(
            frame.select(pl.repeat(True, pl.len()) & self._is_new(frame)).to_series()
        )
        rows = rows.drop_nulls().filter(pl.col("qty") != 0)
        if not (rows["side"] == "buy").any() or not ((rows["qty"] < 0) == (rows["side"] == "sell")).all():
            return frame
        return frame.with_columns(pl.col("qty").str.strip_chars(" -()"))

    def _cash_legs(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A ledger books each trade twice: the asset, and the cash that went the other way."""
        if "currency" in frame and (frame["symbol"] == frame["currency"]).any():
            is_cash = (pl.col("symbol") == pl.col("currency")) & pl.col("price").fill_null("").str.contains(
                r"^(1([.,]0*)?)?$"
            )
            frame = marked(frame, "non_trade", is_cash & self._is_new(frame), "cash leg")
        trade = ["time", "symbol", "price"]
        if not frame.select(pl.struct(trade).hash().is_duplicated().any()).item():
            return frame
        figures = {name: self._sizes(frame, name) for name in ("qty", "price")}
        rows = frame.select(pl.struct(trade).hash().alias("trade"), side=self._sides(frame), **figures)
        own = pl.col("qty").sum().over("trade", "side")
        other = pl.col("qty").sum().over("trade") - own
        rows = rows.with_columns(is_paired=other > 0, is_cash=(own / (other * pl.col("price")) - 1).abs() < 0.005)
        # At a price near 1 either row could be the cash. One such pair is no proof, and then a person decides.
        is_clear = (pl.col("price") - 1).abs() > 0.02
        proof = (
            rows.filter(is_clear, pl.col("side").is_not_null(), pl.col("qty") > 0)
            .group_by("trade")
            .agg(pl.col("is_cash").any())
        )
        if 2 * proof["is_cash"].sum() <= proof.height:
            return frame
        frame = marked(frame, "non_trade", rows.select(pl.col("is_cash") & is_clear).to_series(), "cash leg")
        is_doubtful = rows.select(pl.col("is_paired") & ~(pl.col("is_cash") & is_clear).any().over("trade")).to_series()
        return marked(frame, "fault", is_doubtful, "this ledger has a cash leg for each trade, and this row may be one")
