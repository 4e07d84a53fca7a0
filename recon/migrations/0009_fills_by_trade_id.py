from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0008_statements"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="childfill",
            index=models.Index(
                condition=models.Q(("trade_id__isnull", False)), fields=["trade_id"], name="fill_trade_id"
            ),
        ),
    ]
