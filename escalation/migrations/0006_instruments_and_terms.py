from decimal import Decimal

from django.db import migrations, models

import journal.fields


class Migration(migrations.Migration):
    dependencies = [
        ("escalation", "0005_queue_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="multiplier",
            field=journal.fields.ExactField(default=Decimal("1")),
        ),
        migrations.AddField(
            model_name="case",
            name="other_positions",
            field=models.JSONField(default=dict, help_text="By symbol, where the sides name different instruments."),
        ),
        migrations.AddField(
            model_name="case",
            name="valuation",
            field=models.TextField(default="priced", help_text="Priced, inverse, or of unknown size."),
        ),
    ]
