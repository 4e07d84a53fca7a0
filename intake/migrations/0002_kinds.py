from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("intake", "0001_initial")]

    operations = [
        migrations.AlterField(
            "uploadedfile",
            "kind",
            models.TextField(default="", help_text="One of `intake.kinds`; empty until somebody says."),
        ),
        migrations.AddField("upload", "loaded_as_role", models.TextField(default="operator")),
    ]
