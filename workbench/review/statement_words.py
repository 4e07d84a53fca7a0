"""What the page of an exception says where a statement bears on it."""

from django.utils.text import get_text_list

from escalation.models import Case
from escalation.queries.records import SideBySide, rounded
from recon.domain.findings import Cause
from recon.domain.numbers import from_units
from workbench.kit import formats
from workbench.review.sentence import trade


def about(case: Case, records: SideBySide) -> str | None:
    """None where the usual sentence says it as well."""
    if not records.finding or not (statement := records.finding.statement):
        return None
    named, valued, who = records.finding.fills, records.finding.valued, " and ".join(case.sources or ())
    ours, theirs = [fill for fill in valued if fill.firm], [fill for fill in valued if not fill.firm]
    where = f" in {case.account}" if case.account else ""
    if statement.shown_day:
        account = f" in {statement.shown_account}" if Cause.ACCOUNT in case.causes else ""
        day = f" on {statement.shown_day}" if Cause.TRADE_DATE in case.causes else ""
        return f"We booked {trade(ours)}{where} on {case.trade_date}, but {who} shows it{account}{day}."
    if (ours and theirs) or not valued:
        return None
    rivals = sum(fill.firm == bool(ours) for fill in named) > len(valued)
    doubt = " More than one fill has those figures, so all of them are named." if rivals else ""
    if ours:
        return f"We booked {trade(ours)}{where}, and the statement of {who} for {case.trade_date} lacks it.{doubt}"
    if Cause.QUANTITY in case.causes:
        return f"{who} shows {trade(theirs)}{where} more than we booked, as if it had counted one of our trades twice."
    return f"{who} shows {trade(theirs)}{where} on {case.trade_date}, and we have not booked it.{doubt}"


def mending(case: Case, records: SideBySide) -> str:
    statement = records.finding and records.finding.statement
    if statement and statement.shown_day:
        changes = {
            f"move it to {statement.shown_account}": Cause.ACCOUNT in case.causes,
            f"date it {statement.shown_day}": Cause.TRADE_DATE in case.causes,
        }
        return get_text_list([change for change, wanted in changes.items() if wanted], "and") + "."
    trades = [
        f"{each.action} a {each.side} of {formats.exact(from_units(each.qty))} {each.symbol} "
        f"at {formats.price(rounded(each.price))}"
        for each in records.mending
    ]
    return ", and ".join(trades) + "." if trades else ""
