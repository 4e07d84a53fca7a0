from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0016_omitted_rows"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="book",
            name="book_awaits",
        ),
        migrations.AddIndex(
            model_name="book",
            index=models.Index(condition=models.Q(("awaited__isnull", False)), fields=["awaited"], name="book_awaits"),
        ),
    ]
