"""The dashboard's charts, as coordinates from 0 to 100 that a template draws in SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, inf

import numpy as np
from numpy.typing import ArrayLike

from study_app.analysis.stats.ratios import Level
from study_app.storage.overview import Finishers
from study_app.tidy.measures import Measure
from study_app.tidy.numbers import duration
from study_app.web.admin.formats import moment
from study_app.web.admin.progress import Progress

MOMENTS = 80
BINS = 12
LONGEST_IN_MEDIANS = 3


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]  # each arm's SVG points
    x_labels: Sequence[str]
    y_labels: Sequence[str]  # from the top down


def recruitment(finishers: Finishers, arms: Sequence[str]) -> Chart:
    """Finishers so far, from the first one's consent to the last one's end."""
    first, last = float((finishers.finished_at - finishers.seconds).min()), float(finishers.finished_at.max())
    moments = np.linspace(first, last, MOMENTS)
    ends = {arm: np.sort(finishers.finished_at[finishers.tallies.arm == arm]) for arm in arms}
    counts = {arm: times.searchsorted(moments, "right") for arm, times in ends.items()}
    return _counts_chart(counts, [moment(first), f"{moment(last)} UTC"])


def durations(finishers: Finishers, arms: Sequence[str], *, pooled: bool) -> Chart:
    """A histogram's outline per arm, or one for all. The last bin holds the long tail of those who paused."""
    longest = max(1.0, LONGEST_IN_MEDIANS * float(np.median(finishers.seconds)))
    seconds = finishers.seconds.clip(0, longest)
    groups = {"all arms": seconds} if pooled else {arm: seconds[finishers.tallies.arm == arm] for arm in arms}
    counts = {name: np.histogram(group, BINS, (0, longest))[0] for name, group in groups.items()}
    edges = np.linspace(0, 100, BINS + 1).repeat(2)[1:-1]
    labels = ["0", duration(longest / 2), f"{duration(longest)} or more"]
    return _counts_chart({arm: bins.repeat(2) for arm, bins in counts.items()}, labels, edges)


def funnel(arms: Mapping[str, Progress], pages: Mapping[str, int]) -> Chart:
    """The share of each arm that has not dropped out, along its path of so many `pages`."""
    lines = {
        name: _points(np.array(arm.remaining(pages[name])) / arm.flow.assigned)
        for name, arm in arms.items()
        if arm.flow.assigned
    }
    return Chart(lines, ["Consent", "Last page"], ["100%", "50%", "0"])


def full_bar(measure: Measure, cells: Mapping[str, Level]) -> float:
    """The value that fills a bar: the end of the outcome's scale or, where it has none, the largest value."""
    if measure.kind != "time" and 0 < measure.bounds[1] < inf:
        return measure.bounds[1]
    return max((abs(cell.value) for cell in cells.values() if cell.value), default=1)


def _counts_chart(counts: Mapping[str, np.ndarray], x_labels: Sequence[str], x: ArrayLike | None = None) -> Chart:
    top = 2 * ceil(max(1, *(int(values.max()) for values in counts.values())) / 2)
    lines = {arm: _points(values / top, x) for arm, values in counts.items()}
    return Chart(lines, x_labels, [f"{top:,}", f"{top // 2:,}", "0"])


def _points(heights: np.ndarray, x: ArrayLike | None = None) -> str:
    across = np.linspace(0, 100, len(heights)) if x is None else np.asarray(x)
    return " ".join(f"{left:.1f},{100 - 100 * height:.1f}" for left, height in zip(across, heights, strict=True))
