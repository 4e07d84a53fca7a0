"""The files that rebates are accrued from: their columns, and how each is read."""
