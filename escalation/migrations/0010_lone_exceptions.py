from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("escalation", "0009_answers_due"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="all_legs",
            field=models.BooleanField(help_text="Each of its fills is a leg of a spread.", null=True),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("kind", "unknown-key"), ("status", "open")),
                fields=["venue", "symbol"],
                name="case_unknown_key",
            ),
        ),
    ]
