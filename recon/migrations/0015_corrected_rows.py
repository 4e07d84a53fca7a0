from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0014_fills_of_a_day"),
    ]

    operations = [
        migrations.AddField(
            model_name="restatement",
            name="replaced_row_id",
            field=models.BigIntegerField(
                help_text="In a file with order ids, the one row that is replaced.", null=True
            ),
        ),
    ]
