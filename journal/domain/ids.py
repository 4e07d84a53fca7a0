def is_id(text: str) -> bool:
    """Whether text is a whole number that fits a bigint, as every id and version does."""
    return text.isdecimal() and len(text) <= 18
