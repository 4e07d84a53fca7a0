from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("rebates", "0002_protection"), ("recon", "0002_protection")]

    operations = [
        # The rows keep their ids and columns, so the digests on the log still vouch for them.
        migrations.RunSQL(
            [
                "INSERT INTO recon_quarantinedrow (id, batch_id, line, reason, text) "
                "SELECT id, batch_id, line, reason, text FROM rebates_unreadrow",
                "DELETE FROM rebates_hold WHERE cause = 'unreadable'",
            ]
        ),
        migrations.DeleteModel("UnreadRow"),
        migrations.RenameModel("Pending", "PendingRun"),
        migrations.RenameModel("Withdrawal", "PendingReversal"),
        migrations.AlterModelTable("Ruling", "rebates_ruling"),
        migrations.RenameModel("Ruling", "HoldDecision"),
    ]
