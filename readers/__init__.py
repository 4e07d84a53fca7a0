"""Turns the files that desks have into typed rows. Nothing here imports Django."""
