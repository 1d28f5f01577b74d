"""A comparison as records for programs, and as tables for people."""

from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np

from trainer.evaluation.intervals import MeanWithInterval
from trainer.evaluation.recipe import describe
from trainer.evaluation.replay import POOL_NAMES, POOLS
from trainer.options.arms import Pool
from trainer.reporting.folder import write_results
from trainer.reporting.result_tables import Table
from trainer.topn.comparison import TIMES, Comparison, Run, TimedFit

Record = dict[str, object]

ALWAYS_WRITTEN = ("results.csv", "fits.csv", "summary.tex", "*by-n.*", "by-rating.*", "times.*")
MEASURES = list(product(POOLS, ("hr", "arhr")))
HEADINGS = [metric.upper() + (", long tail" if pool == "long_tail" else "") for pool, metric in MEASURES]


def records(comparison: Comparison) -> dict[str, list[Record]]:
    """Return the records by the name of their CSV file and JSON key."""
    plan, results = comparison.plan, []
    measures = [("hr", None), ("arhr", None), *(("hr", stars) for stars in np.unique(comparison.stars).tolist())]
    for (model, kind), pool, n, (metric, stars) in product(comparison.entrants, POOLS, plan.n, measures):
        name = metric if stars is None else "rhr"
        cell = {"model": model, "input": kind, "pool": pool, "metric": f"{name}@{n}", "rating": stars}
        results.append(cell | asdict(comparison.mean(model, kind, pool, metric, n, stars)))
    differences: list[Record] = [
        {"model": model, "input": kind, "pool": pool, "metric": f"{metric}@{n}"}
        | asdict(comparison.difference(model, kind, pool, metric, n))
        for (model, kind), (pool, metric), n in product(comparison.entrants[1:], MEASURES, plan.n)
    ]
    return {
        "results": results,
        "differences": differences,
        "fits": [_record(run, run.test) for run in comparison.runs],
        "tuning": [_record(run, trial) for run in comparison.runs for trial in run.tuning],
        "grid": [_record(run, trial) for run in comparison.runs for trial in run.grid],
    }


def tables(comparison: Comparison) -> dict[str, list[Table]]:
    """Return the tables by the name of their LaTeX file."""
    groups = {
        "summary": [_summary(comparison), _fits(comparison)],
        "differences": [_differences(comparison)] if len(comparison.entrants) > 1 else [],
        "by-n": [_by_n(comparison, pool) for pool in POOLS],
        "by-rating": [_by_rating(comparison)],
        "grid": [_grid(run, comparison.plan.main_n) for run in comparison.runs if run.grid],
    }
    return {name: group for name, group in groups.items() if group}


def write_report(folder: Path, comparison: Comparison) -> None:
    """Write the records as CSV, the tables as LaTeX, and the figures as SVG and PNG."""
    from trainer.topn.plots import draw_figures

    write_results(folder, records(comparison), tables(comparison), lambda: draw_figures(folder, comparison))


def _record(run: Run, trial: TimedFit) -> Record:
    measured = {name: value for name, value in asdict(trial).items() if name != "parameters"}
    return {"model": run.model, "input": run.input, "seed": run.seed, **measured, **trial.parameters}


def _cell(mean: MeanWithInterval, interval: bool = False) -> str:
    if mean.value is None:
        return "–"
    margin = f" ± {mean.high - mean.value:.3f}" if interval and mean.high is not None else ""
    return f"{mean.value:z.3f}".replace("-", "−") + margin


def _summary(comparison: Comparison) -> Table:
    n = comparison.plan.main_n
    rows = [
        [*entrant, *(_cell(comparison.mean(*entrant, *measure, n), interval=True) for measure in MEASURES)]
        for entrant in comparison.entrants
    ]
    return Table(f"Top {n} by leave-one-out (± half of a 95% interval)", ["Model", "Input", *HEADINGS], rows)


def _fits(comparison: Comparison) -> Table:
    rows = []
    for model, kind in comparison.entrants:
        seconds = (f"{comparison.seconds(model, kind, measure):.3f}" for measure in TIMES)
        rows.append([model, kind, *seconds, describe(comparison.runs_of(model, kind)[0].test.parameters)])
    parameters = "Parameters" + (", first split" if comparison.plan.splits > 1 else "")
    return Table(
        "Seconds to learn, and to recommend for all users", ["Model", "Input", "Learn", "Recommend", parameters], rows
    )


def _differences(comparison: Comparison) -> Table:
    n, ((first, first_input), *others) = comparison.plan.main_n, comparison.entrants
    rows = [
        [model, kind, *(_cell(comparison.difference(model, kind, *measure, n), interval=True) for measure in MEASURES)]
        for model, kind in others
    ]
    return Table(f"Top {n} minus {first} on {first_input} input, paired by user", ["Model", "Input", *HEADINGS], rows)


def _by_n(comparison: Comparison, pool: Pool) -> Table:
    lengths = comparison.plan.n
    rows = [
        [model, kind, *(_cell(comparison.mean(model, kind, pool, "hr", n)) for n in lengths)]
        for model, kind in comparison.entrants
    ]
    return Table(f"HR by N: {POOL_NAMES[pool].lower()}", ["Model", "Input", *map(str, lengths)], rows)


def _by_rating(comparison: Comparison) -> Table:
    n, (ratings, users) = comparison.plan.main_n, np.unique(comparison.stars, return_counts=True)
    rows = [
        [model, kind, *(_cell(comparison.mean(model, kind, "all", "hr", n, stars)) for stars in ratings)]
        for model, kind in comparison.entrants
    ]
    rows.append(["Hidden ratings", "", *(f"{count:,}" for count in users)])
    return Table(f"rHR@{n}: HR by the hidden rating", ["Model", "Input", *(f"{stars:g}" for stars in ratings)], rows)


def _grid(run: Run, n: int) -> Table:
    l1, lf, hr = run.surface("hr")
    rows = [[f"{value:.10g}", *(f"{cell:.3f}" for cell in row)] for value, row in zip(l1, hr, strict=True)]
    title = f"HR@{n} of SLIM by λ1 (down) and λF (across): {run.input} input, seed {run.seed}"
    return Table(title, ["λ1", *(f"{value:.10g}" for value in lf)], rows)
