"""Formats that hold rows and columns. Each reader gives a `Table` of text and knows nothing of trading."""
