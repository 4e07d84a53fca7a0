from django.db import migrations

from journal.immutability import append_only

# The first release left these rows neither paid nor held.
UNSEEN_ROWS = """
INSERT INTO rebates_hold (id, cause, detail)
SELECT id, 'unmatched-cancellation', 'It cancels a deal that has not come.' FROM rebates_deal c
WHERE action = 'cancel' AND NOT EXISTS (SELECT FROM rebates_deal WHERE deal_id = c.deal_id AND action = 'new')
UNION ALL
SELECT d.id, 're-booked', 'It has the id of a deal that was cancelled.'
FROM rebates_deal d JOIN rebates_deal c ON c.deal_id = d.deal_id AND c.action = 'cancel'
WHERE d.action = 'new' AND (d.conflicts OR (c.id < d.id AND c.valid_us < d.valid_us))
  AND NOT EXISTS (SELECT FROM rebates_ruling WHERE held_row = d.id)
ON CONFLICT (id) DO UPDATE SET cause = excluded.cause, detail = excluded.detail
"""
OPEN_BELOW_ZERO = (
    "UPDATE rebates_statement SET carried_forward = total, total = total * 0 WHERE total < 0 AND NOT closed"
)


class Migration(migrations.Migration):
    dependencies = [("rebates", "0004_corrections")]

    operations = [
        append_only("rebates_carryforward", "rebates_restoration"),
        migrations.RunSQL([UNSEEN_ROWS, OPEN_BELOW_ZERO]),
    ]
