"""Tune, fit, time and test each model."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from statistics import median

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import FloatArray, IntArray, Training
from trainer.errors import InputError
from trainer.evaluation.intervals import MeanWithInterval, estimate
from trainer.evaluation.replay import POOLS
from trainer.evaluation.search import Point, best_first, search
from trainer.options.arms import Pool
from trainer.progress import task, track
from trainer.topn.leave_one_out import Split, hit_ranks, leave_one_out, per_user
from trainer.topn.models import MODELS, Axis, Model
from trainer.topn.plan import ComparisonPlan, Input

log = logging.getLogger(__name__)

Ranks = dict[Pool, FloatArray]  # of the hidden items

TIMES = {"learning_seconds": "Seconds to learn", "recommending_seconds": "Seconds to recommend for all users"}

# Each model is fitted on this first, so that loading and compiling its code do not count as learning.
_REHEARSAL = leave_one_out(csr_array(np.tri(8, dtype=np.float32)), np.random.default_rng(0))


@dataclass(frozen=True)
class TimedFit:
    """One fit, and its lists from all items."""

    parameters: dict[str, float]
    hr: float  # at the plan's main N
    learning_seconds: float
    recommending_seconds: float  # for all users
    size: int  # learned numbers


@dataclass(frozen=True)
class Run:
    """One model, on one input, in one split."""

    model: str
    input: Input
    seed: int
    test: TimedFit
    tuning: list[TimedFit] = field(repr=False)  # on validation ratings
    grid: list[TimedFit] = field(repr=False)  # on the test ratings, for SLIM if the plan asks for it
    ranks: Ranks = field(repr=False)

    def surface(self, measure: str) -> tuple[list[float], list[float], FloatArray]:
        """The grid's values of λ1 and of λF, and one field of its trials, λ1 × λF."""
        l1, lf = (sorted({trial.parameters[name] for trial in self.grid}) for name in ("l1", "lf"))
        return l1, lf, np.reshape([getattr(trial, measure) for trial in self.grid], (len(l1), len(lf)))


@dataclass(frozen=True)
class Comparison:
    plan: ComparisonPlan
    runs: list[Run]
    users: IntArray = field(repr=False)  # the tested users of all splits
    stars: FloatArray = field(repr=False)  # their hidden ratings, to the nearest half star

    @property
    def entrants(self) -> list[tuple[str, Input]]:
        return list(dict.fromkeys((run.model, run.input) for run in self.runs))

    def runs_of(self, model: str, kind: Input) -> list[Run]:
        return [run for run in self.runs if (run.model, run.input) == (model, kind)]

    def mean(
        self, model: str, kind: Input, pool: Pool, metric: str, n: int, stars: float | None = None
    ) -> MeanWithInterval:
        """HR or ARHR over all splits. With `stars`, over the users whose hidden rating that is: HR is then rHR."""
        counted = slice(None) if stars is None else self.stars == stars
        return estimate(self._values(model, kind, pool, metric, n)[counted], self.users[counted])

    def difference(self, model: str, kind: Input, pool: Pool, metric: str, n: int) -> MeanWithInterval:
        """This entrant's HR or ARHR minus the first one's, paired by user."""
        own, first = (self._values(*entrant, pool, metric, n) for entrant in ((model, kind), self.entrants[0]))
        return estimate(own - first, self.users)

    def seconds(self, model: str, kind: Input, measure: str) -> float:
        """The median over the splits of one of the final fits' times."""
        return median(float(getattr(run.test, measure)) for run in self.runs_of(model, kind))

    def _values(self, model: str, kind: Input, pool: Pool, metric: str, n: int) -> FloatArray:
        return per_user(np.concatenate([run.ranks[pool] for run in self.runs_of(model, kind)]), metric, n)


def compare(matrix: csr_array, plan: ComparisonPlan) -> Comparison:
    """Run the comparison on a users × items matrix of stars. Tuning hides a second rating, and never sees the first."""
    if np.diff(matrix.indptr).max(initial=0) < 3:
        raise InputError("Leave-one-out needs users with at least three ratings, and there is none. Use more ratings.")
    entrants = plan.entrants(matrix.shape[1])
    runs, users, stars = [], [], []
    for seed in range(plan.seed, plan.seed + plan.splits):
        test = leave_one_out(matrix, rng := np.random.default_rng(seed))
        validation = leave_one_out(test.matrix, rng)
        runs += [_run(plan, name, kind, validation, test, seed) for name, kind in entrants]
        users.append(test.users)
        stars.append(np.rint(2 * test.stars) / 2)
    return Comparison(plan, runs, np.concatenate(users), np.concatenate(stars))


def _run(plan: ComparisonPlan, name: str, kind: Input, validation: Split, test: Split, seed: int) -> Run:
    axes, label = plan.axes(name, kind, min(test.matrix.shape)), f"{name} on {kind} input, seed {seed}"

    def fitter(split: Split) -> Callable[..., tuple[TimedFit, Ranks]]:
        """All fits on one split share G, so only the first one's time includes it."""
        training = Training(split.matrix.sign() if kind == "binary" else split.matrix, questions=0, seed=seed)
        return partial(_timed_fit, MODELS[name], plan, training, split)

    with task(f"Tuning {label}"):
        parameters, tuning = _tune(fitter(validation), axes)
    for parameter, value in parameters.items():
        if parameter not in plan.settings.get(name, {}) and axes[parameter].ends_at(value):
            message = "Tuning %s chose %s = %g, at an end of the values tried. Try others with --set %s.%s=A,B,C."
            log.info(message, label, parameter, value, name, parameter)
    with task(f"Testing {label}"):
        fitter(_REHEARSAL)(parameters | ({"rank": 2} if "rank" in axes else {}))
        fit = fitter(test)
        final, ranks = fit(parameters, POOLS)
    grid = []
    if plan.grid and name == "slim":
        points = [dict(zip(axes, values, strict=True)) for values in product(*(axis.values for axis in axes.values()))]
        grid = [fit(point)[0] for point in track(points, f"The λ1 by λF grid of {label}")]
    return Run(name, kind, seed, final, tuning, grid, ranks)


def _timed_fit(
    model: Model,
    plan: ComparisonPlan,
    training: Training,
    split: Split,
    parameters: dict[str, float],
    pools: Sequence[Pool] = ("all",),
) -> tuple[TimedFit, Ranks]:
    start = time.perf_counter()
    scorer = model.fit(training, **parameters)
    learned = time.perf_counter()
    ranks = {pools[0]: hit_ranks(scorer, split, max(plan.n), pools[0])}
    seconds = learned - start, time.perf_counter() - learned
    ranks |= {pool: hit_ranks(scorer, split, max(plan.n), pool) for pool in pools[1:]}
    hr = float(per_user(ranks[pools[0]], "hr", plan.main_n).mean())
    return TimedFit(parameters, hr, *seconds, scorer.size), ranks


def _tune(
    fit: Callable[..., tuple[TimedFit, Ranks]], axes: Mapping[str, Axis]
) -> tuple[dict[str, float], list[TimedFit]]:
    tried = []

    def at(point: Point) -> dict[str, float]:
        return {name: axis.values[place] for (name, axis), place in zip(axes.items(), point, strict=True)}

    def score(point: Point) -> float:
        tried.append(fit(at(point))[0])
        return tried[-1].hr

    start = tuple(axis.values.index(axis.start) for axis in axes.values())
    scores = search([len(axis.values) for axis in axes.values()], score, start=start)
    return at(best_first(scores)[0] if scores else start), tried
