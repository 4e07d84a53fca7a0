"""What one feed may send. Past any of these, a request is refused and nothing of it is stored."""

BODY_BYTES = 32 << 20
ROWS_PER_BATCH = 50_000
FILLS_PER_ORDER = 200_000  # Both sides together.
REQUESTS_PER_MINUTE = 6_000
