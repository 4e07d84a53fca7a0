"""From the command line, with files as desks have them and settings alone."""

ORDERS = """Order ID,Ticker,Side,Order Qty,Time
A1,ACME,Buy,300,2026-06-03T14:00:00Z
A2,BOLT,Sell,50,2026-06-03T14:05:00Z
"""
BLOTTER = """Exec ID,Order ID,Ticker,Side,LastQty,LastPx,Time
X1,A1,ACME,Buy,100,10.00,2026-06-03T14:10:00Z
X2,A1,ACME,Buy,200,10.03,2026-06-03T15:20:00Z
X3,A2,BOLT,Sell,50,7.5,2026-06-03T14:06:00Z
"""


def written(folder, **texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [folder / name for name in texts]


def reconcile(tieout, folder, statement, settings):
    orders, blotter, broker, toml = written(folder, orders=ORDERS, blotter=BLOTTER, broker=statement, toml=settings)
    assert tieout("settings", toml).returncode == 0
    inputs = ["--orders", orders, "--firm", blotter, "--exchange", broker]
    done = tieout("reconcile", *inputs, "--venue", "BROKER", "--source", "broker")
    assert done.returncode == 1, done.stdout + done.stderr
    return [(found["client_order_id"], found["causes"]) for found in tieout.export("exceptions")]


def test_a_statement_with_one_line_for_each_order_stamped_when_it_was_placed_ties_out(tieout, tmp_path):
    statement = (
        "Ref;Stock;Shares;Average;Placed\nA1;ACME;300;10,02;03.06.2026 16:00:00\nA2;BOLT;-50;7,6;03.06.2026 16:05:00\n"
    )
    settings = """
        [[sources]]
        name = "broker"
        summary_time = "order"
        reading.timezone = "Europe/Berlin"
        reading.signed_quantities = true
        reading.columns = { client_order_id = "Ref", symbol = "Stock", price = "Average", time = "Placed" }
    """
    assert reconcile(tieout, tmp_path, statement, settings) == [("A2", ["price"])]


def test_an_export_with_trade_ids_and_no_order_ids_takes_its_keys_from_the_other_side(tieout, tmp_path):
    export = """Trade ID,Symbol,B/S,Quantity,Price,Timestamp
X1,ACME,B,100,10,1780495800000
X2,ACME,B,200,10.03,1780500000000
X3,BOLT,S,45,7.5,1780495560000
"""
    found = reconcile(tieout, tmp_path, export, '[[sources]]\nname = "broker"\nkey_from_exec_id = true')
    assert found == [("A2", ["quantity"])]


def test_a_file_loaded_in_the_wrong_zone_is_withdrawn_and_loaded_again(tieout, tmp_path):
    orders, blotter, broker = written(tmp_path, orders=ORDERS, blotter=BLOTTER, broker=BLOTTER.replace("Z\n", "\n"))
    inputs = ["--venue", "BROKER", "--orders", orders, "--firm", blotter]
    assert tieout("reconcile", *inputs).returncode == 1
    assert (
        tieout("reconcile", "--venue", "BROKER", "--exchange", broker, "--timezone", "America/Chicago").returncode == 1
    )
    assert "No loaded file is called" in tieout("withdraw", "other", "--reason", "Wrong zone").stderr
    assert tieout("withdraw", broker, "--reason", "Wrong zone").returncode == 0
    assert tieout("reconcile", "--venue", "BROKER", "--exchange", broker, "--timezone", "UTC").returncode == 0
    assert "broker (withdrawn)" in tieout("files").stdout
    assert tieout("verify").returncode == 0


def test_a_question_about_a_file_is_answered_on_the_command_line(tieout, tmp_path):
    blotter, statement = written(
        tmp_path,
        blotter="Date,Time,Order ID,Ticker,B/S,Qty,Price\n03/06/2026,14:10:00,A1,ACME,B,100,10\n"
        "03/06/2026,14:20:00,A2,BOLT,B,5,7\n",
        statement="Time,Client Ref,Symbol,Side,Qty,Dealt at\n2026-06-03 14:10:00,A1,ACME,Buy,100,10\n",
    )
    run = ["reconcile", "--firm", blotter, "--exchange", statement, "--infer-orders", "--venue=X", "--timezone=UTC"]
    run += ["--set", "exchange.columns.price=Dealt at"]
    asked = tieout(*run)
    assert (asked.returncode, "--set date_order=VALUE" in asked.stderr) == (2, True)
    answered = tieout(*run, "--set", "date_order=dmy")
    assert answered.returncode == 1, answered.stderr
    assert [found["client_order_id"] for found in tieout.export("exceptions")] == ["A2"]
    assert "1. BOLT at X: no-exchange-fill" in answered.stdout
