"""The paper's offline experiment: split, tune, fit, and replay the test users."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import Arm, FloatArray, IntArray, Popularity, Training
from trainer.errors import InputError
from trainer.evaluation.intervals import MeanWithInterval, estimate
from trainer.evaluation.recipe import Recipe
from trainer.evaluation.replay import POOLS, Checkpoint, replay
from trainer.evaluation.splits import LEAST_USERS, Newcomers, hold_out, interleaved, set_aside
from trainer.evaluation.tuning import Aim, Trial, fit_arms
from trainer.items import Item
from trainer.options.arms import ArmOptions, ParameterValue, Plan, Pool
from trainer.progress import task

Targets = Literal["paper", "set-aside"]  # the protocol: which of a test user's ratings count as hits
PROTOCOLS: tuple[Targets, ...] = ("paper", "set-aside")
CUTOFFS = (5, 10)
METRICS = tuple(f"{name}@{n}" for name in ("ndcg", "precision", "recall") for n in CUTOFFS)
AIM = Aim(questions=10, n=10, pools=POOLS)
USUAL_PAGES = {"grid": 3, "pair": 10}  # the most that such an arm is tuned for, unless it has a length of its own
NOVELTIES = (0, 0.2, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class EvaluatedArm:
    """An arm with one of its recommenders."""

    name: str  # the arm's, or ARM/RECOMMENDER for a further one
    recipe: Recipe
    recommender: str
    counts: Sequence[int]  # the numbers of pages after which it is measured
    main_count: int  # the one that stands for it where there is room for only one

    @property
    def listens(self) -> bool:
        return bool(getattr(self.recipe.pairing.readers[self.recommender].component, "listens", True))


@dataclass(frozen=True)
class Experiment:
    arms: Mapping[str, ArmOptions]
    questions: Sequence[int] = (5, 10, 15, 20)  # numbers of pages. An arm with a length of its own stops there
    protocols: Sequence[Targets] = PROTOCOLS
    seed: int = 0
    splits: int = 1  # with the seeds seed, seed + 1, ...
    exhaustive: bool = False  # try every point of the grids
    beside: Path | None = None  # a folder with own arms' modules
    aim: Aim = AIM
    control: int = 0  # the length of a control list, which no arm asks about

    @classmethod
    def of_study(cls, plan: Plan) -> "Experiment":
        """A study's arms at their lengths, tuned as `gslim prepare` does it, beside its control list."""
        arms = {name: options.model_copy(update={"questions": plan.pages(name)}) for name, options in plan.arms.items()}
        if plan.control:
            arms["gain"] = ArmOptions(questions=plan.questions)
        aim = Aim(plan.questions, plan.recommendations, (plan.pool,))
        return cls(arms, [plan.questions], seed=plan.seed, aim=aim, control=plan.control_length)

    @cached_property
    def entries(self) -> dict[str, EvaluatedArm]:
        entries = {}
        for name, options in self.arms.items():
            recipe, counts = Recipe.of(name, options, self.beside), list(self.questions)
            if recipe.pages:
                counts = [*(count for count in counts if count < recipe.pages), recipe.pages]
            elif options.format in USUAL_PAGES:
                most = max(1, *counts)
                recipe = replace(recipe, pages=most, aim_pages=min(most, USUAL_PAGES[options.format]))
            usual = recipe.aim_pages or self.aim.questions
            main_count = min(counts, key=lambda count: abs(count - usual))
            for number, recommender in enumerate(recipe.pairing.readers):
                label = f"{name}/{recommender}" if number else name
                entries[label] = EvaluatedArm(label, recipe, recommender, counts, main_count)
        return entries

    def recipes(self) -> list[Recipe]:
        return [self.entries[name].recipe for name in self.arms]

    @property
    def baseline(self) -> str:
        """The arm that the others are compared with."""
        return "gslim" if "gslim" in self.arms else next(iter(self.arms))

    def rival(self, cell: "Cell") -> "Cell":
        """The baseline's cell to compare with: at as many pages if both arms ask alike, or else at its main count."""
        entry, baseline = self.entries[cell.arm], self.entries[self.baseline]
        alike = entry.recipe.pairing.format == baseline.recipe.pairing.format and entry.counts == baseline.counts
        return cell._replace(arm=self.baseline, questions=cell.questions if alike else baseline.main_count)


class Cell(NamedTuple):
    protocol: Targets
    arm: str
    questions: int
    pool: Pool
    metric: str  # one of METRICS, "pages", "known", "fallback", or "popularity": a share of the training users
    novelty: float | None = None  # None is the arm's own setting


@dataclass(frozen=True)
class Choice:
    """What one arm was fitted with in one split."""

    seed: int
    recipe: Recipe
    parameters: dict[str, ParameterValue]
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

    def mean(self, cell: Cell) -> MeanWithInterval:
        return estimate(self.values[cell], self.users)

    def difference(self, cell: Cell, other: Cell) -> MeanWithInterval:
        """The first minus the second, paired over the users who count in both."""
        return estimate(self.values[cell] - self.values[other], self.users)


def evaluate(matrix: csr_array, experiment: Experiment, items: Sequence[Item] = ()) -> Evaluation:
    """Run the experiment on a users × items matrix of stars. Own arms may need the `items`, one for each column."""
    recipes, (users, columns) = experiment.recipes(), matrix.shape
    most = max(*experiment.questions, experiment.aim.questions if any(recipe.tuned for recipe in recipes) else 1)
    if users < LEAST_USERS:
        raise InputError(f"The ratings have {users} users, and a split needs {LEAST_USERS}. Use more ratings.")
    for recipe in recipes:
        if columns <= (asked := (recipe.pages or most) * recipe.pairing.format.size) + experiment.control:
            raise InputError(
                f'The ratings have {columns} items, so none is left to recommend after "{recipe.name}" has asked about '
                f"{asked}. Ask fewer questions, or use more ratings."
            )
    values: dict[Cell, list[FloatArray]] = defaultdict(list)
    tested, choices = [], []
    for seed in range(experiment.seed, experiment.seed + experiment.splits):
        kept, test = hold_out(matrix, seed)
        tested.append(test.rows)
        training = Training(kept, most, experiment.control, seed, items=items)
        fitted = fit_arms(recipes, training, experiment.aim, experiment.exhaustive)
        choices += [Choice(seed, each, fitted[each.name].parameters, fitted[each.name].trials) for each in recipes]
        # Under both protocols a user mostly gives the same answers, and within a batch those are scored only once.
        newcomers = interleaved([test if name == "paper" else set_aside(test, seed) for name in experiment.protocols])
        for entry in experiment.entries.values():
            arm = fitted[entry.recipe.name].arms[entry.recommender]
            for cell, per_user in _test(arm, entry, newcomers, experiment.protocols, seed).items():
                values[cell].append(per_user / kept.shape[0] if cell.metric == "popularity" else per_user)
        del fitted, arm  # frees their memory for the next split's
    head = int(np.count_nonzero(~Popularity.of(matrix).long_tail))
    data = DataSummary(users, columns, matrix.nnz, matrix.nnz / users / columns, head)
    joined = {cell: np.concatenate(parts) for cell, parts in values.items()}
    return Evaluation(experiment, data, np.concatenate(tested), joined, choices)


def _test(
    arm: Arm, entry: EvaluatedArm, newcomers: Newcomers, protocols: Sequence[Targets], seed: int
) -> dict[Cell, FloatArray]:
    """Replay the test users, who come once for each protocol. Novelty is reported under the first protocol alone."""
    checkpoints = [Checkpoint(count, pool) for count in sorted({0, *entry.counts}) for pool in POOLS]
    checkpoints += [Checkpoint(entry.main_count, pool, level) for pool in POOLS for level in NOVELTIES]
    with task(f"Testing {entry.name}, seed {seed}", len(newcomers)) as advance, entry.recipe.explaining_errors():
        results = replay(arm, newcomers, checkpoints, CUTOFFS, advance=advance)
    return {
        Cell(protocol, entry.name, questions, pool, metric, novelty): per_user[number :: len(protocols)]
        for number, protocol in enumerate(protocols)
        for (questions, pool, novelty), measures in results.items()
        if number == 0 or novelty is None
        for metric, per_user in measures.items()
    }
