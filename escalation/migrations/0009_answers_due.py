from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("escalation", "0008_statements"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="case",
            name="case_touched",
        ),
        migrations.AddField(
            model_name="case",
            name="answer_due_at",
            field=models.DateTimeField(help_text="The earliest of those.", null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="answers_due",
            field=models.JSONField(default=dict, help_text="By counterparty that has been asked and has not answered."),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(
                    ("status", "open"),
                    models.Q(
                        ("owner__isnull", False),
                        ("proposal__isnull", False),
                        ("break_reason__isnull", False),
                        ("escalated", True),
                        ("answer_due_at__isnull", False),
                        _connector="OR",
                    ),
                ),
                fields=["id"],
                name="case_touched",
            ),
        ),
    ]
