from django.db import migrations, models

from journal.immutability import append_only


class Migration(migrations.Migration):
    initial = True

    dependencies = [("journal", "0002_protection")]

    operations = [
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                ("sha256", models.TextField(primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
            ],
        ),
        append_only("counterparties_storedfile"),
    ]
