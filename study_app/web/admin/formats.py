"""How the admin pages write numbers and times."""

from datetime import UTC, datetime

from trainer.colours import colour

NO_DATA = "–"
FLAG_LABELS = {
    "speeding": "Speeding",
    "straight_lining": "Straight-lining",
    "failed_checks": "Failed checks",
    "knew_none": "Knew none",
    "second_browser": "Second browser",
}


def percent(share: float | None) -> str:
    return NO_DATA if share is None else f"{share:.1%}"


def measure(value: float | None, name: str) -> str:
    return f"{value:.2f}" if name == "mean_rating" and value is not None else percent(value)


def change(value: float, name: str) -> str:
    return (f"{value:+.2f}" if name == "mean_rating" else f"{100 * value:+.1f}").replace("-", "−")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NO_DATA
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def moment(seconds: float | None) -> str:
    return NO_DATA if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


FILTERS = {
    "colour": colour,
    "percent": percent,
    "measure": measure,
    "change": change,
    "duration": duration,
    "moment": moment,
    "thousands": "{:,}".format,
    "flag_label": FLAG_LABELS.get,
}
