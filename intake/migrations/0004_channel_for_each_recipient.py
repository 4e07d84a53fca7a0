from typing import Any

from django.conf import settings
from django.db import migrations, models


def owe_mail_to_each_recipient(apps: Any, _: Any) -> None:
    deliveries = apps.get_model("intake", "Delivery").objects
    owed = deliveries.filter(channel="email", delivered_at=None)
    for delivery in owed:
        for address in settings.TIEOUT_ALERT_EMAILS:
            deliveries.create(alert_id=delivery.alert_id, channel=f"email to {address}", due_at=delivery.due_at)


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0003_recognition"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="channel_paused_until",
            field=models.DateTimeField(help_text="As its receiver asked, with Retry-After.", null=True),
        ),
        migrations.RunPython(owe_mail_to_each_recipient),
    ]
