import django.db.models.deletion
from django.db import migrations, models

from journal.adoption import adopting

VIEW = """
DROP VIEW IF EXISTS browse_placement;
CREATE VIEW recon_placement AS
SELECT place.fill_id, book.id AS book_id, place.letter, nullif(place.match_id, 0) AS match_id,
       book.venue, book.first_us, book.last_us, book.states AS letters,
       CASE WHEN book.is_order THEN book.subject END AS key
FROM recon_book book,
     unnest(book.fill_ids, book.match_ids, string_to_array(book.states, NULL)) AS place (fill_id, match_id, letter)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0002_protection"),
    ]

    operations = adopting(
        {"feeds_feed": "recon_feed", "feeds_outage": "recon_outage"},
        migrations.RunSQL(VIEW),
        migrations.CreateModel(
            name="Placement",
            fields=[
                (
                    "fill",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="recon.childfill",
                    ),
                ),
                ("letter", models.TextField()),
                ("match_id", models.BigIntegerField(null=True)),
                ("venue", models.TextField()),
                ("first_us", models.BigIntegerField()),
                ("last_us", models.BigIntegerField()),
                ("letters", models.TextField()),
                ("key", models.TextField(null=True)),
            ],
            options={
                "managed": False,
            },
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("venue", models.TextField()),
                ("side", models.TextField()),
                ("source", models.TextField()),
                ("heard_at", models.DateTimeField(help_text="Its last orders, fills or heartbeat.", null=True)),
                ("minute", models.DateTimeField(help_text="The start of the minute in which `requests` were counted.")),
                ("requests", models.IntegerField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("venue", "side", "source"), name="feed_once")],
            },
        ),
        migrations.CreateModel(
            name="Outage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("began_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("owed", models.IntegerField(help_text="The exceptions that it held when it last changed.")),
                (
                    "changed_at",
                    models.DateTimeField(help_text="When it was last silent, or last made progress with its replay."),
                ),
                (
                    "feed",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="outages", to="recon.feed"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("ended_at", None)), fields=("feed",), name="one_open_outage"
                    )
                ],
            },
        ),
    )
