"""What storing any file has in common: its original, and the rows that could not be read."""

from collections.abc import Sequence

import msgspec

from journal import batches, originals
from journal.models import Batch
from rebates.domain.files.parsed import USUAL, ParsedFile
from rebates.operations import writing
from recon.models import QuarantinedRow
from recon.queries.stored import is_withdrawn


def fingerprint_of(file: ParsedFile) -> str:
    # The first release had no options for partners, and what it loaded must still be recognised.
    manner = None if (file.kind, file.options) == ("partners", USUAL) else file.options
    return batches.fingerprint(originals.sha256(file.original()), [file.kind, manner])


def loaded_as(fingerprint: str, drafts: Sequence[batches.Draft] = ()) -> int | None:
    """The batch that already holds this file, read in this way."""
    in_hand = next((draft.id for draft in drafts if draft.fingerprint == fingerprint), None)
    known = list(Batch.objects.filter(fingerprint=fingerprint).values_list("id", flat=True))
    if in_hand or not known:
        return in_hand
    return Batch.objects.filter(id__in=known).exclude(is_withdrawn()).order_by("id").values_list("id", flat=True).last()


def begin(file: ParsedFile, fingerprint: str) -> batches.Draft:
    draft = writing.draft(file.name, file.format, fingerprint)
    draft.keep_original(file.original())
    options = msgspec.to_builtins(file.options)
    draft.details = {
        "kind": file.kind,
        "options": options,
        **file.notes.as_details(),
        "quarantined": file.rejects.height,
    }
    writing.add(draft, QuarantinedRow, file.rejects)
    return draft
