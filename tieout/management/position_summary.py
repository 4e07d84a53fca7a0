"""What `reconcile` prints about positions."""

from collections.abc import Sequence

from django.db.models import Count, Q

from journal.domain.words import counted
from recon.models import Position
from recon.operations.ingest import Receipt
from recon.queries.positions import Records
from tieout.management.summary import printable


def of_load(receipts: Sequence[Receipt]) -> list[str]:
    lines = [
        f"{receipt.batch.name} holds {counted(count, noun)}."
        for receipt in receipts
        for name, noun in (("positions", "position"), ("adjustments", "adjustment"))
        if (count := receipt.batch.details.get(name))
    ]
    statements = Position.objects.values("clearer", "date", "opening_date", "from_firm").order_by("clearer", "date")
    unexplained, known = Count("id", ~Q(rest=0)), Count("id", Q(rest=0) & ~Q(explained=0))
    for each in statements.annotate(count=Count("id"), open=unexplained, known=known):
        whose = f"{each['clearer']}'s {counted(each['count'], 'position')} on {each['date']}"
        if not each["from_firm"] and each["opening_date"] == each["date"]:
            lines.append(f"{whose}: its first statement, from which later ones are reckoned.")
            continue
        opening = f"{'our own' if each['from_firm'] else 'its statement'} of {each['opening_date']}"
        rolled = ", rolled forward" if each["opening_date"] < each["date"] else ""
        explained = f", and open exceptions on fills explain {each['known']:,} more" if each["known"] else ""
        lines.append(f"{whose} against {opening}{rolled}: {each['open']:,} unexplained{explained}.")
    if day := Records().firms_uncompared():
        lines.append(f"Our own positions for {day} are not compared, since no clearer's for that date are in.")
    return [*map(printable, lines), ""] if lines else []
