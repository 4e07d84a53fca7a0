from django.db import migrations, models

# Breaks that offset each other are no longer pooled, so every stored book is folded again.
FOLD_AGAIN = f"""
INSERT INTO recon_work (venue, rows, first_us, last_us, only_waiting)
SELECT DISTINCT venue, 0, {-(2**62)}, {2**62}, false FROM recon_book
"""


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0018_books_by_symbol"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="alias",
            name="alias_exec_id",
        ),
        migrations.AddField(
            model_name="alias",
            name="may_carry",
            field=models.BooleanField(
                db_default=True,
                help_text="It is the venue's id of an order that may still be working: see domain.carrying.",
            ),
        ),
        migrations.AddIndex(
            model_name="alias",
            index=models.Index(condition=models.Q(("by_exec_id", True)), fields=["last_day"], name="alias_exec_id_day"),
        ),
        migrations.AddIndex(
            model_name="alias",
            index=models.Index(condition=models.Q(("may_carry", True)), fields=["name"], name="alias_may_carry"),
        ),
        migrations.RunSQL(FOLD_AGAIN, migrations.RunSQL.noop),
    ]
