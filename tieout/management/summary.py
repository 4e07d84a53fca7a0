"""What `reconcile` prints."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_EVEN, Decimal
from typing import Any

from escalation.queries import cases, risk
from intake.queries import quarantine
from readers.contract import in_words
from recon.domain import states
from recon.domain.numbers import EXACT, plain
from recon.operations.ingest import Receipt
from recon.queries import books

_ROWS_SHOWN = 10
_NO_IDENTIFIER = (
    "Some fills name no order. If their file has a column for it, take the file out (`tieout files`,\n"
    "`tieout withdraw`) and load it again, as with --set exchange.columns.client_order_id=HEADER."
)
_STATES = {
    **{letter: f"matched {shape.replace('-', ' ')}" for shape, letter in states.OF_SHAPE.items()},
    states.WAITING: "waiting",
    states.EXCEPTION: "in an exception",
    states.CLOSED: "closed by a decision",
    states.DUPLICATE: "repeated",
    states.VOID: "busted or corrected",
}


def of_load(receipts: Sequence[Receipt]) -> list[str]:
    if not receipts:
        return ["No file of trades was named, so these are the books as they stand.", ""]
    counts = ("orders", "fills", "samples", "quarantined")
    rows = [
        [
            receipt.batch.name + (" (already stored)" if receipt.already_stored else ""),
            *(f"{receipt.batch.details[name]:,}" for name in counts),
        ]
        for receipt in receipts
    ]
    lines = table(["Read", "orders", "fills", "clock samples", "quarantined"], rows)
    notes = [
        printable(f"{label}: {batch.name}: {in_words(batch.details[name])}.")
        for batch in {receipt.batch: None for receipt in receipts}
        for name, label in (("non_trades", "Not trades"), ("unread", "Left empty, as they could not be read"))
        if name in batch.details
    ]
    lines += [*notes, ""] if notes else []
    for batch in {receipt.batch: None for receipt in receipts if receipt.batch.details["quarantined"]}:
        waiting = quarantine.still_quarantined().filter(batch_id=batch.id)
        shown = waiting.order_by("line")[:_ROWS_SHOWN]
        lines += [printable(f"Quarantined: {batch.name}, line {row.line}: {row.reason}") for row in shown]
        if (more := waiting.count() - _ROWS_SHOWN) > 0:
            lines.append(f"Quarantined: {more:,} more in {printable(batch.name)}.")
        lines.append("")
    if any(receipt.batch.details["inferred"] for receipt in receipts):
        lines += ["Orders were inferred from the firm's fills, so over-fills are not checked.", ""]
    return lines


def of_files(batches: Iterable[Any]) -> list[str]:
    from intake.kinds import KINDS  # It loads the rebates' readers, which `reconcile` has no use for.

    rows = [
        [
            batch.name + (" (withdrawn)" if batch.withdrawn else ""),
            str(batch.id),
            batch.details["kind"],
            f"{batch.at:%Y-%m-%d %H:%M}",
            KINDS[batch.details["kind"]].contents(batch.details),
            f"{batch.details.get('quarantined', 0):,}",
        ]
        for batch in batches
    ]
    return table(["File", "number", "holds", "loaded (UTC)", "read", "quarantined"], rows)


def of_books() -> list[str]:
    counts = books.counts_by_state()
    always = (*states.OF_SHAPE.values(), states.DUPLICATE)
    rows = [[name, f"{counts.get(s, 0):,}"] for s, name in _STATES.items() if counts.get(s) or s in always]
    lines = table(["Fills in the books", f"{sum(counts.values()):,}"], rows)
    if not (causes := cases.open_by_cause()):
        return [*lines, "No open exceptions."]
    rows = [[f"{kind}: {why}", f"{count:,}"] for kind, why, count in causes]
    lines += table(["Open exceptions", f"{sum(count for _, _, count in causes):,}"], rows)
    lines += _due_first()
    if any("no-identifier" in why for _, why, _ in causes):
        lines += [_NO_IDENTIFIER, ""]
    if suggested := cases.open_by_suggestion():
        rows = [[action, f"{count:,}"] for action, count in suggested]
        lines += table(["Agents' answers", f"{sum(count for _, count in suggested):,}"], rows)
    rows = [
        [row["currency"] or "(no currency)", f"{row['count']:,}", _amount(row["gross_value"]), _amount(row["net_cash"])]
        for row in risk.state()
    ]
    return lines + table(["Risk", "exceptions", "gross value", "net cash"], rows)[:-1]


def _due_first() -> list[str]:
    rows = [
        [
            f"{case.id}. {case.symbol} at {case.venue}: {', '.join(case.causes)}",
            printable(case.client_order_id or case.unknown_id or ""),
            plain(case.qty),
            printable(f"{_amount(case.value)} {case.currency or ''}".strip()),
        ]
        for case in cases.still_open().order_by("due_at", "-value", "id")[:_ROWS_SHOWN]
    ]
    return table(["Due first", "order", "quantity", "value"], rows)


def _amount(number: Decimal) -> str:
    cents = number.quantize(Decimal("0.01"), ROUND_HALF_EVEN, EXACT)
    return f"{cents:,}" if abs(cents) >= 1 or cents == number else plain(number)


def table(header: list[str], rows: list[list[str]]) -> list[str]:
    cells = [header, *([f"  {printable(row[0])}", *row[1:]] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    return [*("  ".join([row[0].ljust(max(widths[0], 40)), *map(str.rjust, row[1:], widths[1:])]) for row in cells), ""]


def printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
