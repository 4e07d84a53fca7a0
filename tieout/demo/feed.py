"""Goes on trading in real time, so that the Today page moves."""

import json
import secrets
from collections import defaultdict, deque
from datetime import datetime, timedelta

from access.domain.roles import Actor, FeedScope, Role
from intake.operations import receiving
from journal.domain.time import to_us
from recon.domain.settings import EXCHANGE, FIRM
from recon.operations.reported_days import DEFAULT_SOURCE
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario

# The other venues go on sending files.
LIVE_VENUES = ("XNAS", "XCME", "CRYPTO")
SESSION = timedelta(hours=1)
FILLS_PER_SESSION = 25_000


class Feed:
    def __init__(self) -> None:
        self._sessions: deque[deque[tuple[int, str, dict[str, str]]]] = deque()
        self._next_session: datetime | None = None

    def send_due(self, now: datetime) -> bool:
        """Sends what has happened by now, or else a heartbeat, and says whether anything was stored."""
        if self._next_session is None or now >= self._next_session:
            self._begin_session(now)
        due = defaultdict(list)
        # A session's late corrections overlap the next session.
        for rows in self._sessions:
            while rows and rows[0][0] <= to_us(now):
                _, kind, record = rows.popleft()
                due[record["venue"], kind].append(record)
        while not self._sessions[0] and len(self._sessions) > 1:
            self._sessions.popleft()
        for venue in LIVE_VENUES:
            for kind in ("clock", "orders", "firm", "exchange"):
                what = "fills" if kind in ("firm", "exchange") else kind
                if what == "fills" or (venue, kind) in due:
                    scope = FeedScope(EXCHANGE if kind == "exchange" else FIRM, venue, DEFAULT_SOURCE)
                    body = json.dumps(due.get((venue, kind), [])).encode()
                    receiving.accept(Actor("feed:demo", Role.FEED, scope), what, body)
        return bool(due)

    def _begin_session(self, now: datetime) -> None:
        scenario = Scenario(
            seed=secrets.randbelow(10**9), fills=FILLS_PER_SESSION, date=now.date(), opens=now.time(), duration=SESSION
        )
        rows = ((row.written_us, row.kind, row.record()) for row in Day(scenario).rows())
        self._sessions.append(deque(row for row in rows if row[2]["venue"] in LIVE_VENUES))
        self._next_session = now + SESSION
