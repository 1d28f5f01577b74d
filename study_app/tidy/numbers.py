"""How numbers are written, the same in the dashboard, the terminal and the report."""

from collections.abc import Sequence

NO_DATA = "not enough data"


def level(value: float | None, *, share: bool = True) -> str:
    if value is None:
        return NO_DATA
    return f"{value:.1%}" if share else f"{value:.2f}"


def signed(value: float | None, *, share: bool = True) -> str:
    """Return a difference: of shares, in percentage points."""
    if value is None:
        return NO_DATA
    text = f"{100 * value:+.1f}" if share else f"{value:+.2f}"
    return text.replace("-", "−") if value else text[1:]


def span(low: float | None, high: float | None, *, share: bool = True) -> str:
    return NO_DATA if low is None else f"{level(low, share=share)} to {level(high, share=share)}"


def signed_span(low: float | None, high: float | None, *, share: bool = True) -> str:
    return NO_DATA if low is None else f"{signed(low, share=share)} to {signed(high, share=share)}"


def p_text(p: float | None) -> str:
    if p is None:
        return NO_DATA
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
