"""The address at which people reach the workbench, for links in messages."""

from django.conf import settings

_LAST_SERVED = "address"


def remember(address: str) -> None:
    """The workers are other processes, and could not otherwise know the web server's port."""
    (settings.TIEOUT_HOME / _LAST_SERVED).write_text(address.rstrip("/"))


def to(path: str) -> str:
    served = settings.TIEOUT_HOME / _LAST_SERVED
    return str(settings.TIEOUT_URL or (served.read_text() if served.exists() else "http://127.0.0.1:8000")) + path
