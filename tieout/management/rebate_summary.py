"""What `tieout rebates` prints."""

from collections.abc import Iterator

from intake.queries import quarantine
from rebates.domain.exact import plain
from rebates.operations import deals, terms
from rebates.operations.loading import Load
from rebates.queries import holds, periods
from rebates.queries.plans import Plan
from tieout.management.summary import printable, table

SHOWN = 10
PERIODS_SHOWN = 24


def lines(load: Load) -> list[str]:
    return [*_terms(load), *_files(load), *_periods(), *map(printable, _waiting(load))]


def waits_for_a_person() -> bool:
    return holds.holds().exists() or periods.awaiting_approval().exists() or quarantine.of_rebates().exists()


def of_plan(plan: Plan) -> list[str]:
    needs = ["It corrects what deals have earned, so storing it needs --reason."] * plan.is_correction
    return [printable(line) for line in (*plan.lines(), *_warnings(plan), *needs)]


def _warnings(plan: Plan) -> list[str]:
    return [f"Warning: {warning}" for warning in plan.warnings()]


def _terms(load: Load) -> Iterator[str]:
    for receipt in load.terms:
        dated = [change for change in receipt.changes if change.effective_from]
        yield printable(f"{receipt.name}: {len(receipt.changes) or 'nothing'} new or changed.")
        yield from (printable(f"  {change.name} takes effect from {change.effective_from}") for change in dated[:SHOWN])
    if load.plan:
        effect = load.plan.effect.lines() if load.plan.effect.statements else ()
        yield from map(printable, (*effect, *_warnings(load.plan)))
    yield ""


def _files(load: Load) -> list[str]:
    rows = [
        [
            each.name + " (already stored)" * each.loaded_before,
            *(
                f"{count:,}"
                for count in (each.deals, each.cancellations, each.repeats, each.not_deals, each.held, each.unread)
            ),
        ]
        for each in load.deals
    ]
    return (
        table(["Read", "deals", "cancellations", "repeats", "balance rows", "held", "quarantined"], rows)
        if rows
        else []
    )


def _periods() -> list[str]:
    rows = [
        [
            f"{row['programme']} {row['period']}" + (" (closed)" if row["closed"] else ""),
            *(f"{row[name]:,}" for name in ("partners", "all_deals", "all_lots")),
            f"{row['payable']:,} {row['currency']}",
        ]
        for row in periods.periods()[:PERIODS_SHOWN]
    ]
    return table(["Rebates", "partners", "deals", "lots", "payable"], rows) if rows else ["No deal has accrued."]


def _waiting(load: Load) -> Iterator[str]:
    receipts: list[terms.Receipt | deals.Receipt] = [*load.terms, *load.deals]
    for receipt in receipts:
        for unread in receipt.quarantined[:SHOWN]:
            yield f"Quarantined: {receipt.name}, line {unread['line']}: {unread['reason']}"
    for sent in load.deals:
        if sent.dismissed:
            yield f"Dismissed, and not paid: {sent.dismissed:,} in {sent.name}. Restore them under Rebates, Held."
    held = holds.holds()
    for row in holds.described(list(held[:SHOWN])):
        yield f"Held: deal {row.deal.deal_id} ({row.file}, line {row.line}): {row.detail}"
    if count := held.count():
        yield f"{count:,} held in all. They are listed in the workbench, under Rebates."
    if count := quarantine.of_rebates().count():
        yield f"{count:,} quarantined in all. They are listed in the workbench, under Files."
    for each in periods.awaiting_approval()[:SHOWN]:
        change = f"{plain(each.unapproved)} {each.currency}"
        yield f"Awaiting approval: {change} for {each.partner} in {each.period}, which is closed."
