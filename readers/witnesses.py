"""Checks the choice of columns against the rest of the file, and mends it where the values prove another."""

import re
from itertools import product

import msgspec
import polars as pl

from journal.errors import Refused
from readers import columns, currencies
from readers.headers import Places, header_key, spelled
from readers.options import ReadOptions
from readers.questions import Question
from readers.sides import side_of, sides_of
from readers.spec import Spec
from readers.values import numbers, text

# Headers that may be an order's size and limit, and those that say what became of the order.
ANY_QTY = spelled("qty, quantity, shares, size, volume, vol, amount, units, lots, contracts, menge, stück, anzahl")
ANY_PRICE = spelled("price, px, rate, preis, kurs")
FILLED_QTY = spelled(
    "filled, filled qty, filled quantity, qty filled, quantity filled, filled size, filled amount, filled shares, "
    "shares filled, total filled, executed, executed qty, executed quantity, executed size, exec qty, fill qty, "
    "fill quantity, dealt qty, traded qty, cum qty, cumulative qty, cumulative quantity"
)
FILLED_PRICE = spelled(columns.AVERAGE_PRICES + ", fill price, fill px, exec price, execution price, executed price")
STATUS = spelled("status, state, order status, ord status, order state, trade status, exec status, fill status")
TOTAL = spelled("amount, total, total amount, total value, cost, funds, quote qty")
NOT_OUR_SIDE = r"taker|maker|aggress|contra|counter|position|market"
NOT_OF_THE_TRADE = (
    r"settl|expir|matur|report|updat|modif|process|export|valu|post|cancel|good|until|order(?!exec)|place"
)
HAS_DATE = r"[0-9][-/.][0-9]{1,2}[-/.][0-9]|^20[0-9]{6}$|\p{L}{3}"
ROUND_TRIPS = [
    (f"{a}{what}", f"{b}{what}") for a, b in (("open", "close"), ("entry", "exit")) for what in ("time", "date")
]
OF_THE_FILL, OF_THE_ORDER = r"fill|exec", r"creat|enter|submit|sent"
TIMES, ZONE = spelled(columns.TIME.spellings), r"(Z|[-+][0-9]{2}:?[0-9]{2})$"
ONLY_CLOCK = r"^[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?([AaPp][Mm])?$"
BARE_DATE = r"^([0-9]{1,4}[-/. ](\p{L}{3,9}|[0-9]{1,2})[-/. ][0-9]{1,4}|[0-9]{8}|[0-9]{5})([ T]00:00:00)?$"
TIMESTAMP = r"^[0-9]{1,4}[-/. ]?(\p{L}{3}|[0-9]{1,2})[-/. ]?[0-9]{1,4}[-T ,;]+[0-9]{1,2}:[0-9]{2}"


class Witnesses:
    """`places` and `options` are as the file's first rows prove them, and `questions` is what they leave open.

    A column that the source's settings name is never second-guessed.
    """

    def __init__(self, header: list[str], sample: pl.DataFrame, places: Places, spec: Spec, options: ReadOptions):
        self.header, self.keys, self.sample = header, list(map(header_key, header)), sample
        self.places, self.options = dict(places), options
        self.questions: list[Question] = []
        # The column of filled quantities, where it agrees with the quantity that is read.
        self.filled_place: int | None = None
        self._check_venue()
        if spec.has("time"):
            self._find_time()
        if spec.holds_fills:
            self._check_for_round_trips()
            self._find_side()
            self._find_right()
            self._find_currencies()
            self._check_figures()
            self._check_sign_of_price()

    def _cells(self, place: int) -> pl.Series:
        return text.without_placeholders(text.trimmed(self.sample[str(place)]))

    def _words(self, place: int) -> pl.Series:
        return self._cells(place).drop_nulls()

    def _numbers(self, place: int) -> pl.Series:
        return numbers.roughly(self._cells(place), self.options.decimal_mark)

    def _unread(self, keys: frozenset[str] | None = None) -> list[int]:
        read = {place for places in self.places.values() for place in places}
        return [at for at, key in enumerate(self.keys) if at not in read and (keys is None or key in keys)]

    def _one(self, name: str) -> int | None:
        places = self.places.get(name, [])
        return places[0] if len(places) == 1 else None

    def _is_open(self, *names: str) -> bool:
        return not any(name in self.options.columns for name in names)

    def _mostly(self, place: int, pattern: str) -> bool:
        words = self._words(place).head(200)
        return len(words) > 0 and 2 * words.str.contains(pattern).sum() > len(words)

    def _check_venue(self) -> None:
        """A broker's "Venue" is the market to which it sent each fill, which the firm's file may not know."""
        place, named = self._one("venue"), self.options.venue
        if not named or place is None or self.header[place].strip() == "venue" or not self._is_open("venue"):
            return
        venues = self._words(place).unique(maintain_order=True)
        if len(venues) and named not in venues:
            column = self.header[place].strip()
            problem = f"its column {column!r} names {venues[0][:20]!r}, and the venue was given as {named!r}"
            advice = f'set `columns.venue` to "" to put every row under {named}, or to "{column}" to go by the column'
            self.questions.append(Question("columns.venue", problem, advice))

    def _find_time(self) -> None:
        """A bare date is not the time of a trade if another column holds one, nor is a clock time without its date."""
        place = self._one("time")
        if not self._is_open("time") or len(self.places.get("time", [])) > 1:
            return
        unread = [
            at
            for at in self._unread()
            if not re.search(NOT_OF_THE_TRADE, self.keys[at]) or re.search(OF_THE_FILL, self.keys[at])
        ]
        if place is None or self._mostly(place, BARE_DATE):
            if place is not None and self.places.get("date") not in (None, [place]):
                return  # Its times are written as 93000.
            pattern = TIMESTAMP if place is None else f"{TIMESTAMP}|{ONLY_CLOCK}"
            timed = [at for at in unread if self._mostly(at, pattern) and not self._mostly(at, BARE_DATE)]
            timed = [at for at in timed if re.search(OF_THE_FILL, self.keys[at])] or timed
            if len(timed) == 1 and re.search(OF_THE_ORDER, self.keys[timed[0]]):
                # When the order was made is not when it was filled, if a later time is there too.
                timed = [
                    at for at in self._unread() if self._mostly(at, TIMESTAMP) and not self._mostly(at, BARE_DATE)
                ] or timed
            if timed:
                self.places |= {"time": timed} | ({} if place is None else {"date": [place]})
        elif not self._mostly(place, ONLY_CLOCK):
            return
        elif zoned := [at for at in unread if self.keys[at] in TIMES and self._mostly(at, f"{TIMESTAMP}.*{ZONE}")]:
            self.places["time"] = zoned
        elif "date" not in self.places:
            dated = [at for at in unread if self._mostly(at, BARE_DATE) and self._mostly(at, HAS_DATE)]
            self.places |= {"date": dated} if dated else {}

    def _check_for_round_trips(self) -> None:
        """A row with an entry and an exit is two trades, and no choice of columns reads both."""
        if self.sample.height and any(set(pair) <= set(self.keys) for pair in ROUND_TRIPS):
            raise Refused("each of its rows is a position, opened and closed; export the fills or deals instead")

    def _says_side(self, place: int) -> bool:
        words = [word for word in self._words(place).unique().head(50) if not word.lstrip("-").isdigit()]
        return any(side_of(word, self.options) for word in words)

    def _find_side(self) -> None:
        """ "Type" may hold Limit or Trade, while the side is under "Action" or a header of the broker's own."""
        found = self.places.get("side", [])
        if not self._is_open("side") or (len(found) == 1 and self.keys[found[0]] == "side"):
            return
        if telling := list(filter(self._says_side, found)):
            self.places["side"] = telling
            return
        action = self.places.get("action", []) if self._is_open("action") else []
        others = [
            at
            for at in (*self._unread(), *action)
            if not re.search(NOT_OUR_SIDE, self.keys[at]) and self._mostly(at, r"^\D+$") and self._holds_sides(at)
        ]
        if others:
            self.places["side"] = others
            if others == action:
                del self.places["action"]

    def _holds_sides(self, place: int) -> bool:
        """A lone S or B could be any code, so a header that does not say "side" needs the word itself, or both."""
        words = set(self._words(place).str.to_lowercase().unique().head(50))
        return words == {"b", "s"} or any(len(word) > 2 and side_of(word, self.options) for word in words)

    def _find_right(self) -> None:
        """ "Type" may be CALL or PUT for an option, and STOCK for the rest."""
        if "put_call" in self.places or "strike" not in self.places or not self._is_open("put_call"):
            return
        for place in self._unread():
            words = self._words(place).unique()
            is_right = words.str.contains("(?i)^(call|put|c|p|ce|pe)$")
            if is_right.any() and len(words) <= 10 and (is_right | (words.str.len_chars() > 2)).all():
                others = {"put_call": dict.fromkeys(words.filter(~is_right), "")}
                self.places["put_call"] = [place]
                self.options = msgspec.structs.replace(self.options, words=others | self.options.words)
                return

    def _find_currencies(self) -> None:
        """Some files follow each figure with its currency, in a column with no header."""
        unnamed = [
            at
            for at in self._unread(frozenset([""]))
            if len(codes := self._words(at).unique())
            and all(code in currencies.MINOR_UNITS or currencies.is_iso(code) for code in codes)
        ]
        for name, figures in {"fee_currency": ("fee", "commission"), "currency": ("price",)}.items():
            beside = [at for at in unnamed if any([at - 1] == self.places.get(figure) for figure in figures)]
            is_alone = name == "currency" and len(unnamed) == 1 and self.places.get("fee_currency") != unnamed
            if name not in self.places and self._is_open(name) and (beside or is_alone):
                self.places[name] = beside[:1] or unnamed

    def _check_figures(self) -> None:
        is_history = self._is_open("qty") and self._take_filled_quantity()
        prices = self.places.get("price", [])
        limit = next((at for at in prices if self.keys[at] in ANY_PRICE), None)
        filled = [at for at in (*prices, *self._unread()) if self.keys[at] in FILLED_PRICE]
        if limit is None or not filled or not self._is_open("price"):
            self._agree_with_amount(prices)
        elif is_history:
            self.places["price"] = filled[:1]
        elif not self._agree_with_amount([*prices, *filled]) and self._differ_on_single_fills(limit, filled[0]):
            is_an_order = self.filled_place is not None or self._unread(STATUS)
            self.places["price"] = (
                filled[:1] if is_an_order and "exec_id" not in self.places else sorted({*prices, filled[0]})
            )

    def _take_filled_quantity(self) -> bool:
        """Whether the quantity is the order's, and another column says how much of it was filled."""
        found = self.places.get("qty", [])
        ordered = next((at for at in found if self.keys[at] in ANY_QTY), None)
        filled = next((at for at in (*found, *self._unread()) if self.keys[at] in FILLED_QTY), None)
        if ordered is None or filled is None or set(found) - {ordered, filled}:
            return False
        size, done = self._numbers(ordered).abs(), self._numbers(filled).abs()
        if (done > size).any() or not done.count():
            return False  # It is a running total, beside each fill's own quantity.
        if not (done < size).any() and done.count() >= size.count():
            self.places["qty"], self.filled_place = [ordered], filled
            return False
        self.places["qty"] = [filled]
        rows = pl.DataFrame({"order": self._order_ids(), "size": size, "done": done}).drop_nulls("order")
        if rows.select(
            (pl.col("done").sum().over("order") > pl.col("size").max().over("order") * 1.000001).any()
        ).item():
            problem = f"its column {self.header[filled].strip()!r} is a running total, not each fill's quantity"
            self.questions.append(
                Question(
                    "columns.qty", problem, "export the executions, or name the column in the setting `columns.qty`"
                )
            )
        return True

    def _order_ids(self) -> pl.Series:
        places = [at for name in ("venue_order_id", "client_order_id") for at in self.places.get(name, [])]
        return self._cells(places[0]) if places else pl.Series(dtype=pl.String).clear(self.sample.height)

    def _differ_on_single_fills(self, price: int, average: int) -> bool:
        """An order's running average differs from its later fills' prices, but cannot differ from its only one's."""
        orders = self._order_ids()
        is_single = orders.is_null() | orders.is_unique()
        stated, mean = self._numbers(price), self._numbers(average)
        differs = ((stated - mean).abs() > stated.abs() * 1e-6).fill_null(stated.is_null()) & (mean != 0)
        return bool((differs & is_single).any())

    def _agree_with_amount(self, prices: list[int]) -> bool:
        """Takes the one quantity and price whose product is the amount in every row, if there is one."""
        found = self.places.get("qty", [])
        quantities = found
        if [self.keys[at] for at in found] == ["amount"] and self._is_open("qty"):
            # "Amount" may itself be the cash.
            quantities = [*found, *(at for at in self._unread()[:20] if self._numbers(at).count())]
        amounts = [*self.places.get("amount", []), *(at for at in (*found, *self._unread()) if self.keys[at] in TOTAL)]
        prices = list(dict.fromkeys(prices))
        if len(quantities) * len(prices) < 2:
            return False
        agreeing = {
            (qty, price): amount
            for qty, price, amount in product(quantities, prices, amounts)
            if qty != amount and self._is_product(qty, price, amount)
        }
        if len(agreeing) != 1:
            return False
        [((qty, price), amount)] = agreeing.items()
        self.places = {"amount": [amount]} | self.places | {"qty": [qty], "price": [price]}
        return True

    def _is_product(self, qty: int, price: int, amount: int) -> bool:
        multiplier = self._numbers(place).fill_null(1) if (place := self._one("multiplier")) is not None else 1
        cash = self._numbers(amount).abs()
        gap = ((self._numbers(qty) * self._numbers(price) * multiplier).abs() - cash).abs()
        return bool((gap.count() > 0) and (cash > 0).any() and (gap <= 0.006 + cash * 1e-7).all())

    def _check_sign_of_price(self) -> None:
        """A spread's price may be negative, but not on every purchase and on no sale."""
        price, side, amount = map(self._one, ("price", "side", "amount"))
        if price is None or side is None or self.options.price_is_cash is not None:
            return
        if not self._words(price).str.contains(r"^\$?[-(]").any():
            return
        rows = pl.DataFrame({"side": sides_of(self._cells(side), self.options), "price": self._numbers(price)})
        rows = rows.with_columns(cash=self._numbers(amount) if amount is not None else pl.lit(None, pl.Float64))
        rows = rows.drop_nulls("side").filter(pl.col("price") != 0)
        negative, is_buy = rows["price"] < 0, rows["side"] == "buy"
        if rows.is_empty() or not (negative == is_buy).all():
            return
        cash_agrees = rows["cash"].count() > 0 and ((rows["cash"] < 0) == negative).all()
        if cash_agrees and not is_buy.all() and rows.height > 2:
            self.options = msgspec.structs.replace(self.options, price_is_cash=True)
        elif cash_agrees or (rows.height > 2 and not is_buy.all()):
            problem = f"its column {self.header[price].strip()!r} is negative on every purchase, as cash would be"
            advice = "set `price_is_cash` to true if it is the cash for one contract, or to false if these are prices"
            self.questions.append(Question("price_is_cash", problem, advice))
