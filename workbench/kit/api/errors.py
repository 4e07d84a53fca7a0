import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from journal.errors import Conflict, Forbidden, Missing, Refused, TooLarge

logger = logging.getLogger(__name__)

_STATUSES = {Forbidden: 403, Missing: 404, Conflict: 409, TooLarge: 413}


def status_of(refusal: Refused) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(refusal, kind)), 400)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        error = TooLarge("The request's body is too large.")
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database is not available.", extra={"fields": {"error": error}})
        return Response({"detail": "The database is not available. Try again."}, 503, headers={"Retry-After": "1"})
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=status_of(error))
    return exception_handler(error, context)
