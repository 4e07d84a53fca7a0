import json
from datetime import timedelta

import pytest

from intake.operations import matching
from journal import queries
from tests.books import VENUE


class Desk:
    """Both sides of one venue sending through the API, with a worker that takes its turn when asked."""

    def __init__(self, cast, monkeypatch):
        self.feeds = {"firm": cast.feed_for("trading-system", VENUE), "exchange": cast.feed_for("exchange", VENUE)}
        self.ahead = timedelta()
        real_now = queries.now
        monkeypatch.setattr(queries, "now", lambda: real_now() + self.ahead)

    def post(self, side, what, rows):
        body = rows if isinstance(rows, bytes) else json.dumps(rows)
        return self.feeds[side].api.post(f"/api/v1/feed/{what}/", body, content_type="application/json")

    def send(self, **rows_by_kind):
        """Takes orders=, firm=, exchange= and clock=, and then lets the worker work."""
        for kind, rows in rows_by_kind.items():
            side, what = (kind, "fills") if kind in self.feeds else ("firm", kind)
            response = self.post(side, what, rows)
            assert response.status_code == 200, response.content
        matching.take_turn()

    def wait(self, seconds):
        """Moves the workers' clock on. What is stored afterwards still bears the real time."""
        self.ahead += timedelta(seconds=seconds)
        matching.take_turn()


@pytest.fixture
def desk(cast, monkeypatch):
    return Desk(cast, monkeypatch)
