"""A comparison's figures."""

from pathlib import Path
from typing import Any

import numpy as np

from trainer.evaluation.replay import POOL_NAMES, POOLS
from trainer.reporting.figures import MARKERS, figure, heat_map
from trainer.topn.comparison import TIMES, Comparison, Run
from trainer.topn.models import MODELS
from trainer.topn.plan import Input

# Paul Tol's muted scheme and black, which colour-blind readers can tell apart.
COLOURS = ("#332288", "#88ccee", "#000000", "#117733", "#44aa99", "#999933", "#cc6677", "#aa4499", "#882255", "#ddcc77")


def draw_figures(folder: Path, comparison: Comparison) -> None:
    """The grid is drawn for the first split."""
    for metric in ("hr", "arhr"):
        _by_n(folder / f"{metric}-by-n", comparison, metric)
    _by_rating(folder / "by-rating", comparison)
    _times(folder / "times", comparison)
    for run in comparison.runs:
        if run.grid and run.seed == comparison.plan.seed:
            _grid(folder / f"grid-{run.input}", run, comparison.plan.main_n)


def _style(comparison: Comparison, model: str, kind: Input) -> dict[str, Any]:
    """A model has one colour and marker. Beside binary input, rating input is dashed, hollow and not in the legend."""
    number, second = list(MODELS).index(model), kind == "ratings" and (model, "binary") in comparison.entrants
    style = {"color": COLOURS[number], "marker": (MARKERS + "ph")[number], "markersize": 5}
    return style | ({"linestyle": "--", "fillstyle": "none", "linewidth": 1} if second else {"label": model})


def _title(comparison: Comparison, subject: str) -> str:
    kinds = {kind for _, kind in comparison.entrants}
    if len(kinds) == 1:
        return f"{subject} ({kinds.pop()} input)"
    return subject + (" (filled: binary input; hollow: ratings)" if len(comparison.plan.inputs) > 1 else "")


def _by_n(stem: Path, comparison: Comparison, metric: str) -> None:
    lengths = comparison.plan.n
    with figure(stem, _title(comparison, f"{metric.upper()} by list length"), len(POOLS), height=4.8) as panels:
        for panel, pool in zip(panels, POOLS, strict=True):
            for model, kind in comparison.entrants:
                values = np.array([comparison.mean(model, kind, pool, metric, n).value for n in lengths], float)
                panel.plot(lengths, values, **_style(comparison, model, kind))
            panel.set(title=POOL_NAMES[pool], xlabel="N", ylabel=metric.upper(), xticks=lengths)


def _by_rating(stem: Path, comparison: Comparison) -> None:
    n, (ratings, users) = comparison.plan.main_n, np.unique(comparison.stars, return_counts=True)
    with figure(stem, _title(comparison, "HR by the hidden rating"), 2, height=4.8) as (curves, shares):
        for model, kind in comparison.entrants:
            values = [comparison.mean(model, kind, "all", "hr", n, stars).value for stars in ratings]
            curves.plot(ratings, np.array(values, float), **_style(comparison, model, kind))
        curves.set(xlabel="Rating", ylabel=f"rHR@{n}", xticks=ratings)
        shares.bar(ratings, users, width=0.4, color="#8a8f98")
        shares.set(xlabel="Rating", ylabel="Hidden ratings", xticks=ratings)


def _times(stem: Path, comparison: Comparison) -> None:
    n = comparison.plan.main_n
    with figure(stem, _title(comparison, "Accuracy and time"), len(TIMES), height=4.8) as panels:
        for panel, (measure, label) in zip(panels, TIMES.items(), strict=True):
            for model, kind in comparison.entrants:
                seconds = comparison.seconds(model, kind, measure)
                style: dict[str, Any] = _style(comparison, model, kind) | {"linestyle": "", "markersize": 8}
                panel.plot(seconds, comparison.mean(model, kind, "all", "hr", n).value or 0, **style)
            panel.set(xlabel=label, ylabel=f"HR@{n}")
            panel.set_xlim(left=0)


def _grid(stem: Path, run: Run, n: int) -> None:
    labels = {"hr": f"HR@{n}", "recommending_seconds": "Seconds to recommend", "size": "Weights in W"}
    with figure(stem, f"SLIM by its penalties ({run.input} input; ★ the highest)", len(labels)) as panels:
        for panel, (measure, label) in zip(panels, labels.items(), strict=True):
            l1, lf, values = run.surface(measure)
            heat_map(panel, values, [f"{value:.10g}" for value in l1], [f"{value:.10g}" for value in lf], label)
            panel.set(xlabel="λF", ylabel="λ1")
