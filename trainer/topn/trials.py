"""Fit and time a model at one setting, and search for its best setting."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from trainer.arms import FloatArray, Training
from trainer.evaluation.replay import Pool
from trainer.evaluation.search import Point
from trainer.topn.leave_one_out import Split, hit_ranks, per_user
from trainer.topn.models import Axis, Model
from trainer.topn.plan import ComparisonPlan, Input

TIMES = {"learning_seconds": "Seconds to learn", "recommending_seconds": "Seconds to recommend for all users"}


@dataclass(frozen=True)
class Trial:
    """One fit, and its lists from all items."""

    parameters: dict[str, float]
    hr: float  # at the plan's main N
    learning_seconds: float
    recommending_seconds: float  # for all users
    size: int  # learned numbers


class Bench:
    """Fits one model on one split. All fits share G, so only the first one's time includes it."""

    def __init__(self, model: Model, kind: Input, plan: ComparisonPlan, seed: int, split: Split) -> None:
        self.model, self.plan, self.split = model, plan, split
        self.training = Training(split.matrix.sign() if kind == "binary" else split.matrix, questions=0, seed=seed)

    def trial(
        self, parameters: dict[str, float], pools: Sequence[Pool] = ("all",)
    ) -> tuple[Trial, dict[Pool, FloatArray]]:
        start = time.perf_counter()
        scorer = self.model.fit(self.training, **parameters)
        learned = time.perf_counter()
        ranks = {pools[0]: hit_ranks(scorer, self.split, max(self.plan.n), pools[0])}
        seconds = learned - start, time.perf_counter() - learned
        ranks |= {pool: hit_ranks(scorer, self.split, max(self.plan.n), pool) for pool in pools[1:]}
        hr = float(per_user(ranks[pools[0]], "hr", self.plan.main_n).mean())
        return Trial(parameters, hr, *seconds, scorer.size), ranks


def tune(bench: Bench, axes: Mapping[str, Axis]) -> tuple[dict[str, float], list[Trial]]:
    trials = []

    def at(point: Point) -> dict[str, float]:
        return {name: axis.values[place] for (name, axis), place in zip(axes.items(), point, strict=True)}

    def score(point: Point) -> float:
        trials.append(bench.trial(at(point))[0])
        return trials[-1].hr

    shape = [len(axis.values) for axis in axes.values()]
    start = tuple(axis.values.index(axis.start) for axis in axes.values())
    return at(climb(shape, start, score) if max(shape) > 1 else start), trials


def climb(shape: Sequence[int], start: Point, score: Callable[[Point], float]) -> Point:
    """Walk along one axis after another until the score falls, and return the first best point. None is scored twice.

    A coarse grid would spend most of its time on corners where a model is both poor and slow. Level ground is
    crossed, because on few ratings the start may give an empty model, as may the point beside it.
    """
    best, scores, settled = start, {start: score(start)}, None
    while settled != best:
        settled = best
        for axis, step in product(range(len(shape)), (1, -1)):
            for place in range(best[axis] + step, shape[axis] if step > 0 else -1, step):
                point = (*best[:axis], place, *best[axis + 1 :])
                if point not in scores:
                    scores[point] = score(point)
                if scores[point] < scores[best]:
                    break
                best = max(best, point, key=scores.__getitem__)
    return best
