"""Short ways to tell a story about rebates."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

from access.domain.roles import Actor, Role
from rebates.domain.files.deals import read_deals
from rebates.domain.files.partners import read_partners
from rebates.domain.files.programmes import read_programme
from rebates.models import Statement
from rebates.operations import checking, deals, loading
from rebates.queries import exports

SUPERVISOR = Actor("supervisor", Role.SUPERVISOR)
START = datetime(2026, 3, 2, 10, tzinfo=UTC)
DAY = 86_400
STANDARD_TOML = """
name = "standard"
currency = "USD"
period = "month"
timezone = "UTC"
attribute_to = "direct"
tiers = [{ from_lots = "0", per_lot = "5" }, { from_lots = "100", per_lot = "7" }]
"""


def programme(tiers=(("0", "5"), ("100", "7")), **fields):
    usual = {"name": "standard", "currency": "USD", "period": "month", "timezone": "UTC", "attribute_to": "direct"}
    return {**usual, "tiers": [{"from_lots": lots, "per_lot": rate} for lots, rate in tiers], **fields}


def partner(name="north", programme="standard", **fields):
    return {"partner": name, "programme": programme, **fields}


def deal(deal_id, lots, seconds=0, partner="north", **fields):
    time = (START + timedelta(seconds=seconds)).isoformat()
    return {"deal_id": deal_id, "partner": partner, "lots": str(lots), "time": time, **fields}


def cancel(deal_id, seconds=0):
    return deal(deal_id, "", seconds, partner="", action="cancel")


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def files_of(programmes=(), partners=()):
    written = [read_programme(io.BytesIO(json.dumps(each).encode()), "programme", "json") for each in programmes]
    return written, [read_partners(io.BytesIO(as_csv(partners)), "partners.csv")] if partners else []


def agree(programmes=(), partners=()):
    return loading.load(SUPERVISOR, *files_of(programmes, partners)).terms


def store(*rows):
    """Stores the rows and leaves them for the workers. Returns the receipt and the runs."""
    [receipt], runs = deals.store_deals(SUPERVISOR, [read_deals(io.BytesIO(as_csv(rows)), "deals.csv")])
    return receipt, runs


def send(*rows):
    receipt, _ = store(*rows)
    checking.catch_up()
    return receipt


def exported():
    return [line for frame in exports.rebates().frames for line in frame.to_dicts()]


def amounts():
    return {line["deal_id"]: line["amount"] for line in exported()}


def statement(period="2026-03", partner="north"):
    return Statement.objects.get(period=period, partner=partner)
