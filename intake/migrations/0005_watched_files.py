from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0004_channel_for_each_recipient"),
    ]

    operations = [
        migrations.CreateModel(
            name="WatchedFile",
            fields=[
                ("subject", models.TextField(primary_key=True, serialize=False)),
                ("kind", models.TextField()),
                ("changed", models.FloatField(help_text="Its time of last change, in seconds since 1970.")),
                ("size", models.BigIntegerField()),
            ],
        ),
    ]
