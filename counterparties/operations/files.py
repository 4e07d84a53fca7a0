import hashlib

from counterparties.models import StoredFile
from escalation.domain.case_events import KeptFile


def keep(name: str, content: bytes) -> KeptFile:
    """Put what it returns on the log, in the same transaction."""
    digest = hashlib.sha256(content).hexdigest()
    StoredFile.objects.bulk_create([StoredFile(digest, content)], ignore_conflicts=True)
    return KeptFile(name, len(content), digest)
