from django.db import migrations

from journal.immutability import append_only


class Migration(migrations.Migration):
    dependencies = [("journal", "0002_protection"), ("rebates", "0001_initial")]

    operations = [
        append_only(
            "rebates_adjustment",
            "rebates_boundarycheck",
            "rebates_closing",
            "rebates_deal",
            "rebates_partnerversion",
            "rebates_payout",
            "rebates_posting",
            "rebates_programmeversion",
            "rebates_ruling",
        ),
        # A run's ids are read once and deleted, so compressing them would be wasted work.
        migrations.RunSQL("ALTER TABLE rebates_pending ALTER deal_rows SET STORAGE EXTERNAL"),
    ]
