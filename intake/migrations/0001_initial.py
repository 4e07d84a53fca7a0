import django.db.models.deletion
from django.db import migrations, models

from journal.adoption import adopting


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("journal", "0003_entry_actor"),
    ]

    operations = adopting(
        {
            "alerts_alert": "intake_alert",
            "alerts_delivery": "intake_delivery",
            "alerts_notice": "intake_notice",
            "live_bookmark": "intake_bookmark",
            "live_fault": "intake_fault",
            "live_pulse": "intake_pulse",
            "files_upload": "intake_upload",
            "files_uploadedfile": "intake_uploadedfile",
            "files_piece": "intake_piece",
        },
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event", models.TextField(unique=True)),
                ("kind", models.TextField()),
                ("text", models.TextField()),
                ("path", models.TextField()),
                ("raised_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("log", models.TextField(primary_key=True, serialize=False)),
                ("offset", models.BigIntegerField()),
                ("lines", models.BigIntegerField()),
                ("fingerprint", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Fault",
            fields=[
                ("subject", models.TextField(primary_key=True, serialize=False)),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "kind", "case_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("kind", models.TextField()),
                ("case_id", models.BigIntegerField()),
                ("venue", models.TextField()),
                ("at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("queue", models.TextField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("created_by", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.TextField(
                        choices=[("draft", "Draft"), ("queued", "Queued"), ("matching", "Matching"), ("done", "Done")],
                        db_index=True,
                        default="draft",
                    ),
                ),
                ("loaded_by", models.TextField(default="")),
                ("complete", models.BooleanField(default=True, help_text="Its fills have no grace.")),
                ("infer_orders", models.BooleanField(default=False)),
                ("rows_stored", models.BigIntegerField(default=0)),
                ("refusal", models.TextField(default="", help_text="Why the last attempt to load it stored nothing.")),
            ],
        ),
        migrations.CreateModel(
            name="UploadedFile",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("size", models.BigIntegerField()),
                (
                    "kind",
                    models.TextField(
                        default="", help_text="orders, firm, exchange or clock; empty until somebody says."
                    ),
                ),
                ("source", models.TextField(default="")),
                (
                    "reading",
                    models.JSONField(
                        default=dict, help_text="Reading options, over those that are saved for the source."
                    ),
                ),
                ("already_stored", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to="journal.batch"),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="intake.upload"
                    ),
                ),
            ],
            options={
                "ordering": ("id",),
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="intake.uploadedfile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("channel", models.TextField()),
                ("due_at", models.DateTimeField()),
                ("attempts", models.IntegerField(default=0)),
                ("last_error", models.TextField(default="")),
                ("delivered_at", models.DateTimeField(null=True)),
                (
                    "alert",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="deliveries", to="intake.alert"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("delivered_at", None)), fields=["due_at"], name="delivery_due")
                ],
            },
        ),
    )
