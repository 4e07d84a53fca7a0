import django.contrib.postgres.fields
import django.contrib.postgres.indexes
from django.db import migrations, models

VIEW = """
CREATE OR REPLACE VIEW recon_placement AS
SELECT place.fill_id, book.id AS book_id, place.letter, nullif(place.match_id, 0) AS match_id,
       book.venue, book.first_us, book.last_us, book.states AS letters,
       CASE WHEN book.is_order THEN book.subject END AS key
FROM recon_book book, unnest({fill_ids}, {match_ids}, string_to_array(book.states, NULL)) AS place (fill_id, match_id, letter)
"""
WHOLE = """
CASE WHEN cardinality(book.{0}) < octet_length(book.states)
THEN ARRAY(SELECT unnest(s.{0}) FROM recon_segment s WHERE s.book_id = book.id ORDER BY position) || book.{0}
ELSE book.{0} END
"""


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0009_fills_by_trade_id"),
    ]

    operations = [
        migrations.CreateModel(
            name="Segment",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "book_id", "position", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("book_id", models.BigIntegerField()),
                ("position", models.IntegerField(help_text="Of its first fill, in the book's lists.")),
                ("fill_ids", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
                (
                    "match_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
            ],
        ),
        migrations.AddField(
            model_name="work",
            name="only_windows",
            field=models.BooleanField(db_default=False, default=False, help_text="It is a clock sample."),
        ),
        migrations.AddField(
            model_name="work",
            name="sampled_us",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.BigIntegerField(),
                db_default=[],
                default=list,
                help_text="Some of its rows' times.",
                size=None,
            ),
        ),
        migrations.CreateModel(
            name="LiveTail",
            fields=[
                ("book_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("venue", models.TextField()),
                (
                    "signatures",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), help_text="Of the fills that it can take in.", size=None
                    ),
                ),
                ("made_us", models.BigIntegerField()),
                ("until_us", models.BigIntegerField(help_text="Nothing after this bears on a settled fill.")),
                (
                    "due_us",
                    models.BigIntegerField(
                        help_text="If the book's differs, something has changed under the tail.", null=True
                    ),
                ),
                ("layout", models.BigIntegerField()),
                ("content", models.BinaryField()),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(
                        fastupdate=False, fields=["signatures"], name="tail_signatures"
                    ),
                    models.Index(fields=["venue", "made_us"], name="tail_age"),
                ],
            },
        ),
        migrations.RunSQL(VIEW.format(fill_ids=WHOLE.format("fill_ids"), match_ids=WHOLE.format("match_ids"))),
    ]
