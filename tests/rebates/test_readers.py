import io
from datetime import UTC, datetime

import pytest
import xlsxwriter

from journal.domain.time import to_us
from journal.errors import Refused
from rebates.domain.files.deals import read_deals, read_settings

REPORT = """Trade History Report
Name:,,,Demo account
Account:,,,5001 (USD; demo; Hedge)
Positions
Time,Position,Symbol,Type,Volume,Price,S / L,T / P,Time,Price,Commission,Swap,Profit
{positions}
Orders
Open Time,Order,Symbol,Type,Volume,Price,S / L,T / P,Time,State,,Comment
2026.03.02 09:30:00,801,EURUSD,buy,0.1 / 0.1,market,,,2026.03.02 09:30:00,filled
Deals
Time,Deal,Symbol,Type,Direction,Volume,Price,Order,Commission,Fee,Swap,Profit,Balance,Comment
2026.03.01 08:00:00,901,,balance,,,,,0.00,0.00,0.00,10 000.00,10 000.00,Deposit
2026.03.02 09:30:00,902,EURUSD,buy,in,0.1,1.08500,801,-0.35,0.00,0.00,0.00,9 999.65,
2026.03.02 11:15:20,903,EURUSD,sell,out,2.5,1.08750,802,-0.35,0.00,0.00,25.00,10 024.30,tp 1.0875
2026.03.02 12:00:00,904,,daily commission,,,,,0.00,0.00,0.00,-1.00,10 023.30,
2026.03.02 13:00:00,905,EURUSD,canceled buy,in,1,1.08750,803,0.00,0.00,0.00,0.00,10 023.30,
,,,,,,,,-0.70,0.00,0.00,10 024.00,10 023.30
Open Positions
Time,Position,Symbol,Type,Volume,Price,S / L,T / P,Market Price,Swap,Profit,Comment
2026.03.03 09:30:00,702,EURUSD,buy,0.3,1.08500,,,1.08600,0.00,30.00,
Balance:,,,10 023.30
Results
Total Net Profit:,,,23.30"""
POSITION = "2026.03.02 09:30:00,701,EURUSD,buy,0.1,1.08500,,,2026.03.02 11:15:20,1.08750,-0.70,0.00,25.00"


def report(positions):
    return [line.split(",") for line in REPORT.format(positions="\n".join([POSITION] * positions)).split("\n")]


def as_text(rows):
    return "\r\n".join("\t".join(row) for row in rows).encode("utf-16")


def as_html(rows):
    cells = "".join("<tr>" + "".join(f"<td nowrap><b>{cell}</b></td>" for cell in row) + "</tr>\r\n" for row in rows)
    return f'<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01//EN"><html><body><table>{cells}</table></html>'.encode(
        "utf-16"
    )


def as_workbook(rows):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_numbers": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def read(written, **options):
    return read_deals(io.BytesIO(written if isinstance(written, bytes) else written.encode()), "deals", **options)


def deals_of(file):
    return file.rows.select("deal_id", "partner", "lots", "action").rows()


@pytest.mark.parametrize("positions", [1, 80])
@pytest.mark.parametrize("saved", [as_text, as_html, as_workbook])
def test_a_history_report_gives_its_deals_and_not_its_positions_orders_or_balance_rows(saved, positions):
    file = read(saved(report(positions)), timezone="Europe/Athens", partner="north")
    assert deals_of(file) == [
        ("902", "north", "0.1", "new"),
        ("903", "north", "2.5", "new"),
        ("905", "north", "1", "cancel"),
    ]
    assert file.rows["valid_us"][0] == to_us(datetime(2026, 3, 2, 7, 30, tzinfo=UTC))
    assert (file.format, file.not_data, file.rejects.height, file.rows["line"][0]) == (
        "metatrader-5",
        2,
        0,
        12 + positions,
    )


def test_a_report_needs_its_partner_and_its_servers_zone():
    with pytest.raises(Refused, match="--partner"):
        read(as_html(report(1)), timezone="UTC")
    with pytest.raises(Refused, match="--timezone"):
        read(as_html(report(1)), partner="north")


def test_a_managers_export_credits_the_login_unless_a_partner_is_named():
    written = "Time;Login;Deal;Symbol;Type;Entry;Volume\n2026.03.02 09:30:00.125;5001;902;EURUSD;Buy;in;0,10\n"
    assert deals_of(read(written, timezone="UTC")) == [("902", "5001", "0.10", "new")]
    assert deals_of(read(written, timezone="UTC", partner="north")) == [("902", "north", "0.10", "new")]


def test_numbered_types_are_read_and_an_unknown_one_is_quarantined():
    rows = [f"{n},1772443800,{kind},0,0.5,EURUSD" for n, kind in enumerate(["0", "1", "2", "12", "14", "17", "99"])]
    written = "\n".join(["ticket,time,type,entry,volume,symbol", *rows])
    with pytest.raises(Refused, match="--timezone"):
        read(written, partner="north")
    file = read(written, partner="north", timezone="Europe/Athens")
    assert file.rows["valid_us"][0] == to_us(datetime(2026, 3, 2, 7, 30, tzinfo=UTC))
    assert [(deal_id, action) for deal_id, _, _, action in deals_of(file)] == [
        ("0", "new"),
        ("1", "new"),
        ("4", "cancel"),
    ]
    assert (file.not_data, file.rejects["line"].to_list()) == (3, [8])


def test_a_file_of_balance_rows_alone_has_no_deals():
    file = read("Time,Deal,Symbol,Type,Volume\n2026.03.01 08:00:00,1,,balance,\n", timezone="UTC", partner="north")
    assert (file.rows.height, file.not_data) == (0, 1)


def test_a_row_that_cannot_be_read_is_quarantined_and_the_others_go_on():
    file = read(
        "deal_id,partner,lots,time,action\n"
        "0992,007,1.50,2026-03-02T10:00:00Z,\n"
        "2,north,-1,2026-03-02T10:00:00Z,new\n"
        "3,,1,2026-03-02T10:00:00Z,new\n"
        "4,north,1,yesterday,new\n"
        "5,north,1,2026-03-02T10:00:00Z,amend\n"
        "6,,,2026-03-02T10:00:00Z,Cancel\n"
    )
    assert deals_of(file) == [("0992", "007", "1.50", "new"), ("6", None, None, "cancel")]
    assert [row["reason"].split()[0] for row in file.reasons()] == ["lots", "partner", "time", "action"]


def test_settings_say_how_to_read_a_file_with_its_own_headers_and_dates():
    settings = b'columns = { deal_id = "Ref", partner = "Referrer" }\ndate_order = "dmy"\ntimezone = "UTC"'
    reading = read_settings(io.BytesIO(settings), "reading.toml")
    file = read("Ref,Referrer,Lots,Time\n1,north,2,02/03/2026 10:00:00\n", reading=reading)
    assert deals_of(file) == [("1", "north", "2", "new")]
    assert file.rows["valid_us"][0] == to_us(datetime(2026, 3, 2, 10, tzinfo=UTC))
    with pytest.raises(Refused, match="unknown field `colums`"):
        read_settings(io.BytesIO(b"colums = {}"), "reading.toml")
