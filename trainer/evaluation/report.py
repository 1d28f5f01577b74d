"""An evaluation as the paper's Tables 1-3, and two tables more."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import product
from pathlib import Path

from trainer.evaluation.experiment import METRICS, Cell, Evaluation, Experiment, Targets
from trainer.evaluation.intervals import MeanWithInterval
from trainer.evaluation.paper import Published
from trainer.evaluation.recipe import describe
from trainer.evaluation.records import records
from trainer.evaluation.replay import POOL_NAMES, POOLS
from trainer.options.arms import Pool
from trainer.reporting.folder import write_results
from trainer.reporting.result_tables import Table

FILES = ("data.csv", "results.csv", "answers.csv", "answers.tex", "novelty.csv", "table[13].tex")  # of every run
HEADINGS = [metric.replace("ndcg", "NDCG").replace("precision", "P").replace("recall", "R") for metric in METRICS]
MISSING = "–"


def tables(evaluation: Evaluation, paper: Published | None) -> dict[str, list[Table]]:
    """Return the tables by the name of their LaTeX file."""
    protocols = evaluation.experiment.protocols
    groups = {
        "table1": [_data(evaluation, paper)],
        "table2": [_parameters(evaluation, paper)],
        "table3": [_accuracy(evaluation, paper, protocol, pool) for protocol, pool in product(protocols, POOLS)],
        "differences": [_differences(evaluation)],
        "answers": [_answers(evaluation)],
    }
    return {name: group for name, group in groups.items() if group[0].rows}


def write_report(folder: Path, evaluation: Evaluation, paper: Published | None) -> None:
    """Write the records as CSV, the tables as LaTeX, and the figures as SVG and PNG."""
    from trainer.evaluation.plots import draw_figures

    numbers = {"data": [asdict(evaluation.data)], **records(evaluation, paper)}
    write_results(folder, numbers, tables(evaluation, paper), lambda: draw_figures(folder, evaluation, paper))


def _rows(experiment: Experiment) -> Iterator[tuple[str, int]]:
    for entry in experiment.entries.values():
        for questions in entry.counts if entry.listens else [0]:
            yield entry.name, questions


def _number(value: float | None, style: str = ".4f") -> str:
    return MISSING if value is None else re.sub(r"\b0\.", ".", format(value, style)).replace("-", "−")


def _interval(estimate: MeanWithInterval, style: str = ".4f") -> str:
    if estimate.value is None or estimate.high is None:
        return _number(estimate.value, style)
    return f"{_number(estimate.value, style)} ±{_number(estimate.high - estimate.value, '.3f')}"


def _data(evaluation: Evaluation, paper: Published | None) -> Table:
    def row(name: str, users: int, items: int, ratings: int) -> list[str]:
        return [name, f"{users:,}", f"{items:,}", f"{ratings:,}", f"{ratings / users / items:.2%}"]

    data, splits = evaluation.data, evaluation.experiment.splits
    tested = f"{len(evaluation.users) // splits:,}" + (f" × {splits} splits" if splits > 1 else "")
    rows = [[*row("These ratings", data.users, data.items, data.ratings), f"{data.short_head:,}", tested]]
    if paper:
        rows.append([*row(f"{paper.name} (paper)", *paper.size), MISSING, MISSING])
    return Table("Table 1. The data", ["", "Users", "Items", "Ratings", "Density", "Short head", "Test users"], rows)


def _parameters(evaluation: Evaluation, paper: Published | None) -> Table:
    rows = []
    for arm in evaluation.experiment.arms:
        for choice in evaluation.choices:
            if choice.recipe.name == arm and choice.parameters:
                chosen = choice.parameters.items()  # a trial lacks those of further recommenders
                score = next((each.score for each in choice.trials if each.parameters.items() <= chosen), None)
                novelty = choice.recipe.pairing.options.model_dump(include={"novelty"}, exclude_defaults=True)
                tried = str(len(choice.trials) or "fixed")
                rows.append([arm, str(choice.seed), describe(choice.parameters | novelty), tried, _number(score)])
        if paper and arm in paper.parameters:
            rows.append([f"{arm} (paper)", MISSING, describe(paper.parameters[arm]), MISSING, MISSING])
    header = ["Arm", "Seed", "Chosen", "Settings tried", f"Validation NDCG@{evaluation.experiment.aim.n}"]
    return Table("Table 2. Parameters", header, rows)


def _accuracy(evaluation: Evaluation, paper: Published | None, protocol: Targets, pool: Pool) -> Table:
    rows = []
    for arm, questions in _rows(evaluation.experiment):
        cells = [Cell(protocol, arm, questions, pool, metric) for metric in METRICS]
        rows.append([arm, str(questions), *(_interval(evaluation.mean(cell)) for cell in cells)])
        if paper and any(published := [paper.value(cell) for cell in cells]):
            rows.append([f"{arm} (paper)", str(questions), *map(_number, published)])
    title = f"Table 3. {POOL_NAMES[pool]}, {protocol} protocol, after k pages (± half of a 95% interval)"
    return Table(title, ["Arm", "k", *HEADINGS], rows)


def _differences(evaluation: Evaluation) -> Table:
    experiment = evaluation.experiment
    columns = list(product(experiment.protocols, POOLS))
    rows = []
    for arm, entry in experiment.entries.items():
        for questions in entry.counts if arm != experiment.baseline else ():
            cells = [Cell(protocol, arm, questions, pool, "ndcg@10") for protocol, pool in columns]
            differences = [evaluation.difference(cell, experiment.rival(cell)) for cell in cells]
            counts = str(questions), str(experiment.rival(cells[0]).questions)
            rows.append([arm, *counts, *(_interval(difference, "+.4f") for difference in differences)])
    header = ["Arm", "k", "Against k", *(f"{POOL_NAMES[pool]}, {protocol}" for protocol, pool in columns)]
    return Table(f"NDCG@10 minus that of {experiment.baseline}, paired by user", header, rows)


def _answers(evaluation: Evaluation) -> Table:
    protocol = evaluation.experiment.protocols[0]
    rows = []
    for arm, questions in _rows(evaluation.experiment):
        cell = Cell(protocol, arm, questions, "long_tail", "known")
        shares = [evaluation.mean(cell._replace(metric=metric)).value for metric in ("known", "fallback")]
        left_out = [evaluation.mean(cell._replace(pool=pool, metric="ndcg@10")).left_out for pool in POOLS]
        percents = [MISSING if share is None else f"{share:.1%}" for share in shares]
        pages = format(evaluation.mean(cell._replace(metric="pages")).value, ".3g")
        rows.append([arm, str(questions), pages, *percents, *map(str, left_out)])
    header = ["Arm", "k", "Mean pages", "Known", "Long-tail fallback", "Left out, all items", "Left out, long tail"]
    return Table(f"Answers, and users left out for having nothing to find, {protocol} protocol", header, rows)
