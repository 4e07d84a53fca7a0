from django.db import migrations, models

from journal.immutability import append_only


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0007_work_of_decisions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Restatement",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField(help_text="Or the clearer's name.")),
                ("source_side", models.TextField()),
                ("source", models.TextField()),
                ("trade_date", models.DateField(help_text="As the rows give it, whatever the settings.")),
                ("first_us", models.BigIntegerField()),
                ("last_us", models.BigIntegerField()),
                ("account", models.TextField(null=True)),
                ("replaced_batch_id", models.BigIntegerField(db_index=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StatementDay",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("batch_id", models.BigIntegerField()),
                ("line", models.BigIntegerField()),
                ("venue", models.TextField(help_text="Or the clearer's name.")),
                ("source_side", models.TextField()),
                ("source", models.TextField()),
                ("trade_date", models.DateField(help_text="As the rows give it, whatever the settings.")),
                ("first_us", models.BigIntegerField()),
                ("last_us", models.BigIntegerField()),
                ("is_clearer", models.BooleanField()),
                (
                    "is_stated",
                    models.BooleanField(help_text="The rows state the date. Otherwise it is that of their times."),
                ),
                ("timed", models.BooleanField()),
                ("accounts", models.TextField(help_text="As the file names them, with tabs between.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="book",
            name="awaited",
            field=models.TextField(help_text="The clearers' statements that its fills wait for.", null=True),
        ),
        migrations.AddField(
            model_name="book",
            name="day_keys",
            field=models.TextField(help_text="How a statement's day finds it: see domain.statements.index.", null=True),
        ),
        migrations.AddField(
            model_name="work",
            name="day_key",
            field=models.TextField(help_text="It only bears on the books whose day keys contain this.", null=True),
        ),
        migrations.AddField(
            model_name="work",
            name="every_venue",
            field=models.BooleanField(db_default=False, default=False, help_text="A statement spans all venues."),
        ),
        migrations.AlterField(
            model_name="ruling",
            name="kind",
            field=models.TextField(
                choices=[
                    ("link", "Link"),
                    ("alias", "Alias"),
                    ("close", "Close"),
                    ("close-across", "Close Across"),
                    ("close-for", "Close For"),
                    ("accept", "Accept"),
                ]
            ),
        ),
        migrations.AddIndex(
            model_name="book",
            index=models.Index(condition=models.Q(("awaited__isnull", False)), fields=["id"], name="book_awaits"),
        ),
        append_only("recon_statementday", "recon_restatement"),
    ]
