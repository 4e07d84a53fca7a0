from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0015_corrected_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="restatement",
            name="in_doubt",
            field=models.BooleanField(
                help_text="The file omits that row, but may be an extract, so it counts.", null=True
            ),
        ),
    ]
