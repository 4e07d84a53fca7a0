"""When a quiet feed is a silent one. A desk that is not trading has nothing to send, and that is no outage."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from recon.domain.calendars import Calendar
from recon.domain.findings import Cause, Finding
from recon.domain.settings import EXCHANGE, FIRM, SourceSettings, SourceSide

# A feed that is heard again keeps its exceptions for as long as it closes one at least this often.
REPLAY_PATIENCE = timedelta(seconds=30)


def owing_side(finding: Finding) -> SourceSide | None:
    """The side whose silence alone would explain a finding."""
    if finding.causes == [Cause.NO_EXCHANGE_FILL]:
        return EXCHANGE
    is_venues = not any(fill.firm for fill in finding.fills)
    # Orders travel on the firm's feed too, so without it the venue's fills find no order.
    return (
        FIRM
        if finding.causes == [Cause.NO_FIRM_FILL] or (finding.causes == [Cause.UNREGISTERED] and is_venues)
        else None
    )


def is_silent(
    heard_at: datetime,
    owed_since: datetime | None,
    now: datetime,
    source: SourceSettings,
    zone: str,
    calendar: Calendar,
) -> bool:
    """It has been quiet for too long while it owed fills, or during the hours in which it must be heard."""
    patience = timedelta(seconds=source.silent_after_s)
    if owed_since and heard_at < owed_since and now - heard_at >= patience:
        return True
    expected_since = _hours_began(now, source, ZoneInfo(zone), calendar)
    return expected_since is not None and now - max(heard_at, expected_since) >= patience


def _hours_began(now: datetime, source: SourceSettings, zone: ZoneInfo, calendar: Calendar) -> datetime | None:
    """The start of the source's hours that `now` lies in. They may run past midnight."""
    if source.heard_between is None:
        return None
    opens, closes = source.heard_between
    today = now.astimezone(zone).date()
    for day in (today, today - timedelta(days=1)):
        start = datetime.combine(day, opens, zone)
        end = datetime.combine(day + timedelta(days=closes <= opens), closes, zone)
        if start <= now < end and (source.heard_at_weekends or calendar.is_business_day(day)):
            return start
    return None
