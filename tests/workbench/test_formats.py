from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django.utils.html import strip_tags

from recon.domain.numbers import plain
from workbench.kit import formats


def test_a_number_of_the_largest_size_keeps_every_digit():
    assert formats.exact(Decimal("-12345678901234567890.123456789012345678")) == (
        "\N{MINUS SIGN}12,345,678,901,234,567,890.123456789012345678"
    )


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.exact(Decimal("1E+3")), "1,000"),
        (plain(Decimal("100.000")), "100"),
        (formats.price(Decimal("10.500000")), "10.50"),
        (formats.signed(5), "+5"),
        (formats.money(Decimal("0.00004"), "BTC"), "0.00004 BTC"),
        (formats.money(Decimal("1234.567")), "1,234.57"),
        (formats.percent(999_999, 1_000_000), "99.99%"),
        (formats.duration(151_000), "151 ms"),
        (formats.duration(timedelta(minutes=14, seconds=5)), "14 min"),
        (formats.when(datetime(2026, 7, 1, 9, tzinfo=ZoneInfo("Europe/London"))), "2026-07-01 08:00:00 UTC"),
        (formats.clock(1_500), "00:00:00.001500 UTC"),
    ],
)
def test_figures_read_as_a_person_would_write_them(shown, expected):
    assert strip_tags(shown).replace("\N{NO-BREAK SPACE}", " ") == expected


def test_a_currency_from_a_venue_stays_text():
    assert "<b>" not in formats.money(1, "<b>")
