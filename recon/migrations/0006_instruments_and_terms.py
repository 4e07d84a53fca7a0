import django.contrib.postgres.fields
from django.db import migrations, models

from journal.immutability import append_only

# Symbols are now spelt one way and values have multipliers, so every stored book is folded again.
FOLD_AGAIN = f"""
INSERT INTO recon_work (venue, rows, first_us, last_us, only_waiting)
SELECT DISTINCT venue, 0, {-(2**62)}, {2**62}, false FROM recon_book
"""


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0005_instruments_terms_and_dates"),
    ]

    operations = [
        migrations.AddField(
            model_name="work",
            name="symbols",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                help_text="It only renames or sizes these instruments.",
                null=True,
                size=None,
            ),
        ),
        migrations.CreateModel(
            name="AccountNote",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField()),
                ("source_side", models.TextField()),
                ("source", models.TextField()),
                ("account", models.TextField()),
            ],
            options={
                "indexes": [models.Index(fields=["account"], name="account_note_name")],
            },
        ),
        migrations.CreateModel(
            name="InstrumentNote",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField()),
                ("source_side", models.TextField()),
                ("source", models.TextField()),
                ("symbol", models.TextField()),
                ("year", models.IntegerField()),
                ("currency", models.TextField(null=True)),
                ("expiry", models.TextField(null=True)),
                ("strike", models.TextField(null=True)),
                ("put_call", models.TextField(null=True)),
                ("isin", models.TextField(null=True)),
                ("cusip", models.TextField(null=True)),
                ("sedol", models.TextField(null=True)),
                ("instrument_type", models.TextField(null=True)),
                ("multiplier", models.TextField(null=True)),
                ("amount_multiplier", models.TextField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["symbol"], name="instrument_note_symbol")],
            },
        ),
        append_only("recon_accountnote", "recon_instrumentnote"),
        migrations.RunSQL(FOLD_AGAIN, migrations.RunSQL.noop),
    ]
