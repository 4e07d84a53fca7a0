import pytest

from workbench.files.wording import for_page


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("name the venue with --venue", "name the venue under “Venue”"),
        ("give one with --timezone or the setting `timezone`", "give one under “Time zone”"),
        ('set `date_order` to "dmy", "mdy" or "ymd"', "choose under “Dates”"),
        ("choose with the setting `columns.client_order_id`", "choose under “Which column is which, Client order id”"),
        ("give its meaning in the setting `words.side`", "give its meaning under “Other settings”"),
        ("Say --source main if this continues it", "Put main under “Source” if this continues it"),
        ("has several sources (a, b). Say --source NAME.", "has several sources (a, b). Name it under “Source”."),
        ("Reading options: Expected `str`, got `int` - at `$.words[...]`", "“Other settings”: Expected str, got int."),
        (
            "set `price_is_cash` to true if it is the cash for one contract, or to false if these are prices",
            "say which under “The price column holds”",
        ),
        ("write it as 2026-03-04, or set `date_order`", "write it as 2026-03-04, or say so under “Dates”"),
        ("qty '--5' is not a number", "qty '--5' is not a number"),
    ],
)
def test_a_message_names_the_pages_field(message, shown):
    assert for_page(message) == shown
