from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0011_orders_by_key"),
    ]

    operations = [
        migrations.AddField(
            model_name="work",
            name="first_bin",
            field=models.IntegerField(db_default=0, default=0, help_text="How far it has got: see operations.slices."),
        ),
    ]
