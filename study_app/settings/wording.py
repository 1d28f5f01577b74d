"""Default texts that participants read."""


def N_(text: str) -> str:
    """Mark a text for Babel to extract. It is stored in English, and translated where it is shown."""
    return text
