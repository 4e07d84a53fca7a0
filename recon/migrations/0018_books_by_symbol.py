import django.contrib.postgres.indexes
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0017_books_by_what_they_await"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="book",
            index=django.contrib.postgres.indexes.BrinIndex(
                autosummarize=True,
                fields=["symbol"],
                name="book_symbol",
                opclasses=["text_bloom_ops"],
                pages_per_range=32,
            ),
        ),
    ]
