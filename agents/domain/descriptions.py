"""Whether a broker's description, such as MAR 27 EMINI S&P 500, could be that of a contract."""

import re
from calendar import month_abbr

from recon.domain.instruments import spelling


def could_name(description: str, symbol: str, year: int) -> bool:
    """It gives the contract's month and year, and an option's strike and right. Only a person knows the product."""
    expiry, strike, right = spelling.of_symbol(symbol, year).series
    if expiry is None or spelling.of_symbol(description, year).root:
        return False
    text = description.upper()
    month = month_abbr[int(expiry[5:7])].upper()
    words = re.findall(r"[A-Z]+|\d+(?:\.\d+)?", text)
    gives_month = re.search(rf"{month}[A-Z]*[ '-]?(?:\d\d?,? )?(?:20)?{expiry[2:4]}\b", text)
    if strike is None or right is None:
        return bool(gives_month) and {"CALL", "PUT"}.isdisjoint(words)
    strikes = {word.rstrip("0").rstrip(".") if "." in word else word for word in words}
    return bool(gives_month) and strike in strikes and not {right.upper(), right[0].upper()}.isdisjoint(words)
