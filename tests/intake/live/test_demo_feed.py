from datetime import UTC, datetime, timedelta

from escalation.operations import settling
from intake.queries import health
from tests import books
from tieout.demo import feed


def test_the_demos_feed_keeps_both_sides_trading_from_one_session_into_the_next(db, monkeypatch):
    monkeypatch.setattr(feed, "FILLS_PER_SESSION", 300)
    monkeypatch.setattr(feed, "LIVE_VENUES", ("XNAS", "XCME"))
    trading, opens, matched = feed.Feed(), datetime(2026, 3, 2, 23, tzinfo=UTC), []
    for hours in range(3):
        trading.send_due(opens + timedelta(hours=hours))
        settling.settle()
        matched.append(list(books.states().values()).count("matched"))
    assert matched[0] < matched[1] < matched[2]
    assert [state.state for state in health.overview().feeds] == ["live"] * 4
