"""The words for each value of policy and settings. A value that is not listed is shown under its own name."""

import json
from collections.abc import Sequence
from typing import Any

from escalation.domain.edits import Edit, leaves
from journal.domain.words import words

FIELDS = {
    "size": ("Size", "An exception worth more than this goes to the size queue."),
    "risk": ("Risk", "The cash, or the worth of the position, that changes if the exchange is right."),
    "complexity": ("Complexity", "The number of fills in question."),
    "second_approval": ("Second approval", "A decision on more than this value needs a second person."),
    "unilateral": ("Agent's limit", "Below this value, a verified suggestion may close an exception with no person."),
    "unilateral_daily": (
        "Agents' daily cap",
        "The most value closed so in a UTC day. By default, ten times the limit.",
    ),
    "agents": ("Agents, in turn", 'Each gets what the one before escalates: agents = ["built-in", "model", "outside"]'),
    "agent_minutes": ("Minutes for the agents", "A person then gets the exception."),
    "unilateral_rules": ("Rules that may close alone", 'Such as unilateral_rules = ["alias", "symbol"]'),
    "second_person": (
        "A second person approves",
        "Turn this off for a one-person desk. A lone supervisor can do so alone, as a change of its own.",
    ),
    "correction_minutes": ("Minutes to correct a break", "The deadline once a break is confirmed."),
    "claim_minutes": ("Minutes that a claim lasts", ""),
    "routes": ("Routing table", "The first row that applies decides. An over-fill always goes to a person."),
    "deadline_minutes": ("Deadlines, in minutes", "By queue."),
    "timezone": ("Time zone", "Such as America/New_York."),
    "end_of_day": ("End of day", "Local time. Later fills belong to the next trading day."),
    "calendar": ("Calendar", "A market such as XNYS, or weekdays, or every-day. By default, by the venue's name."),
    "window_multiple": ("Window multiple", "The window is this many times the clock's dispersion."),
    "grace_multiple": ("Grace multiple", "Grace is this many times the dispersion, plus the delivery allowance."),
    "assumed_dispersion_s": ("Assumed dispersion, in seconds", "Used where there is no clock sample."),
    "dispersion_ceiling_s": ("Dispersion ceiling, in seconds", "A worse clock widens the window no further."),
    "symbols": ("Symbol names", 'Theirs, then ours, one a line: "VOD.L" = "VOD"'),
    "currencies": ("Currency names", 'Theirs, then ours: XBT = "BTC"'),
    "id_rules": ("Id rules", 'Each is [[id_rules]], then pattern = "^GW-" and replacement = ""'),
    "key_from_exec_id": ("Find the order by exec id", "For a source that gives no order ids."),
    "contract_sizes": ("Contract sizes", 'Multiplies quantities, by symbol or "*": XRP = 100'),
    "price_scales": ("Price scales", 'Multiplies prices, by symbol or "*": "*" = 0.01'),
    "minor_to_major": (
        "Convert pence before renaming",
        "They are converted anyway, after the currency names apply.",
    ),
    "qty_decimals": ("Quantity decimals", "It rounds quantities to this many places."),
    "price_decimals": ("Price decimals", "It rounds prices to this many places."),
    "average_decimals": ("Average decimals", "It rounds average prices to this many places."),
    "price_tolerance": ("Price tolerance", "The widest applies, one a line: ticks = 1, basis_points = 0.5, cash = 1"),
    "accounts": ("Account names", 'Theirs, then ours, one a line: U101 = "ARB"'),
    "charges_are": ("It writes charges as", "By default, as its first fills showed. A rebate has the other sign."),
    "fee_tolerance": (
        "Fee tolerance",
        "Added up, one a line: cash = 0.5, per_unit = 0.001, basis_points = 0.1",
    ),
    "tariff": ("Tariff", "Used where we state no fee, one a line: per_unit = 0.005, basis_points = 0, minimum = 1"),
    "settle_date_tolerance_days": ("Settlement dates may differ by, in days", ""),
    "unchecked": ("Terms that are not compared", 'Any of: unchecked = ["account", "fee", "settle-date"]'),
    "type": ("Type", "A bond is priced in percent of par. An inverse contract is worth its quantity of the currency."),
    "multiplier": ("Multiplier", "A fill is worth its quantity, times its price, times this."),
    "tick_size": ("Tick size", "For a price tolerance in ticks."),
    "currency": ("Currency", "For rows that give none."),
    "isin": ("ISIN", ""),
    "cusip": ("CUSIP", ""),
    "sedol": ("SEDOL", ""),
    "aliases": ("Aliases", "Its other names, with a semicolon between them."),
    "summary_time": ("Summaries are stamped with", "The time of execution, the order's time, or only the day."),
    "replace_qty": ("A replace gives", "The order's total quantity, or what remains."),
    "order_size": ("Orders are sized in", ""),
    "delivery": ("Delivery", "By default, the way in which it last delivered."),
    "live_allowance_s": ("Live allowance, in seconds", "How long a live source may take to deliver."),
    "statement_due": ("Statement due at", "Local time, on the next business day."),
    "due_from": ("Due every day from", "A date, such as 2026-06-01."),
    "silent_after_s": ("Silent after, in seconds", "A live source that owes fills for this long is in an outage."),
    "heard_between": (
        "Always heard between",
        'Local hours in which silence is an outage: heard_between = ["08:00:00", "16:30:00"]',
    ),
    "heard_at_weekends": ("Heard at weekends too", "And on the market's holidays."),
    "clock_stale_after_s": ("Clock is stale after, in seconds", "With no newer sample."),
    "reading": ("How files are read", 'Such as date_order = "dmy", or [columns] and then qty = "Volume"'),
}


def label(field: str) -> str:
    return FIELDS[field][0] if field in FIELDS else words(field)


def entry_name(group: str, key: str) -> str:
    if group == "sources":
        side, name, venue = json.loads(key)
        return f"{words(side)} at {venue or 'any venue'}" + (f", source {name}" if name else "")
    return "Any other venue" if (group, key) == ("venues", "*") else key


def subject(path: Sequence[str]) -> str:
    if path[0] in ("thresholds", "venues", "sources", "instruments") and len(path) > 1:
        return " · ".join([entry_name(path[0], path[1]), *map(label, path[2:3]), *path[3:]])
    return " · ".join([label(path[0]), *path[1:]])


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value) or "none"
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).removesuffix(".0")


def lines(edits: Sequence[Edit]) -> list[dict[str, str]]:
    return [{"what": subject(e.path), "before": shown(e.before), "after": shown(e.after)} for e in leaves(edits)]
