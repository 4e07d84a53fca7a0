from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_scored_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="lease",
            name="look_ups",
            field=models.IntegerField(default=0),
        ),
    ]
