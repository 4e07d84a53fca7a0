from django.db import migrations, models

from journal.adoption import adopting


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = adopting(
        {"review_savedview": "workbench_savedview"},
        migrations.CreateModel(
            name="SavedView",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("owner", models.TextField()),
                ("name", models.TextField()),
                ("query", models.TextField(help_text="The list's query string.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("owner", "name"), name="one_view_of_a_name")],
            },
        ),
    )
