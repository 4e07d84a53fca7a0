from django.db import models


class StoredFile(models.Model):
    """A workbook that was sent, or a file that was attached. The log has its name and digest, and it never changes."""

    sha256 = models.TextField(primary_key=True)
    content = models.BinaryField()
