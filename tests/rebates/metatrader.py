"""A history report laid out as the MetaTrader 5 terminal saves one: UTF-16, with sections, spans and hidden cells."""

DEALS = """2026.03.01 08:00:00|901||balance||||||0.00|0.00|0.00|100 000.00|100 000.00|Deposit
2026.03.02 09:30:00|902|EURUSD|buy|in|60|1.08500|801||-210.00|0.00|0.00|0.00|99 790.00|
2026.03.02 11:15:20|903|EURUSD|sell|out|60|1.08750|802||-210.00|0.00|0.00|15 000.00|114 580.00|tp 1.0875
2026.04.01 00:30:00|904|XAUUSD|buy|in|0.25|2 301.45|803||-0.88|0.00|0.00|0.00|114 579.12|
2026.04.01 09:00:00|905|XAUUSD|sell|out|0.25|2 305.10|804||-0.88|0.00|-1.20|91.25|114 668.29|"""
_HIDDEN = 8  # The column "Cost".


def _section(title, header, rows, hidden=None):
    def line(cells, look, form="{}"):
        marked = (
            f"""<td{' class="hidden"' * (at == hidden)} nowrap>{form.format(cell)}</td>"""
            for at, cell in enumerate(cells.split("|"))
        )
        return f"<tr {look}>{''.join(marked)}</tr>\r\n"

    return (
        f'<tr align="center"><th colspan="14" style="height: 25px"><div><b>{title}</b></div></th></tr>\r\n'
        + line(header, 'align="center" bgcolor="#E5F0FC"', "<b>{}</b>")
        + "".join(line(row, 'bgcolor="#FFFFFF" align="right"') for row in rows.splitlines())
        + '<tr><td nowrap style="height: 10px"></td></tr>\r\n'
    )


def report():
    return (
        '<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01//EN" "http://www.w3.org/TR/html4/strict.dtd">\r\n'
        "<html><head><title>5001: Demo - Trade History Report</title>"
        '<style type="text/css">.hidden { display: none; }</style>'
        '</head><body><div align="center"><table cellspacing="1" cellpadding="3" border="0">\r\n'
        '<tr align="center"><td colspan="14"><div><b>Trade History Report</b><br></div></td></tr>\r\n'
        '<tr align="left"><th colspan="4" nowrap>Account:</th>'
        '<th colspan="10"><b>5001&nbsp;(USD,&nbsp;demo,&nbsp;Hedge)</b></th></tr>\r\n'
        '<tr align="left"><th colspan="4" nowrap>Date:</th><th colspan="10"><b>2026.04.02 10:00</b></th></tr>\r\n'
        + _section(
            "Positions",
            "Time|Position|Symbol|Type|Volume|Price|S / L|T / P|Time|Price|Commission|Swap|Profit",
            "2026.03.02 09:30:00|801|EURUSD|buy|60|1.08500||1.08750|2026.03.02 11:15:20|1.08750|-420.00|0.00|15 000.00",
        )
        + _section(
            "Orders",
            "Open Time|Order|Symbol|Type|Volume|Price|S / L|T / P|Time|State|Comment",
            "2026.03.02 09:30:00|801|EURUSD|buy|60 / 60|market|||2026.03.02 09:30:00|filled|",
        )
        + _section(
            "Deals",
            "Time|Deal|Symbol|Type|Direction|Volume|Price|Order|Cost|Commission|Fee|Swap|Profit|Balance|Comment",
            DEALS,
            _HIDDEN,
        )
        + '<tr align="right"><td nowrap colspan="8"></td><td><b>-421.76</b></td></tr>\r\n'
        '<tr align="right"><td colspan="3">Balance:</td><td colspan="2"><b>114 668.29</b></td></tr>\r\n'
        "</table></div></body></html>"
    ).encode("utf-16")
