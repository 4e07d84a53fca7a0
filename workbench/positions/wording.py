from escalation.models import Case
from journal.domain.words import exact
from recon.models import Position


def about(case: Case, position: Position | None) -> str:
    """One sentence on an exception that is about a position."""
    where = f" in account {case.account}" if case.account else ""
    gap = f"{exact(case.qty)} {'more' if case.position > 0 else 'fewer'}"
    if position is None or case.status != Case.Status.OPEN:
        return f"On {case.trade_date}, {case.venue} held {gap} {case.symbol} for us{where} than our books explained."
    explained = f" Open exceptions on fills explain {exact(abs(position.explained))}." if position.explained else ""
    return (
        f"On {position.date}, {case.venue} holds {exact(position.theirs)} {case.symbol} for us{where}, and our books "
        f"say {exact(position.ours)}.{explained} It has {gap} than we can account for."
    )
