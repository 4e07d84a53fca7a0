"""A matching worker's turn."""

import logging
import time
from datetime import datetime, timedelta

from polars.exceptions import PanicException

from escalation.operations import settling
from intake.operations import faults
from journal import availability, queries, sql
from journal.domain.time import to_us
from recon.operations import folding

logger = logging.getLogger(__name__)

TURN_SECONDS = 2
RETRY_AFTER = timedelta(seconds=30)
_FAULT = "venue:"


def take_turn() -> bool:
    """Folds whatever no other worker is folding, and says whether it ran out of time with work in sight."""
    deadline = time.monotonic() + TURN_SECONDS
    # Looking again after each commit finds the fills that landed meanwhile, whose own message met the lock.
    while time.monotonic() < deadline:
        now = queries.now()
        venues = folding.venues_with_work(to_us(now))
        if not venues:
            return False
        failing = failing_venues()
        folded = _fold([venue for venue in venues if venue not in failing])
        for venue, failed_at in failing.items():
            if now - failed_at >= RETRY_AFTER and _fold([venue]):
                faults.clear(_FAULT + venue)
                folded = True
        if not folded:
            return False
    return True


def failing_venues() -> dict[str, datetime]:
    found = sql.rows("SELECT subject, at FROM intake_fault WHERE starts_with(subject, %s)", _FAULT)
    return {subject.removeprefix(_FAULT): at for subject, at in found}


def _fold(venues: list[str]) -> bool:
    """A venue that cannot be folded keeps its work, and is set aside so that the others go on."""
    if not venues:
        return False
    try:
        settled = settling.settle_round(venues, wait=False)
    except (Exception, PanicException) as error:
        if availability.cause_of(error):
            raise
        if len(venues) > 1:
            return any([_fold([venue]) for venue in venues])  # noqa: C419 (every venue must be tried)
        logger.exception("A venue could not be folded.", extra={"fields": {"venue": venues[0]}})
        faults.record(_FAULT + venues[0], f"Matching of {venues[0]} has stopped: see the worker's log.")
        return False
    if settled.venues:
        logger.info("Folded.", extra={"fields": {"venues": sorted(settled.venues), "fills": settled.fills}})
    return bool(settled.venues)
