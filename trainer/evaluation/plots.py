"""An evaluation's figures: the paper's Figures 1-2, the tuning surfaces and the novelty trade-off."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from trainer.arms import FloatArray, Parameters
from trainer.colours import colours
from trainer.evaluation.experiment import NOVELTIES, Cell, Choice, Evaluation, Targets
from trainer.evaluation.paper import Published
from trainer.evaluation.recipe import written
from trainer.evaluation.replay import POOL_NAMES, POOLS
from trainer.reporting.figures import MARKERS, figure, heat_map

ORDINARY_SLIM = ("pop", "var", "greedy")


def draw_figures(folder: Path, evaluation: Evaluation, paper: Published | None) -> None:
    """Figure 1 is drawn if an arm on ordinary SLIM was evaluated. Tuning surfaces are those of the first split."""
    experiment = evaluation.experiment
    formats = {name: entry.recipe.pairing.format.name for name, entry in experiment.entries.items()}
    ratings = [name for name, format in formats.items() if format == "rating"]
    ordinary = [arm for arm in ratings if arm in (*ORDINARY_SLIM, "gain")]
    others = [arm for arm in ratings if arm not in ("pop", "var")]
    has_first = ordinary not in ([], ["gain"])
    for protocol in experiment.protocols:
        suffix = "" if protocol == "paper" else f"-{protocol}"
        if has_first:
            title = "Questionnaires on ordinary SLIM"
            _curves(folder / f"figure1{suffix}", title, evaluation, paper, protocol, ordinary)
        if others and (not has_first or set(others) - set(ordinary)):
            _curves(folder / f"figure2{suffix}", "Accuracy by number of questions", evaluation, paper, protocol, others)
        if len(ratings) < len(formats):
            _curves(folder / f"formats{suffix}", "Quality against pages", evaluation, paper, protocol, list(formats))
    _trade_off(folder / "novelty", evaluation)
    for choice in evaluation.choices:
        if choice.seed == experiment.seed and any(trial.score is not None for trial in choice.trials):
            _surface(folder / re.sub(r"[^\w-]", "-", f"tuning-{choice.recipe.name}"), choice, experiment.aim.n)


def _style(evaluation: Evaluation, arm: str) -> dict[str, Any]:
    marker = MARKERS[list(evaluation.experiment.entries).index(arm) % len(MARKERS)]
    return {"color": colours(evaluation.experiment.entries)[arm], "marker": marker, "markersize": 4.5}


def _means(evaluation: Evaluation, cells: Sequence[Cell]) -> FloatArray:
    """Return the values, the lower ends and the upper ends."""
    return np.array([(mean.value, mean.low, mean.high) for mean in map(evaluation.mean, cells)], float).T


def _curves(
    stem: Path, title: str, evaluation: Evaluation, paper: Published | None, protocol: Targets, arms: Sequence[str]
) -> None:
    """With `until_known`, a point stands at the mean number of pages that were answered."""
    entries = evaluation.experiment.entries
    mixed = any(entries[arm].recipe.pairing.format.name != "rating" for arm in arms)
    with figure(stem, f"{title} ({protocol} protocol, 95% intervals)", len(POOLS)) as panels:
        for panel, pool in zip(panels, POOLS, strict=True):
            for arm in arms:
                entry, format = entries[arm], entries[arm].recipe.pairing.format.name
                cells = [Cell(protocol, arm, count, pool, "ndcg@10") for count in sorted({0, *entry.counts})]
                pages = _means(evaluation, [cell._replace(metric="pages") for cell in cells])[0]
                counts = pages if entry.listens else [cell.questions for cell in cells]
                values, low, high = _means(evaluation, cells)
                style = _style(evaluation, arm)
                panel.plot(counts, values, label=f"{arm} ({format})" if mixed and format not in arm else arm, **style)
                panel.fill_between(counts, low, high, color=style["color"], alpha=0.12, linewidth=0)
                published = {cell.questions: value for cell in cells if paper and (value := paper.value(cell))}
                if paper and published:
                    label = f"{arm} (paper, {paper.name})"
                    panel.plot(list(published), list(published.values()), ":", label=label, fillstyle="none", **style)
            panel.set(title=POOL_NAMES[pool], xlabel="Pages" if mixed else "Questions", ylabel="NDCG@10")
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def _trade_off(stem: Path, evaluation: Evaluation) -> None:
    experiment = evaluation.experiment
    protocol, counts = experiment.protocols[0], {name: entry.main_count for name, entry in experiment.entries.items()}
    pages = " or ".join(map(str, sorted(set(counts.values()))))
    title = f"Novelty from 1 (left) to 0 (right), after {pages} pages ({protocol} protocol)"
    with figure(stem, title, len(POOLS)) as panels:
        for panel, pool in zip(panels, POOLS, strict=True):
            for arm, questions in counts.items():
                known, hits = (
                    _means(evaluation, [Cell(protocol, arm, questions, pool, metric, level) for level in NOVELTIES])[0]
                    for metric in ("popularity", "precision@10")
                )
                panel.plot(known, hits, label=arm, **_style(evaluation, arm))
            panel.set(title=POOL_NAMES[pool], ylabel="Hit rate (precision@10)")
            panel.set_xlabel("Share of training users who rated a recommended item")
            panel.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def _surface(stem: Path, choice: Choice, n: int) -> None:
    """Plot the first two tuned parameters, with the best score over any others."""
    across, up = [*(name for name in choice.recipe.tuned if name in choice.trials[0].parameters), ""][:2]
    columns, rows = list(choice.recipe.grid[across]), list(choice.recipe.grid.get(up, [0]))
    values = np.full((len(rows), len(columns)), np.nan)

    def cell(parameters: Parameters) -> tuple[int, int]:
        return rows.index(parameters.get(up, 0)), columns.index(parameters[across])

    with figure(stem, f"Tuning {choice.recipe.name}", 1, height=5.4 if up else 2.8) as (panel,):
        for trial in choice.trials:
            place = cell(trial.parameters)
            if trial.score is None:
                panel.plot(place[1], place[0], "x", color="#8a8f98")
            else:
                values[place] = np.fmax(values[place], trial.score)
        row_names = [written(value) if up else "" for value in rows]
        column_names = [written(value) for value in columns]
        heat_map(panel, values, row_names, column_names, f"Validation NDCG@{n}", cell(choice.parameters))
        panel.set(title="★ chosen, × unusable, blank: not tried", xlabel=across, ylabel=up)
