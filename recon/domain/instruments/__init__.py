"""What was traded: which rows are in one instrument, and what a unit of it is worth."""
