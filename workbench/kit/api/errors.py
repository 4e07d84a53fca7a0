import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig
from rest_framework.response import Response
from rest_framework.views import exception_handler

from journal import availability
from journal.errors import Conflict, Forbidden, Missing, Refused, TooLarge

logger = logging.getLogger(__name__)

RETRY_SOON = {"Retry-After": "1"}
_STATUSES = {Forbidden: 403, Missing: 404, Conflict: 409, TooLarge: 413}


def status_of(refusal: Refused) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 400)


def unavailability(error: BaseException | None) -> str | None:
    """What to tell a sender whose request failed for want of the store. Health checks hear of it too."""
    if not (cause := availability.cause_of(error)):
        return None
    logger.warning(cause, extra={"fields": {"error": error}})
    availability.note_failure()
    return f"{cause} Try again."


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        error = TooLarge("The request's body is too large.")
    if answer := unavailability(error):
        return Response({"detail": answer}, 503, headers=RETRY_SOON)
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=status_of(error))
    return exception_handler(error, context)
