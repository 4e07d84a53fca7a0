import gzip
import random

import pytest

from readers.fix import wire
from readers.fix.log import FixLog
from readers.options import ReadOptions
from tests.readers.reading import fix, loaded, refusal, sent, us

FILL = "35=8|11=A|37=O1|17=E1|55=ACME|54=1|38=100|32=10|31=2.5|14=60"
NEW = sent("35=D|11=A|55=ACME|54=1|38=100")
ACK = fix("35=8|150=0|11=A|37=O1|55=ACME|54=1|38=100", at="12:00:01.000")
REPLACE = sent("35=G|11=B|41=A|55=ACME|54=1|38=150", at="12:00:02.000")


def history(*messages):
    orders = loaded("".join(messages), "firm").orders
    columns = ["client_order_id", "orig_client_order_id", "venue_order_id", "qty", "status", "valid_us"]
    return [(*row[:-1], (row[-1] - us("2026-03-02T12:00Z")) / 10**6) for row in orders.select(columns).rows()]


@pytest.mark.parametrize("separator", ["\x01", "|", "^A", ";"])
@pytest.mark.parametrize("between", ["\n", "", "\r\n12:00:01 <incoming> é; "])
def test_any_separator_prefix_or_line_end_is_read(separator, between):
    messages = [fix(f"{FILL}|150=F").strip(), fix("35=0").strip(), fix(f"17=E2|{FILL}|150=F").strip()]
    result = loaded(between.join(messages).replace("|", separator))
    assert result.fills.select("line", "venue", "exec_id", "qty").rows() == [
        (1, "VENUE", "E1", "10"),
        (3, "VENUE", "E2", "10"),
    ]


@pytest.mark.parametrize(
    ("tags", "action"),
    [
        ("150=F", "new"),
        ("20=0|150=1", "new"),
        ("150=F|43=Y|97=Y", "new"),
        ("150=G|19=E0", "correct"),
        ("150=H|19=E0", "bust"),
        ("150=2|19=E0|20=1", "bust"),
        ("150=F|19=E0|20=2", "correct"),
        ("150=2|20=3", None),
        ("150=I", None),
        ("150=7", None),
        ("150=4", None),
        ("150=2|32=0.00", None),
    ],
)
def test_tag_20_then_150_decide_what_a_report_is(tags, action):
    result = loaded(fix(f"{tags}|{FILL}"))
    assert (result.fills["action"].to_list(), result.reasons) == ([action] if action else [], [])


@pytest.mark.parametrize(
    "message",
    [
        fix(f"150=J|{FILL}"),
        fix("35=8|150=F|17=E|55=ACME|54=1|14=10|31=2"),
        fix(f"150=F|54=8|{FILL}"),
        fix("35=AE|17=E|55=ACME|32=1|31=2"),
        fix("35=AE|17=E|55=ACME|32=1|31=2|552=2|54=1|37=1|54=2|37=2"),
        fix(f"{FILL}|150=F")[:60] + "\n",
        fix(f"{FILL}|150=F")[6:],
    ],
)
def test_a_trade_message_that_cannot_be_read_is_quarantined_and_never_skipped(message):
    result = loaded(fix(f"{FILL}|150=F") + message, "firm")
    assert (result.fills.height, result.rejects.select("line", "text").rows()) == (1, [(2, message.strip())])


def test_a_fills_time_is_tag_60_and_failing_that_when_it_was_first_sent():
    tails = ["|60=20260302-11:00:00", "|43=Y|122=20260302-11:30:00", ""]
    fills = loaded("".join(fix(f"{FILL}|150=F{tail}") for tail in tails), timezone="Asia/Tokyo").fills
    assert fills["valid_us"].to_list() == [us(f"2026-03-02T{time}Z") for time in ("11:00", "11:30", "12:00")]


def test_a_spreads_legs_are_marked_and_cme_names_the_instrument_in_107():
    data = fix(f"{FILL}|150=F|442=3|107=ZZH6-ZZM6", "CME") + fix(f"{FILL}|150=F|442=2|107=ZZH6", "CME")
    result = loaded(data, "firm")
    assert result.fills.select("symbol", "leg").rows() == [("ZZH6-ZZM6", False), ("ZZH6", True)]
    assert result.orders["symbol"].to_list() == ["ZZH6-ZZM6"]
    assert loaded(fix(f"{FILL}|150=F|107=Acme Inc")).fills["symbol"].to_list() == ["ACME"]
    assert loaded(fix(f"{FILL}|150=F|48=US01"), columns={"symbol": "48"}).fills["symbol"].to_list() == ["US01"]


def test_trade_capture_reports_are_new_replaced_and_cancelled():
    trade = "35=AE|55=ACME|32=5|31=2|552=2|54=1|37=THEIRS|54=2|37=OURS|11=A"
    data = (
        fix(f"571=R1|17=E1|{trade}") + fix(f"571=R2|17=E2|487=2|572=R1|{trade}") + fix(f"571=R3|487=1|572=R2|{trade}")
    )
    assert loaded(data).fills.select("action", "exec_id", "ref_exec_id", "side", "venue_order_id").rows() == [
        ("new", "E1", None, "sell", "OURS"),
        ("correct", "E2", "E1", "sell", "OURS"),
        ("bust", "R3", "E2", "sell", "OURS"),
    ]


def test_a_log_with_several_counterparties_asks_which_to_read():
    data = fix(f"{FILL}|150=F", "EAST") + fix(f"17=E2|{FILL}|150=F", "WEST")
    assert "'EAST', 'WEST'" in refusal(data)
    assert "several counterparties" in refusal(data, venue="XNYS")
    assert "no trades with 'NORTH'" in refusal(data, counterparty="NORTH")
    assert loaded(data, venue="WEST").fills["exec_id"].to_list() == ["E2"]
    assert loaded(data, counterparty="EAST", venue="XNYS").fills.select("venue", "exec_id").rows() == [("XNYS", "E1")]


def test_an_orders_life_becomes_order_rows():
    replaced = fix("35=8|150=5|11=B|41=A|37=O2|38=150", at="12:00:03.000")
    cancelled = sent("35=F|11=C|41=B") + fix("35=8|150=4|11=C|37=O2", at="12:00:09.000")
    assert history(NEW, ACK, REPLACE, replaced, cancelled) == [
        ("A", None, None, "100", "accepted", 0),
        ("A", None, "O1", "100", "accepted", 0),
        ("B", "A", "O2", "150", "accepted", 2),
        ("C", "B", "O2", "150", "cancelled", 9),
    ]
    assert loaded(NEW + ACK).orders.is_empty()


def test_a_reduction_holds_only_from_its_acceptance():
    accepted = fix("35=8|150=5|11=B|41=A|37=O1|38=50", at="12:00:03.000")
    assert history(NEW, ACK, REPLACE.replace("150", "50"), accepted)[-1] == ("B", "A", "O1", "50", "accepted", 3)


@pytest.mark.parametrize("answer", ["35=9|11=B|41=A|434=2", "35=8|150=8|11=B|41=A", "35=8|150=E|11=B|41=A|38=150"])
def test_a_replace_that_is_rejected_or_pending_changes_nothing(answer):
    assert history(NEW, ACK, REPLACE, fix(answer)) == history(NEW, ACK)


def test_an_order_seen_only_in_reports_is_registered_once_and_no_later_than_its_first_fill():
    fills = [fix(f"{FILL}|150=F", at=at) for at in ("12:00:05.000", "12:00:04.000", "12:00:06.000")]
    assert history(*fills) == [("A", None, "O1", "100", "accepted", 4)]


@pytest.mark.parametrize(
    "pack", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_logon_secrets_are_never_kept(pack):
    data = sent("35=A|553=desk|554=hunter|two|95=6|96=hunter") + fix(f"150=J|{FILL}|925=hunter")
    result = loaded(pack(data))
    assert result.original.decode() == data.replace("hunter|two", "********").replace("hunter", "********")
    assert "hunter" not in str(result.rejects.rows())


def test_a_growing_log_gives_the_same_rows_wherever_it_is_cut():
    data = (NEW + ACK + REPLACE + fix("35=8|150=5|11=B|37=O1", at="12:00:03.000") + fix(f"11=B|{FILL}|150=F")).encode()
    whole, chance = loaded(data, "firm"), random.Random(1)
    for written in (data, data.replace(b"\n", b"")):
        log, chunks, done, size = FixLog("firm", ReadOptions()), [], 0, 0
        while done < len(written):
            size += chance.randint(1, 120)
            block = written[done:size]
            chunks += log.reading(block[: wire.complete_length(block)]).chunks()
            done += wire.complete_length(block)
        for part in ("orders", "fills", "rejects"):
            rows = [row[1:] for chunk in chunks for row in getattr(chunk, part).rows()]
            assert rows == [row[1:] for row in getattr(whole, part).rows()]


def test_cboes_own_message_busts_or_corrects():
    trade = "35=UCC|17=E2|19=E1|55=ACME|54=1|32=10|31=2.5"
    fills = loaded(fix(f"{trade}|20=1") + fix(f"{trade}|20=2|9620=2.6")).fills
    assert fills.select("action", "ref_exec_id", "price").rows() == [("bust", "E1", "2.5"), ("correct", "E1", "2.6")]


def test_fills_in_a_repeating_group_are_fills_unless_they_only_break_one_down():
    group = "1362=2|1363=T11|1364=2.4|1365=4|1363=T12|1364=2.5|1365=6"
    fills = loaded(fix(f"150=I|{FILL}|{group}"), "firm").fills
    assert fills.select("exec_id", "qty", "price").rows() == [("T11", "4", "2.4"), ("T12", "6", "2.5")]
    assert loaded(fix(f"150=F|{FILL}|{group}")).fills.select("exec_id", "qty").rows() == [("E1", "10")]


def test_the_firms_refusal_of_an_execution_changes_only_its_own_books():
    data = fix(f"150=F|{FILL}") + sent("35=Q|37=O1|17=E1|127=E|55=ACME|54=1")
    assert loaded(data, "firm").fills.select("action", "supersedes").rows() == [("new", None), ("bust", "E1")]
    assert loaded(data).fills["action"].to_list() == ["new"]


def test_a_rejected_or_cancelled_trade_capture_report_is_no_fill():
    trade = "35=AE|1003=T1|55=ACME|54=1|32=5|31=2"
    result = loaded(fix(f"939=1|{trade}") + fix(f"939=2|{trade}"))
    assert result.fills.select("action", "supersedes").rows() == [("bust", "T1")]
    assert result.notes.non_trades == {"rejected trade report": 1}


def test_a_spread_traded_as_defined_is_not_a_purchase():
    assert "as defined" in loaded(fix(f"150=F|54=B|{FILL}")).reasons[0]


def test_every_message_is_accounted_for():
    data = "started\n" + fix("35=0") + NEW + ACK + fix(f"150=F|{FILL}") + fix("35=U7|58=hello") + fix("35=U8|32=1|31=2")
    result = loaded(data)
    assert (result.fills["line"].to_list(), result.rejects["line"].to_list()) == ([5], [7])
    kinds = ("line with no message", "session message", "order message", "order status", "message of type U7")
    assert result.notes.non_trades == dict.fromkeys(kinds, 1)


def test_a_log_of_heartbeats_is_refused():
    assert "session message (1)" in refusal(fix("35=0"))


def test_each_desk_behind_one_session_numbers_its_own_orders():
    data = "".join(sent(f"35=D|115={desk}|11=1|55=ACME|54=1|38=100") for desk in "AB")
    assert loaded(data, "firm").orders["session"].to_list() == ["DESK/A", "DESK/B"]


def test_a_fixml_register_is_read_as_its_messages_would_be():
    report = (
        '<TrdCaptRpt RptID="R{0}" TrdID="T1" TransTyp="{0}" LastQty="5" LastPx="4.25" TrdDt="2026-03-02" '
        'TxnTm="2026-03-01T19:00:00-06:00"><Instrmt ID="C" SecTyp="FUT" MMY="202612" Mult="5000" PxQteCcy="USD"/>'
        '<RptSide Side="2" ClOrdID="A"><Pty ID="X" R="1"/><Pty ID="MAIN" R="24"/></RptSide></TrdCaptRpt>'
    )
    data = f'<FIXML><Batch><Hdr SID="CME"/>{report.format(0)}<PosRpt/>{report.format(1)}</Batch></FIXML>'
    result = loaded(data)
    columns = ("venue", "action", "ref_exec_id", "side", "account", "expiry", "multiplier", "valid_us")
    assert result.fills.select(columns).rows() == [
        ("CME", action, target, "sell", "MAIN", "2026-12", "5000", us("2026-03-02T01:00Z"))
        for action, target in (("new", None), ("bust", "T1"))
    ]
    assert (result.format, result.notes.non_trades) == ("fixml", {"message of type PosRpt": 1})
