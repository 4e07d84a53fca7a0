import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("escalation", "0007_took_over_from"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="account",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="side",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="sources",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                help_text="The records that differ from the firm's.",
                null=True,
                size=None,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="statement",
            field=models.TextField(help_text="The source with no order ids in whose day it lies, if any.", null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="trade_date",
            field=models.DateField(null=True),
        ),
    ]
