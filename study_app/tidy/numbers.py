"""How numbers are written, the same in the dashboard, the terminal and the report."""

from collections.abc import Sequence

NO_DATA = "not enough data"
SMALLEST_P = 0.001  # that is written out


def percent(share: float | None) -> str:
    return NO_DATA if share is None else f"{share:.1%}"


def decimal(value: float | None, places: int = 2) -> str:
    return NO_DATA if value is None else f"{value:z,.{places}f}".replace("-", "−")


def signed(value: float | None, places: int = 2) -> str:
    if not value:
        return decimal(value, places)
    return f"{value:+,.{places}f}".replace("-", "−")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NO_DATA
    if round(seconds, 1) < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def p_text(p: float | None) -> str:
    if p is None:
        return NO_DATA
    return f"< {SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < SMALLEST_P else f"p = {p_text(p)}"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(number: int, one: str, several: str | None = None) -> str:
    """Return "1 page" or "2 pages"; given `several`, "1 was" or "2 were"."""
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, leave the other letters as they are."""
    return text[:1].upper() + text[1:]
