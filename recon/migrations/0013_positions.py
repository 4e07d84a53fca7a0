from django.db import migrations, models

import journal.fields
from journal.immutability import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0012_work_by_instrument"),
    ]

    operations = [
        migrations.CreateModel(
            name="Adjustment",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField(help_text="The clearer's name.")),
                ("source_side", models.TextField()),
                ("date", models.DateField()),
                ("account", models.TextField(null=True)),
                ("symbol", models.TextField(null=True)),
                ("instrument_type", models.TextField(null=True)),
                ("multiplier", journal.fields.ExactField(null=True)),
                ("expiry", models.TextField(null=True)),
                ("strike", journal.fields.ExactField(null=True)),
                ("put_call", models.TextField(null=True)),
                ("isin", models.TextField(null=True)),
                ("cusip", models.TextField(null=True)),
                ("sedol", models.TextField(null=True)),
                ("qty", journal.fields.ExactField()),
                ("kind", models.TextField()),
                ("closes", models.BooleanField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Holding",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField(help_text="The clearer's name.")),
                ("source_side", models.TextField()),
                ("date", models.DateField()),
                ("account", models.TextField(null=True)),
                ("symbol", models.TextField(null=True)),
                ("instrument_type", models.TextField(null=True)),
                ("multiplier", journal.fields.ExactField(null=True)),
                ("expiry", models.TextField(null=True)),
                ("strike", journal.fields.ExactField(null=True)),
                ("put_call", models.TextField(null=True)),
                ("isin", models.TextField(null=True)),
                ("cusip", models.TextField(null=True)),
                ("sedol", models.TextField(null=True)),
                ("qty", journal.fields.ExactField()),
                ("price", journal.fields.ExactField(null=True)),
                ("currency", models.TextField(null=True)),
                ("amount", journal.fields.ExactField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HoldingDay",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField(help_text="The clearer's name.")),
                ("source_side", models.TextField()),
                ("date", models.DateField()),
                ("account", models.TextField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Position",
            fields=[
                (
                    "id",
                    models.BigIntegerField(
                        help_text="Made from its clearer, account and symbol.", primary_key=True, serialize=False
                    ),
                ),
                ("clearer", models.TextField()),
                (
                    "account",
                    models.TextField(help_text="Empty where a record names none, and all accounts are taken together."),
                ),
                ("symbol", models.TextField()),
                ("date", models.DateField(help_text="Of the clearer's latest statement.")),
                ("opening_date", models.DateField()),
                (
                    "from_firm",
                    models.BooleanField(
                        help_text="The opening is the firm's own, and not the clearer's first statement."
                    ),
                ),
                ("opening", journal.fields.ExactField()),
                ("traded", journal.fields.ExactField()),
                ("adjusted", journal.fields.ExactField()),
                ("ours", journal.fields.ExactField()),
                ("theirs", journal.fields.ExactField()),
                ("explained", journal.fields.ExactField()),
                ("rest", journal.fields.ExactField()),
                (
                    "explained_by",
                    models.TextField(help_text="The numbers of those open exceptions, with spaces between.", null=True),
                ),
                ("price", journal.fields.ExactField(null=True)),
                ("opening_price", journal.fields.ExactField(null=True)),
                ("currency", models.TextField(null=True)),
                ("multiplier", journal.fields.ExactField()),
                ("valuation", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="TradedDay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "venue", "day", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("venue", models.TextField()),
                ("day", models.IntegerField()),
                ("signature", models.TextField(help_text="Of all that it was worked out from.")),
                ("flows", models.BinaryField(help_text="Arrow IPC: see recon.domain.positions.frames.FLOWS.")),
            ],
        ),
        append_only("recon_holding", "recon_holdingday", "recon_adjustment"),
    ]
