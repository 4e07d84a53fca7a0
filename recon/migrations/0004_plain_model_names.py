from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recon", "0003_placement_feed_outage")]

    operations = [
        migrations.AlterModelTable("Mark", "recon_mark"),
        migrations.AlterModelTable("Report", "recon_report"),
        migrations.RenameModel("Mark", "BatchStatus"),
        migrations.RenameModel("Report", "ReportedDay"),
        migrations.AlterField(
            "BatchStatus", "batch", models.ForeignKey("journal.batch", models.PROTECT, related_name="statuses")
        ),
    ]
