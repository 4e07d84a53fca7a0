from journal.domain.words import exact
from rebates.queries import partners
from workbench.kit.charts import Chart, Series


def progress_chart(standing: partners.Standing) -> Chart | None:
    """The period's volume, against the highest tiers that it has reached and the next one."""
    statement, programme = standing.statement, standing.programme
    points = partners.volume_over_time(statement)
    if not points:
        return None
    first_us, last_us = statement.starts_us or points[0][0] - 1, points[-1][0]
    reached = programme.tier_at(statement.lots)
    lines = [
        Series(
            f"{exact(tier.per_lot, programme.places)} {programme.currency} from {exact(tier.from_lots)}",
            [(first_us, tier.from_lots), (last_us, tier.from_lots)],
            shape="dashed",
            tone="muted" if number <= reached else "warn",
        )
        for number, tier in enumerate(programme.tiers)
        if max(1, reached - 1) <= number <= reached + 1
    ]
    label = f"{statement.partner} has {exact(statement.lots)} lots in {statement.period}"
    return Chart(label, [Series("Volume", [(first_us, 0), *points], "area", "accent"), *lines], "lots", height=220)
