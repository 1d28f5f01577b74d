"""The report's figures. They carry no date and no random id, so the same export gives the same files."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from textwrap import fill

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from study_app.analysis import paper
from study_app.analysis.measures import MEASURES
from study_app.analysis.report.wording import stamp
from study_app.analysis.results import Results
from study_app.analysis.stats.inference import Contrast, Pooled
from study_app.analysis.tables import LABELS, TABLE4_MEASURES, TABLE5_MEASURES
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import NO_DATA
from trainer.colours import colour

INK, MUTED, FAINT = "#1f2933", "#616e7c", "#d9dde3"
WIDTH = 7.0  # inches: the text of a two-column paper
STYLE = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.hashsalt": "gslim",
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#eceef1",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Picture:
    caption: str
    files: dict[str, bytes]  # by format


def pictures(results: Results, formats: Sequence[str]) -> dict[str, Picture]:
    """Return the figures by file name; none without a participant."""
    if not results.outcomes.participants:
        return {}
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an arm's name in another script; the tables have it
        interval = f"95% {'live ' * results.interim}intervals"
        drawn = {
            "table4": (_levels(results, TABLE4_MEASURES, paper.TABLE4), "Table 4, with 95% intervals."),
            "table5": (_levels(results, TABLE5_MEASURES, paper.TABLE5), "Table 5, with 95% intervals."),
            "contrasts": (_forest(results), f"Differences, with {interval}. A square marks the primary contrast."),
            "positions": (_positions(results), "Positive feedback by the order shown, with 95% intervals."),
        }
        return {name: Picture(text, _saved(figure, stamp(results), formats)) for name, (figure, text) in drawn.items()}


def _saved(figure: Figure, label: str, formats: Sequence[str]) -> dict[str, bytes]:
    if label:
        figure.suptitle(label.capitalize(), x=0.99, ha="right", color="#b3261e", fontsize=9)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # one layout serves all formats
    files = {}
    for kind in formats:
        figure.savefig(buffer := io.BytesIO(), format=kind, metadata=UNDATED[kind])
        files[kind] = buffer.getvalue()
    return files


def _panels(measures: Sequence[str], rows: Sequence[str]) -> tuple[Figure, dict[str, Axes]]:
    lines, rows = ceil(len(measures) / 2), [fill(row, 28) for row in rows]
    row_height = 0.24 + 0.14 * max(row.count("\n") for row in rows)
    figure = Figure(figsize=(WIDTH, 0.55 + lines * (0.65 + row_height * len(rows))), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, hspace=0.08)  # type: ignore[union-attr, call-arg]
    panels = {name: figure.add_subplot(lines, 2, place) for place, name in enumerate(measures, 1)}
    for place, (name, axes) in enumerate(panels.items()):
        axes.set_title(LABELS[name])
        axes.grid(axis="x")
        axes.set_yticks(range(len(rows)), [""] * len(rows) if place % 2 else rows)
        axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure, panels


def _point(axes: Axes, row: int, value: float | None, interval: Pooled | Contrast, tint: str, marker: str) -> None:
    if value is None:
        axes.text(
            0.5,
            row,
            NO_DATA,
            transform=axes.get_yaxis_transform(),
            ha="center",
            va="center",
            color=MUTED,
            backgroundcolor="white",
            fontsize=8,
        )
        return
    if interval.low is not None and interval.high is not None:
        axes.plot([interval.low, interval.high], [row, row], color=tint, linewidth=2)
    axes.plot(value, row, marker, color=tint, markersize=6, clip_on=False)
    if interval.low is None:  # a bare point would look exact
        axes.annotate("no interval", (value, row), (6, -2.5), textcoords="offset points", color=MUTED, fontsize=7)


def _levels(results: Results, measures: Sequence[str], printed: Mapping[str, Mapping[str, float]]) -> Figure:
    cells = {name: row for name, row in results.outcomes.cells.items() if measures[0] in row}
    figure, panels = _panels(measures, list(cells))
    diamond = {"marker": "D", "color": INK, "markerfacecolor": "none", "markersize": 4, "linestyle": ""}
    for measure, axes in panels.items():
        for row, (name, each) in enumerate(cells.items()):
            _point(axes, row, each[measure].value, each[measure], colour(name), "o")
            if name in printed:
                axes.add_line(Line2D([printed[name][measure]], [row + 0.27], **diamond))  # type: ignore[arg-type]
        axes.set_xlim(MEASURES[measure].bounds)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2.5, 10]))
        if MEASURES[measure].is_share:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    if printed.keys() & cells.keys():
        ours = Line2D([], [], color=INK, marker="o", linewidth=2, label="This study, with its 95% interval")
        theirs = Line2D([], [], label=f"The paper's study ({paper.PARTICIPANTS} people)", **diamond)  # type: ignore[arg-type]
        figure.legend(handles=[ours, theirs], loc="outside lower center", ncols=2, frameon=False)
    return figure


def _forest(results: Results) -> Figure:
    contrasts = results.outcomes.contrasts
    pairs = list(dict.fromkeys((each.first, each.second) for each in contrasts))
    outcomes = [name for name in MEASURES if any(each.outcome == name for each in contrasts)]
    figure, panels = _panels(outcomes, [" − ".join(pair) for pair in pairs])
    for measure, axes in panels.items():
        axes.axvline(0, color=INK, linewidth=0.8)
        for each in (each for each in contrasts if each.outcome == measure):
            row = pairs.index((each.first, each.second))
            tint = colour(each.second if each.first == CONTROL else each.first)
            _point(axes, row, each.difference, each, tint, "s" if each.primary else "o")
        share = MEASURES[measure].is_share
        alike = [each for each in contrasts if MEASURES[each.outcome].is_share == share]
        reach = max(abs(end or 0) for each in alike for end in (each.low, each.difference, each.high))
        axes.set_xlim(-1.1 * (reach or 0.1), 1.1 * (reach or 0.1))
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        if share:
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        axes.set_xlabel("percentage points" if share else "stars", fontsize=8)
    return figure


def _positions(results: Results) -> Figure:
    figure = Figure(figsize=(WIDTH, 2.3), layout="constrained")
    axes = figure.add_subplot(xlabel="Position in the order shown", ylabel="Positive", ylim=(0, 1))
    for position, cell in results.positions.positive_by_position.items():
        if cell.low is not None and cell.high is not None:
            axes.plot([position, position], [cell.low, cell.high], color=INK, linewidth=1.2)
        axes.plot(position, cell.value or 0, "o", color=INK, markersize=4, clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return figure
