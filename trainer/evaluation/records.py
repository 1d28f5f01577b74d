"""An evaluation as plain records, for JSON and CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from trainer.evaluation.experiment import METRICS, NOVELTIES, Cell, Evaluation, Experiment, Targets
from trainer.evaluation.paper import Published
from trainer.evaluation.replay import POOLS

Record = dict[str, Any]

TRADE_OFF = ("popularity", "ndcg@10", "precision@10")


def records(evaluation: Evaluation, paper: Published | None) -> dict[str, list[Record]]:
    """Return lists of records by name. `results` holds the first protocol alone, so that its keys are unique."""
    experiment = evaluation.experiment
    first, *others = experiment.protocols

    def means(cells: Iterator[Cell]) -> list[Record]:
        return [
            _place(cell) | asdict(evaluation.mean(cell)) | ({"paper": paper.value(cell)} if paper else {})
            for cell in cells
        ]

    return {
        "results": means(_cells(experiment, [first], METRICS)),
        "set_aside_results": means(_cells(experiment, others, METRICS)),
        "differences": [
            _place(cell)
            | {"baseline": experiment.baseline, "baseline_questions": experiment.rival(cell).questions}
            | asdict(evaluation.difference(cell, experiment.rival(cell)))
            for cell in _cells(experiment, experiment.protocols, METRICS)
            if cell.arm != experiment.baseline
        ],
        "answers": means(_cells(experiment, experiment.protocols, ["known", "fallback", "pages"])),
        "novelty": means(
            Cell(first, entry.name, entry.main_count, pool, metric, level)
            for entry, pool, level, metric in product(experiment.entries.values(), POOLS, NOVELTIES, TRADE_OFF)
        ),
        "parameters": [
            {"arm": choice.recipe.name, "seed": choice.seed, "name": name, "value": value}
            | {"tuned": name in choice.recipe.tuned}
            for choice in evaluation.choices
            for name, value in choice.parameters.items()
        ],
        "tuning": [
            {"arm": choice.recipe.name, "seed": choice.seed, "validation_ndcg": trial.score}
            | {"validation_users": trial.users, **trial.parameters}
            for choice in evaluation.choices
            for trial in choice.trials
        ],
    }


def _cells(experiment: Experiment, protocols: Sequence[Targets], metrics: Sequence[str]) -> Iterator[Cell]:
    """An arm that asks nothing has its one result under every number of questions, and under 0."""
    for protocol, entry in product(protocols, experiment.entries.values()):
        counts = entry.counts if entry.listens else sorted({0, *entry.counts})
        for questions, pool, metric in product(counts, POOLS, metrics):
            yield Cell(protocol, entry.name, questions, pool, metric)


def _place(cell: Cell) -> Record:
    return {key: value for key, value in cell._asdict().items() if value is not None}
