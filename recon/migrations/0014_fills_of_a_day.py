import django.contrib.postgres.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0013_positions"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="childfill",
            index=models.Index(
                condition=models.Q(("action", "new"), _negated=True),
                fields=["venue", "valid_us"],
                name="fill_amendments",
            ),
        ),
        migrations.AddIndex(
            model_name="childfill",
            index=django.contrib.postgres.indexes.BrinIndex(
                autosummarize=True, fields=["batch_id", "valid_us"], name="fill_batch_time"
            ),
        ),
    ]
