"""Keeps the counts of fills by hour, venue and state."""

from collections import Counter

import msgspec

from journal import sql

Changes = Counter[tuple[int, str, str]]

_ADJUST = """
MERGE INTO recon_tally t
USING json_to_recordset(%s::json) AS c (hour_us bigint, venue text, state text, count bigint)
ON (t.hour_us, t.venue, t.state) = (c.hour_us, c.venue, c.state)
WHEN MATCHED AND t.count + c.count = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET count = t.count + c.count
WHEN NOT MATCHED THEN INSERT (hour_us, venue, state, count) VALUES (c.hour_us, c.venue, c.state, c.count)
"""


def adjust(changes: Changes) -> None:
    rows = [
        {"hour_us": hour_us, "venue": venue, "state": state, "count": count}
        for (hour_us, venue, state), count in changes.items()
        if count
    ]
    if rows:
        sql.run(_ADJUST, msgspec.json.encode(rows).decode())
