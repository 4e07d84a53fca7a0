import io
import json
import random

from rebates.domain.files import plain_deals
from rebates.domain.files.deals import SCHEMA, read_deals

PLAIN = {"deal_id": '"A-1"', "partner": '"north"', "lots": '"0.10"', "time": '"2026-03-02T10:00:00.123Z"'}
NAMES = [
    "7",
    "-7",
    "1.5",
    '"007"',
    '"NULL"',
    '"None"',
    '"1E+5"',
    '" a"',
    '"a b"',
    '""',
    '"é"',
    "null",
    "true",
    "[]",
    '"a\\n"',
]
OTHERS = {
    "deal_id": NAMES,
    "partner": NAMES,
    "symbol": [*NAMES, '"EUR/USD"', '"#AAPL"'],
    "action": ['"new"', '"cancel"', '"Cancel"', '""', "null", "0"],
    "lots": ["1", "0.5", "1.000", '"1.000"', '"12.345"', '"1,5"', "0", '"0.00"', "-1", "1e3", '"01"', '"1."', "null"],
    "time": [
        *map(json.dumps, ("2026-03-02T10:00:00Z", "2026-03-02T10:00:00+05:30", "2026-03-02T10:00:00.5-04:00")),
        *map(json.dumps, ("2026-02-30T10:00:00Z", "2026-03-02T24:00:00Z", "2026-03-02T23:59:60Z", "2026-03-02")),
        *map(json.dumps, ("2099-12-31T23:59:59.999999Z", "2000-01-01T00:00:00Z", "2026-3-02T010:00:00Z")),
        "1772445600",
    ],
    "comment": ['"x"'],
}


def test_whatever_the_quick_way_takes_the_general_reader_reads_the_same(monkeypatch):
    chance, quick, taken = random.Random(1), plain_deals.rows_of, 0
    monkeypatch.setattr(plain_deals, "rows_of", lambda body: None)
    for name, value in ((name, value) for name, values in OTHERS.items() for value in values):
        deals = [PLAIN | {name: value}, *[PLAIN] * chance.randint(0, 1)]
        records = ("{" + ",".join(f'"{key}":{each}' for key, each in deal.items()) + "}" for deal in deals)
        body = f"[{','.join(records)}]".encode()
        if (rows := quick(body)) is not None:
            taken += 1
            general = read_deals(io.BytesIO(body), "deals", live=True)
            assert (rows[SCHEMA.names()].rows(), []) == (general.rows.rows(), general.reasons()), body
    assert taken > 15
