"""The paper's offline experiment: split, tune, fit, and replay the test users."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import FloatArray, IntArray, Popularity, Training
from trainer.errors import InputError
from trainer.evaluation.intervals import Estimate, estimate
from trainer.evaluation.replay import POOLS, Checkpoint, Pool, replay
from trainer.evaluation.splits import LEAST_USERS, hold_out, set_aside
from trainer.evaluation.tuning import Aim, Recipe, Trial, fit_arms
from trainer.options.arms import ArmOptions
from trainer.progress import task

Protocol = Literal["paper", "set-aside"]
PROTOCOLS: tuple[Protocol, ...] = ("paper", "set-aside")
CUTOFFS = (5, 10)
METRICS = tuple(f"{name}@{n}" for name in ("ndcg", "precision", "recall") for n in CUTOFFS)
AIM = Aim(questions=10, n=10, pools=POOLS)
NOVELTIES = (0, 0.2, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class Experiment:
    arms: Mapping[str, ArmOptions]
    questions: Sequence[int] = (5, 10, 15, 20)
    protocols: Sequence[Protocol] = PROTOCOLS
    seed: int = 0
    splits: int = 1  # with the seeds seed, seed + 1, ...
    exhaustive: bool = False  # try every point of the grids
    beside: Path | None = None  # a folder with own arms' modules

    def recipes(self) -> list[Recipe]:
        return [Recipe.of(name, options, self.beside) for name, options in self.arms.items()]

    @property
    def baseline(self) -> str:
        """The arm that the others are compared with."""
        return "gslim" if "gslim" in self.arms else next(iter(self.arms))

    @property
    def trade_off_questions(self) -> int:
        """After how many questions the novelty settings are compared, under the first protocol."""
        return min(self.questions, key=lambda count: abs(count - AIM.questions))


class Cell(NamedTuple):
    protocol: Protocol
    arm: str
    questions: int
    pool: Pool
    metric: str  # one of METRICS, "known", "fallback" or "popularity"
    novelty: float | None = None  # None is the arm's own setting


@dataclass(frozen=True)
class Choice:
    """What one arm was fitted with in one split."""

    seed: int
    recipe: Recipe
    parameters: dict[str, float]
    trials: list[Trial]


@dataclass(frozen=True)
class DataSummary:
    users: int
    items: int
    ratings: int
    density: float
    short_head: int  # items


@dataclass(frozen=True)
class Evaluation:
    experiment: Experiment
    data: DataSummary
    users: IntArray  # the test users of all splits, as rows of the matrix
    values: Mapping[Cell, FloatArray] = field(repr=False)  # one for each of `users`; NaN if left out
    choices: Sequence[Choice] = field(repr=False)

    def mean(self, cell: Cell) -> Estimate:
        return estimate(self.values[cell], self.users)

    def difference(self, cell: Cell, other: Cell) -> Estimate:
        """The first minus the second, paired over the users who count in both."""
        return estimate(self.values[cell] - self.values[other], self.users)


def evaluate(matrix: csr_array, experiment: Experiment) -> Evaluation:
    """Run the experiment on a users × items matrix of stars."""
    recipes, (users, items) = experiment.recipes(), matrix.shape
    most = max(*experiment.questions, AIM.questions if any(recipe.tuned for recipe in recipes) else 1)
    if users < LEAST_USERS:
        raise InputError(f"The ratings have {users} users, and a split needs {LEAST_USERS}. Use more ratings.")
    if items <= most:
        raise InputError(
            f"The ratings have {items} items, so none is left to recommend after {most} questions. "
            "Ask fewer questions, or use more ratings."
        )
    values: dict[Cell, list[FloatArray]] = defaultdict(list)
    tested, choices = [], []
    for seed in range(experiment.seed, experiment.seed + experiment.splits):
        kept, test = hold_out(matrix, seed)
        tested.append(test.rows)
        fitted = fit_arms(recipes, Training(kept, most, seed=seed), AIM, experiment.exhaustive)
        for recipe in recipes:
            fit = fitted.pop(recipe.name)
            choices.append(Choice(seed, recipe, fit.parameters, fit.trials))
            for protocol in experiment.protocols:
                newcomers = test if protocol == "paper" else set_aside(test, seed)
                with task(f"Testing {recipe.name}, {protocol} protocol, seed {seed}", len(test)) as advance:
                    results = replay(fit.arm, newcomers, _checkpoints(experiment, protocol), CUTOFFS, advance=advance)
                for (questions, pool, novelty), measures in results.items():
                    measures["popularity"] /= kept.shape[0]  # from a count to a share of the training users
                    for metric, per_user in measures.items():
                        values[Cell(protocol, recipe.name, questions, pool, metric, novelty)].append(per_user)
    head = int(np.count_nonzero(~Popularity.of(matrix).long_tail))
    data = DataSummary(users, items, matrix.nnz, matrix.nnz / users / items, head)
    joined = {cell: np.concatenate(parts) for cell, parts in values.items()}
    return Evaluation(experiment, data, np.concatenate(tested), joined, choices)


def _checkpoints(experiment: Experiment, protocol: Protocol) -> list[Checkpoint]:
    checkpoints = [Checkpoint(count, pool) for count in sorted({0, *experiment.questions}) for pool in POOLS]
    if protocol == experiment.protocols[0]:
        checkpoints += [
            Checkpoint(experiment.trade_off_questions, pool, level) for pool in POOLS for level in NOVELTIES
        ]
    return checkpoints
