import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("escalation", "0010_lone_exceptions"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="case",
            index=models.Index(django.db.models.functions.text.Upper("symbol"), name="case_symbol"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("unknown_id__isnull", False)), fields=["unknown_id"], name="case_unknown_id"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(condition=models.Q(("kind", "over-fill")), fields=["id"], name="case_over_fill"),
        ),
    ]
