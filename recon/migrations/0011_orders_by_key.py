from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recon", "0010_live_tails"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="orderevent",
            index=models.Index(condition=models.Q(("key__isnull", False)), fields=["key"], name="order_brought_key"),
        ),
    ]
