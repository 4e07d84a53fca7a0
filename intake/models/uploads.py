"""An upload waits outside the books. Once it is loaded, it serves only to recognise later files like its own."""

from django.db import models

from journal.models import Batch


class Upload(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        AWAITING_APPROVAL = "awaiting-approval"  # Never stored: it is a draft with a pending proposal.
        QUEUED = "queued"
        MATCHING = "matching"
        DONE = "done"

    id = models.BigAutoField(primary_key=True)
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    state = models.TextField(choices=State, default=State.DRAFT, db_index=True)
    loaded_by = models.TextField(default="")
    loaded_as_role = models.TextField(default="operator")
    complete = models.BooleanField(default=True, help_text="Its fills have no grace.")
    infer_orders = models.BooleanField(default=False)
    remember = models.BooleanField(default=False, help_text="Later files like its own are read in the same way.")
    approval = models.BigIntegerField(null=True, help_text="The approved proposal under which it is being loaded.")
    rows_stored = models.BigIntegerField(default=0)
    refusal = models.TextField(default="", help_text="Why the last attempt to load it stored nothing.")


class UploadedFile(models.Model):
    id = models.BigAutoField(primary_key=True)
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.TextField()
    size = models.BigIntegerField()
    kind = models.TextField(default="", help_text="One of `intake.kinds`; empty until somebody says.")
    source = models.TextField(default="")
    reading = models.JSONField(default=dict, help_text="Reading options, over those that are saved for the source.")
    sha256 = models.TextField(default="", help_text="Of its bytes, as a batch would keep them.")
    header = models.JSONField(default=list)
    header_is_plain = models.BooleanField(default=True, help_text="It was found without the reading options.")
    follows = models.ForeignKey("self", models.SET_NULL, null=True, help_text="The earlier file that it was set like.")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True)
    already_stored = models.BooleanField(default=False)

    class Meta:
        ordering = ("id",)


class Piece(models.Model):
    """Part of a file that waits to be loaded. It is in the database so that any machine's worker can read it."""

    id = models.BigAutoField(primary_key=True)
    file = models.ForeignKey(UploadedFile, models.CASCADE, related_name="pieces")
    data = models.BinaryField()
