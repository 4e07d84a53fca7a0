"""What each type of message is, where it is neither a fill nor an order that Tieout follows."""

import polars as pl

from readers.fix.wire import tag

TAGS = (6, 44, 53, 80)
KNOWN = {
    message_type: kind
    for kind, message_types in {
        "session message": "0 1 2 3 4 5 A BE BF BC BD n",
        "order message": "D E F G H K L M N s t u q r 9 AB AC AF BN BZ CA Q",
        "order status": "8",
        "rejected message": "j",
        "market data": "V W X Y c d e f g h x y v w z AA B C 6 7",
        "quote": "R S Z a b i AG AH AI AJ",
        "allocation": "J P AS AT BM",
        "confirmation": "AK AU BH",
        "position report": "AL AM AN AO AP",
        "trade report request or answer": "AD AQ AR",
        "rejected trade report": "AE",
    }.items()
    for message_type in message_types.split()
}


def non_trade() -> pl.Expr:
    return tag(35).replace_strict(
        KNOWN, default=pl.lit("message of type ") + tag(35).str.extract(r"^(\w{1,8})$").fill_null("?")
    )


def may_be_a_trade() -> pl.Expr:
    """Of a type that is not known, with a quantity and a price."""
    has = [pl.any_horizontal(tag(n).is_not_null() for n in tags) for tags in ((32, 38, 53, 80), (31, 44, 6))]
    return ~tag(35).is_in(list(KNOWN)) & has[0] & has[1]
