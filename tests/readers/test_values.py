"""Numbers, times and ids, however they are spelled."""

from datetime import timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from journal.domain.time import from_us, to_us
from tests.readers.reading import HEADER, NOON, fills_with, loaded, refusal, us

seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


def test_decimals_keep_the_digits_that_were_written():
    prices = ["10.50", "-0.25", "9" * 20 + "." + "9" * 18]
    assert loaded(fills_with("price", *prices)).fills["price"].to_list() == prices


def test_other_spellings_of_a_number_are_read():
    spelled = {"1,234.50": "1234.50", "1'234.5": "1234.5", "$12": "12", "(3.5)": "-3.5", "3.5-": "-3.5", "+007": "7"}
    spelled |= {"-0.00": "0.00", "(0)": "0"}
    spelled |= {
        "1E-7": "0.0000001",
        ".5": "0.5",
        "12,34,567": "1234567",
        "1.2345678901234567e-05": "0.000012345678901235",
    }
    assert loaded(fills_with("price", *spelled)).fills["price"].to_list() == list(spelled.values())


@seeded
@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_any_grouping_gives_the_same_prices(prices, marks):
    written = [f"{price:,.2f}".translate(str.maketrans(",.", marks)) for price in prices]
    assert list(map(Decimal, loaded(fills_with("price", *written)).fills["price"])) == prices


def test_a_quantity_that_is_not_a_positive_number_is_quarantined():
    result = loaded(fills_with("qty", "NaN", "inf", "0", "0.00", "-5", "", "1_000", "1,23,4", "1" * 21, "1e999", "7"))
    assert result.fills["qty"].to_list() == ["7"]
    assert result.rejects["line"].to_list() == list(range(2, 12))
    assert result.reasons[0] == "qty 'NaN' is not a number"
    assert "qty is negative" in result.reasons[4]


@pytest.mark.parametrize(("value", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_a_number_that_reads_two_ways_asks_for_the_decimal_mark(value, separator):
    data = fills_with("qty", value, separator=separator)
    assert "decimal_mark" in refusal(data)
    assert loaded(data, decimal_mark=value[1]).fills["qty"].to_list() == ["1.234"]
    assert loaded(data, decimal_mark=",.".replace(value[1], "")).fills["qty"].to_list() == ["1234"]


def test_one_stray_comma_does_not_multiply_a_files_prices_by_a_thousand():
    assert "decimal_mark" in refusal(fills_with("price", "1.234", "1.235", "1.236", "10,5"))
    result = loaded(fills_with("price", "1.25", "1.26", "10,5"))
    assert (result.fills["price"].to_list(), result.rejects["line"].to_list()) == (["1.25", "1.26"], [4])


def test_a_signed_quantity_gives_the_side_but_may_not_contradict_it():
    data = f"venue,symbol,side,qty,price,time\nV,A,,-5,1,{NOON}\nV,A,,6,1,{NOON}\nV,A,buy,-7,1,{NOON}\n"
    result = loaded(data, signed_quantities=True)
    assert result.fills.select("side", "qty").rows() == [("sell", "5"), ("buy", "6")]
    assert result.rejects["line"].to_list() == [4]


def test_each_spelling_of_a_time_gives_its_instant_and_resolution():
    spelled = {
        "2026-03-13T14:30:05Z": (0, 10**6),
        "2026-03-13T14:30:05.1Z": (100_000, 1000),
        "2026-03-13T14:30:05.123456789Z": (123_456, 1),
        "2026-03-13 20:00:05.1234+05:30": (123_400, 1),
        "20260313-14:30:05.000": (0, 1000),
        "20260313;143005": (0, 10**6),
        "20260313143005": (0, 10**6),
        "13.03.2026 14:30:05,250": (250_000, 1000),
        "13/03/26 14:30": (-5_000_000, 60 * 10**6),
        "Mar 13, 2026 2:30:05 PM": (0, 10**6),
        "Fri, 13 Mar 2026 14:30:05 GMT": (0, 10**6),
        "13-MAR-26 10:30:05 EDT": (0, 10**6),
        "1773412205": (0, 10**6),
        "1773412205.25": (250_000, 1000),
        "1773412205123": (123_000, 1000),
        "1773412205123456789": (123_456, 1),
        "46094.60422454": (0, 10**6),
    }
    fills = loaded(fills_with("time", *spelled), timezone="UTC").fills
    start = us("2026-03-13T14:30:05Z")
    assert [(at - start, step) for at, step in fills.select("valid_us", "resolution_us").rows()] == [*spelled.values()]


@seeded
@given(
    st.lists(st.integers(10**15, 4 * 10**15).map(from_us), min_size=1, max_size=6),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f%z", "%d %B %Y %I:%M:%S.%f %p %z", "%Y%m%d %H%M%S.%f %z", "%d.%m.%Y %X.%f%z"]
    ),
    st.integers(-44, 52),
)
def test_any_instant_survives_any_zone_and_spelling(instants, layout, quarter_hours):
    written = [at.astimezone(timezone(timedelta(minutes=15 * quarter_hours))).strftime(layout) for at in instants]
    assert loaded(fills_with("time", *written)).fills["valid_us"].to_list() == list(map(to_us, instants))


@seeded
@given(
    st.lists(
        st.tuples(st.integers(10**15, 4 * 10**15), st.integers(0, 9), st.integers(-44, 52)), min_size=1, max_size=30
    )
)
def test_iso_times_of_mixed_precision_and_offset_are_read_alike(instants):
    written, expected = [], []
    for at_us, digits, quarter_hours in instants:
        local = (
            from_us(at_us)
            .astimezone(timezone(timedelta(minutes=15 * quarter_hours)))
            .isoformat(timespec="microseconds")
        )
        written.append(f"{local[:26]}789"[: 20 + digits].rstrip(".") + local[26:].replace("+00:00", "Z"))
        expected.append((at_us - at_us % 10 ** max(6 - digits, 0), 10**6 if not digits else 1000 if digits <= 3 else 1))
    assert loaded(fills_with("time", *written)).fills.select("valid_us", "resolution_us").rows() == expected


def test_an_impossible_time_is_quarantined():
    times = [
        "2026-02-30T10:00:00Z",
        "2026-03-02T25:00:00Z",
        "9999-12-31T00:00:00Z",
        "0001-01-01T00:00:00Z",
        "1970-01-01T00:00:00Z",
        "soon",
        "0",
    ]
    result = loaded(fills_with("time", NOON, *times))
    assert (result.fills.height, result.rejects.height) == (1, len(times))


def test_a_time_with_no_zone_is_never_read_in_the_hosts(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    data = fills_with("time", "2026-07-01 09:30:00")
    assert "--timezone" in refusal(data)
    assert loaded(data, timezone="America/New_York").fills["valid_us"][0] == us("2026-07-01T13:30:00Z")
    assert "not a time zone" in refusal(data, timezone="Mars/Olympus")
    assert "no time zone" in loaded(fills_with("time", NOON, "2026-07-01 09:30:00")).reasons[0]


def test_an_abbreviation_that_names_several_zones_is_not_overruled_by_the_sources_zone():
    assert "CST" in loaded(fills_with("time", NOON, "2026-07-01 09:30:00 CST"), timezone="UTC").reasons[0]


def test_an_hour_that_the_clocks_repeated_or_skipped_names_its_setting():
    data = fills_with("time", "2026-11-01 01:30:00", "2026-03-08 02:30:00")
    repeated, skipped = loaded(data, timezone="America/New_York").reasons
    assert "`repeated_hour`" in repeated
    assert "`timezone`" in skipped
    second = loaded(data, timezone="America/New_York", repeated_hour="second")
    assert second.fills["valid_us"].to_list() == [us("2026-11-01T06:30:00Z")]


def test_the_order_of_day_and_month_is_proved_or_asked():
    doubtful = "03/04/2026 10:00:00Z"
    assert "date_order" in refusal(fills_with("time", doubtful))
    assert "date_order" in refusal(fills_with("time", "13/04/2026 10:00:00Z", "04/13/2026 10:00:00Z"))
    assert "date_order" in refusal(fills_with("time", "26-03-13 10:00:00Z"))
    assert loaded(fills_with("time", doubtful), date_order="dmy").fills["valid_us"][0] == us("2026-04-03T10:00Z")
    assert loaded(fills_with("time", doubtful, "03/13/2026 10:00Z")).fills["valid_us"][0] == us("2026-03-04T10:00Z")


def test_a_bare_date_is_noon_only_for_a_source_that_says_so():
    data = f"order id,{HEADER}\n1,XNYS,ACME,buy,10,20,2026-03-02\n"
    assert "dates_only" in refusal(data, timezone="UTC")
    assert loaded(data, timezone="Asia/Tokyo", dates_only=True).fills["valid_us"][0] == us("2026-03-02T03:00Z")


def test_ids_stay_text_and_one_that_a_spreadsheet_rounded_is_quarantined():
    result = loaded(fills_with("exec_id", "0992", '=""007""', "1e5", " x ", "1.23E+17", "a\x00b", "x" * 201))
    assert result.fills["exec_id"].to_list() == ["0992", "007", "1e5", "x"]
    assert "rounded by a spreadsheet" in result.reasons[0]
    assert result.rejects.height == 3


@pytest.mark.parametrize(
    ("written", "read"), [("x ", "x"), (" x", "x"), ("a b", "a b"), ("1E+17", None), ("a\x07", None)]
)
def test_an_unquoted_file_gets_the_same_scrutiny(written, read):
    fills = loaded(fills_with("exec_id", written).replace('"', "")).fills
    assert fills["exec_id"].to_list() == ([read] if read else [])


def test_pence_are_not_pounds():
    assert loaded(fills_with("currency", "GBp", "gbp", "Usd")).fills["currency"].to_list() == ["GBp", "GBP", "USD"]


def test_a_sources_own_words_are_settings():
    data = fills_with("side", "K", "SLD")
    assert "words.side" in loaded(data).reasons[0]
    assert loaded(data, words={"side": {"k": "buy"}}).fills["side"].to_list() == ["buy", "sell"]
