"""What this package puts on the log."""
