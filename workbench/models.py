from django.db import models


class SavedView(models.Model):
    """A person's name for a filtered list. It is a bookmark, so it is not on the log."""

    id = models.BigAutoField(primary_key=True)
    owner = models.TextField()
    name = models.TextField()
    query = models.TextField(help_text="The list's query string.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["owner", "name"], name="one_view_of_a_name"),)
