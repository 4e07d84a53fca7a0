import pytest

from readers import currencies


@pytest.mark.parametrize(
    ("code", "places"), [("USD", 2), ("JPY", 0), ("XPF", 0), ("KWD", 3), ("BTC", 8), ("USDT", 2), ("XAU", 2), (None, 2)]
)
def test_money_is_rounded_to_its_currencys_places(code, places):
    assert currencies.places(code) == places


def test_no_minor_unit_is_a_currency_itself():
    assert not any(map(currencies.is_iso, currencies.MINOR_UNITS))
    assert all(currencies.is_iso(minor.major) for minor in currencies.MINOR_UNITS.values())
