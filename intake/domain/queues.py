"""Separate queues, so that slow work on one never delays another."""

QUEUES = ("matching", "agents", "rebates", "upkeep")
