"""The report's figures. They carry no date and no random id, so the same export gives the same files."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log
from textwrap import fill

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from study_app.analysis import paper
from study_app.analysis.report.wording import interval_name, stamp
from study_app.analysis.results import Results
from study_app.analysis.stats.inference import Contrast, Pooled
from study_app.tidy.measures import FAMILIES, MEASURES, TABLE4_MEASURES, TABLE5_MEASURES, Measure
from study_app.tidy.names import CONTROL
from study_app.tidy.numbers import NO_DATA, capitalised
from trainer.colours import colours

INK, MUTED, FAINT = "#1f2933", "#616e7c", "#d9dde3"
WIDTH = 7.0  # inches: the text of a two-column paper
LABEL_WIDTH = 28  # characters
WHOLE_SCALE = 10  # a scale that spans no more is drawn from end to end
ROUND_RATIOS = (1.01, 1.05, 1.1, 1.25, 1.5, 2, 4, 10, 100)
COMPARISONS = "comparisons", "the choices between lists side by side"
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
        return {
            name: Picture(_explained(caption, figure), _saved(figure, stamp(results), formats))
            for name, figure, caption in _figures(results)
        }


def _explained(caption: str, figure: Figure) -> str:
    hollow = any(line.get_fillstyle() == "none" for axes in figure.axes for line in axes.lines)
    return f"{caption} A hollow point has no interval." if hollow else caption


def _figures(results: Results) -> Iterator[tuple[str, Figure, str]]:
    primary = results.plan.primary
    yield "primary_outcome", _levels(results, [primary], {}), f"{capitalised(primary.definition)}, with 95% intervals."
    for number, names, printed in ((4, TABLE4_MEASURES, paper.TABLE4), (5, TABLE5_MEASURES, paper.TABLE5)):
        if measures := [each for each in results.measures if each.name in names]:
            yield f"table{number}", _levels(results, measures, printed), f"Table {number}, with 95% intervals."
    groups: dict[tuple[str, str], list[Measure]] = {}
    for each in results.measures:
        side_by_side = each.scope == "side by side"  # these have other rows than the rest of their family
        groups.setdefault(COMPARISONS if side_by_side else (each.family, FAMILIES[each.family]), []).append(each)
    for (group, label), measures in groups.items():
        if group != "paper":
            yield f"outcomes_{group}", _levels(results, measures, {}), f"{capitalised(label)}, with 95% intervals."
        if contrasts := [
            each for each in results.outcomes.contrasts if results.plan.measures[each.outcome] in measures
        ]:
            square = " A square marks the primary contrast." if contrasts[0].primary else ""
            caption = f"Differences in {label}, with {interval_name(results)}s.{square}"
            yield f"contrasts_{group}", _forest(measures, contrasts, colours(results.plan.recommenders)), caption
    if len(results.offline) > 1:
        yield "offline_and_observed", _offline(results), "Offline beside observed, with 95% intervals."
    yield "positions", _positions(results), "Positive feedback by the order shown, with 95% intervals."


def _saved(figure: Figure, label: str, formats: Sequence[str]) -> dict[str, bytes]:
    if label:
        figure.suptitle(capitalised(label), x=0.99, ha="right", color="#b3261e", fontsize=9)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # one layout serves all formats
    files = {}
    for kind in formats:
        figure.savefig(buffer := io.BytesIO(), format=kind, metadata=UNDATED[kind])
        files[kind] = buffer.getvalue()
    return files


def _panels(titles: Sequence[str], rows: Sequence[str]) -> tuple[Figure, list[Axes]]:
    """Return a panel for each title, all with the same rows. Three panels share a line, and more stand in twos."""
    columns = 3 if len(titles) == 3 else min(len(titles), 2)
    lines, rows = ceil(len(titles) / columns), [fill(row, LABEL_WIDTH) for row in rows]
    row_height = 0.2 + 0.14 * max(row.count("\n") for row in rows)  # inches, as are the margins below
    figure = Figure(figsize=(WIDTH, 0.45 + lines * (0.65 + row_height * len(rows))), layout="constrained")
    figure.get_layout_engine().set(wspace=0.06, hspace=0.04)  # type: ignore[union-attr, call-arg]
    panels = [figure.add_subplot(lines, columns, place) for place in range(1, len(titles) + 1)]
    for place, (title, axes) in enumerate(zip(titles, panels, strict=True)):
        axes.set_title(fill(title, LABEL_WIDTH))
        axes.grid(axis="x")
        axes.set_yticks(range(len(rows)), [""] * len(rows) if place % columns else rows)
        axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure, panels


def _point(
    axes: Axes, row: int, value: float | None, interval: tuple[float | None, float | None], tint: str, marker: str = "o"
) -> None:
    if value is None:
        where = axes.get_yaxis_transform()
        axes.text(0.5, row, NO_DATA, transform=where, ha="center", va="center", color=MUTED, fontsize=8)
        return
    low, high = interval
    if low is not None and high is not None:
        axes.plot([low, high], [row, row], color=tint, linewidth=2)
    # A full point without an interval would look like a precise estimate.
    axes.plot(value, row, marker, color=tint, markersize=6, clip_on=False, fillstyle="none" if low is None else "full")


def _cells(axes: Axes, measure: Measure, cells: Mapping[str, Pooled | None], tints: Mapping[str, str]) -> None:
    for row, (name, cell) in enumerate(cells.items()):
        if cell:
            _point(axes, row, cell.value, (cell.low, cell.high), tints[name])
    low, high = measure.bounds
    if measure.kind == "time" or measure.name == "pages":
        axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
    elif high - low <= WHOLE_SCALE and measure.family != "lists":
        axes.set_xlim(low, high)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    if measure.kind == "share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    elif measure.kind == "time":
        axes.set_xlabel("seconds", fontsize=8)


def _levels(results: Results, measures: Sequence[Measure], printed: Mapping[str, Mapping[str, float]]) -> Figure:
    cells = {name: row for name, row in results.outcomes.cells.items() if any(each.name in row for each in measures)}
    figure, panels = _panels([each.label for each in measures], list(cells))
    tints = colours(results.plan.recommenders)
    diamond = {"marker": "D", "color": INK, "markerfacecolor": "none", "markersize": 4, "linestyle": ""}
    for measure, axes in zip(measures, panels, strict=True):
        _cells(axes, measure, {name: row.get(measure.name) for name, row in cells.items()}, tints)
        for row, name in enumerate(cells):
            if name in printed:
                axes.add_line(Line2D([printed[name][measure.name]], [row + 0.3], **diamond))  # type: ignore[arg-type]
    if printed.keys() & cells.keys():
        ours = Line2D([], [], color=INK, marker="o", linewidth=2, label="This study, with its 95% interval")
        theirs = Line2D([], [], label=f"The paper's study ({paper.PARTICIPANTS} people)", **diamond)  # type: ignore[arg-type]
        figure.legend(handles=[ours, theirs], loc="outside lower center", ncols=2, frameon=False)
    return figure


def _forest(measures: Sequence[Measure], contrasts: Sequence[Contrast], tints: Mapping[str, str]) -> Figure:
    pairs = list(dict.fromkeys((each.first, each.second) for each in contrasts))
    measures = [measure for measure in measures if any(each.outcome == measure.name for each in contrasts)]
    shares = [measure.name for measure in measures if measure.kind == "share"]
    figure, panels = _panels([each.label for each in measures], [" − ".join(pair) for pair in pairs])
    for measure, axes in zip(measures, panels, strict=True):
        axes.axvline(0, color=INK, linewidth=0.8)
        for each in (each for each in contrasts if each.outcome == measure.name):
            row = pairs.index((each.first, each.second))
            tint = tints[each.second if each.first == CONTROL else each.first]
            _point(axes, row, each.difference, (each.low, each.high), tint, "s" if each.primary else "o")
        alike = [each for each in contrasts if each.outcome in (shares if measure.name in shares else [measure.name])]
        reach = 1.1 * (max(abs(end or 0) for each in alike for end in (each.low, each.difference, each.high)) or 0.1)
        axes.set_xlim(-reach, reach)
        axes.set_xlabel("ratio" if measure.kind == "time" else measure.unit, fontsize=8)
        if measure.kind == "time":
            ratio = max((each for each in ROUND_RATIOS if log(each) < reach), default=ROUND_RATIOS[0])
            axes.set_xticks([-log(ratio), 0, log(ratio)], [f"×{each:.3g}" for each in (1 / ratio, 1, ratio)])
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5 if len(panels) == 3 else 8, steps=[1, 2, 5, 10]))
        if measure.kind == "share":
            axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}".replace("-", "−"))
    return figure


def _offline(results: Results) -> Figure:
    figure, (offline, observed) = _panels(["Offline: NDCG", "Observed: Positive"], list(results.offline))
    tints = colours(results.plan.recommenders)
    for row, (name, score) in enumerate(results.offline.items()):
        _point(offline, row, score.ndcg, (score.ndcg_low, score.ndcg_high), tints[name])
    offline.set_xlim(left=0)
    offline.xaxis.set_major_locator(MaxNLocator(4))
    cells = {name: results.outcomes.cells[name]["positive"] for name in results.offline}
    _cells(observed, MEASURES["positive"], cells, tints)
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
