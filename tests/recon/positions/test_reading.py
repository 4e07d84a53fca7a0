import pytest

from journal.errors import Refused
from recon.models import Adjustment, ChildFill, Holding, QuarantinedRow
from tests.recon.positions.desk import TRADED, differences, figures, load

pytestmark = pytest.mark.django_db

FLEX = """<FlexQueryResponse><FlexStatements><FlexStatement accountId="P1" toDate="{day}">
<OpenPositions>{positions}</OpenPositions>{more}</FlexStatement></FlexStatements></FlexQueryResponse>"""
OPTION = 'assetCategory="OPT" symbol="ACME  261218C00060000" multiplier="100"'


def held():
    return {row.symbol: str(row.qty) for row in Holding.objects.exclude(symbol=None)}


def flex(day, *positions, more=""):
    rows = "".join(f'<OpenPosition accountId="P1" currency="USD" reportDate="{day}" {each} />' for each in positions)
    return FLEX.format(day=day, positions=rows, more=more)


@pytest.mark.parametrize(
    "text",
    [
        "As Of Date,Ticker,Position; 14-Dec-2026,A,1200; 14-Dec-2026,B,-30",
        'COB,Symbol,L/S,Quantity; 20261214,A,Long,"1,200.00"; 20261214,B,Short,30',
        "date,symbol,Long/Short,qty; 2026-12-14,A,L,1200; 2026-12-14,B,S,-30",
        "Business Date,Symbol,Long,Short; 12/14/2026,A,1200,0; 12/14/2026,B,,30",
        "date,symbol,qty,Level Of Detail; 2026-12-14,A,1200,SUMMARY; 2026-12-14,A,600,LOT; 2026-12-14,A,600,LOT;"
        "2026-12-14,B,-30,SUMMARY",
    ],
)
def test_a_holding_is_signed_however_it_is_written(text):
    load(positions=text)
    assert {symbol: qty.removesuffix(".00") for symbol, qty in held().items()} == {"A": "1200", "B": "-30"}


def test_a_file_with_no_date_gets_a_question_that_a_setting_answers():
    with pytest.raises(Refused, match=r"no column for date.*defaults\.date"):
        load(positions="symbol,qty; A,1")
    load(positions="symbol,qty; A,1", answered=["defaults.date=2026-12-14"])
    assert str(Holding.objects.get().date) == "2026-12-14"


def test_a_holding_that_is_there_twice_gets_a_question():
    twice = "2026-12-14,P1,A,10,1,USD; 2026-12-14,P2,A,10,1,USD; 2026-12-14,P1,A,5,1,USD"
    with pytest.raises(Refused, match=r"lines 2 and 4 both hold A .* `add_repeated_holdings`"):
        load(positions=twice)
    assert not Holding.objects.exists()
    load(positions=twice, answered=["add_repeated_holdings=true"])
    assert figures("A")[1] == "15"


def test_a_row_that_contradicts_itself_is_quarantined():
    load(positions="date,symbol,L/S,qty; 2026-12-14,A,L,-5; 2026-12-14,B,L,many; 2026-12-14,C,S,1")
    assert (held(), QuarantinedRow.objects.count()) == ({"C": "-1"}, 2)


def test_a_statements_own_rows_adjust_positions_and_are_no_trades():
    opening = {"ACME": 1000, "BOLT": 500, "CRUX": 70, "BOLT 18DEC26 40 C": 3, "CRUX 18DEC26 9 P": -2}
    load(positions="; ".join(f"2026-12-17,P1,{symbol},{qty},1,USD" for symbol, qty in opening.items()))
    rows = (
        f"{TRADED},type; 2026-12-18,P1,ACME,,1000,,USD,Stock Split; 2026-12-18,P1,BOLT,buy,300,40,USD,Exercise;"
        "2026-12-18,P1,BOLT 18DEC26 40 C,,3,,USD,Exercise; 2026-12-18,P1,CRUX 18DEC26 9 P,,2,0,USD,Expired;"
        "2026-12-18,P1,CRUX,,70,,USD,Transfer Out; 2026-12-18,P1,USD,,5000,,USD,Transfer In"
    )
    load(clearing=rows, positions="2026-12-18,P1,ACME,2000,1,USD; 2026-12-18,P1,BOLT,800,1,USD")
    assert (differences(), Adjustment.objects.count(), ChildFill.objects.count()) == ({}, 5, 0)
    load(clearing=rows + "; 2026-12-18,P1,ACME,,0,,USD,Dividend")
    assert differences() == {}, "a second file with the same rows adjusts nothing twice"


def test_a_flex_reports_positions_and_what_moved_them():
    share = 'assetCategory="STK" symbol="ACME" markPrice="61"'
    load(positions=flex("2026-12-17", f'{OPTION} position="100" markPrice="1"', 'symbol="BOLT" position="10"'))
    trade = '<Trade accountId="P1" currency="USD" transactionType="BookTrade" notes="Ex" tradeDate="2026-12-18" '
    report = flex(
        "2026-12-18",
        f'{share} position="10000" levelOfDetail="SUMMARY"',
        f'{share} position="10000" levelOfDetail="LOT"',
        'symbol="BOLT" position="34"',
        more=f'<Trades>{trade} {OPTION} quantity="-100" tradePrice="0" buySell="SELL" />'
        f'{trade} symbol="ACME" quantity="10000" tradePrice="60" buySell="BUY" /></Trades>'
        "<CorporateActions>"
        '<CorporateAction accountId="P1" symbol="BOLT" type="FS" reportDate="20261218" quantity="20" />'
        "</CorporateActions>"
        '<Transfers><Transfer accountId="P1" symbol="BOLT" date="20261218" quantity="4" /></Transfers>',
    )
    load(positions=report)
    assert (differences(), figures("ACME")) == ({}, ("10000", "10000", "0", "0"))
    load(clearing=report)
    assert (differences(), ChildFill.objects.count(), QuarantinedRow.objects.count()) == ({}, 0, 0)
    load(positions=flex("2026-12-21"))
    assert differences() == {"P1 ACME": "-10000", "P1 BOLT": "-34"}
