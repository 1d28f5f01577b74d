"""The search for the best point of a grid, behind all tuning."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import inf

Point = tuple[int, ...]  # a place on each axis
Score = float | None  # None where the point is unusable

COARSE_POINTS = 5  # per axis, at most


def search(
    shape: Sequence[int], score: Callable[[Point], Score], exhaustive: bool = False, start: Point | None = None
) -> dict[Point, Score]:
    """Return the score of each point that was tried. None is scored twice.

    The search goes from coarse to fine, or climbs from `start` where a good point is roughly known.
    """
    scores: dict[Point, Score] = {}

    def height(point: Point) -> float:
        if point not in scores:
            scores[point] = score(point)
        return -inf if (value := scores[point]) is None else value

    if start is None:
        _refine(shape, height, exhaustive)
    else:
        _climb(shape, height, start)
    return scores


def _refine(shape: Sequence[int], height: Callable[[Point], float], exhaustive: bool) -> None:
    """After a coarse grid the steps are halved around the best point, which moves until no neighbour beats it.

    The first axis changes least often. The others start in the middle, where a good point is soonest found.
    """

    def points(axes: Iterable[Sequence[int]]) -> Iterable[Point]:
        slowest, *others = axes
        return product(slowest, *map(_from_the_middle, others))

    steps = [1 if exhaustive else _coarse_step(length) for length in shape]
    best = max(points(range(0, length, step) for length, step in zip(shape, steps, strict=True)), key=height)
    while height(best) > -inf:
        steps = [max(1, step // 2) for step in steps]
        around = points(
            [place for place in (centre - step, centre, centre + step) if 0 <= place < length]
            for centre, step, length in zip(best, steps, shape, strict=True)
        )
        former, best = best, max(best, *around, key=height)
        if max(steps) == 1 and best == former:
            break


def _climb(shape: Sequence[int], height: Callable[[Point], float], start: Point) -> None:
    """Walk along one axis after another until the score falls.

    This spares the corners of a coarse grid, where a model may be both poor and slow. Level ground is crossed,
    because on few ratings the start may give an empty model, as may the point beside it.
    """
    best, settled = start, None
    while settled != best:
        settled = best
        for axis, step in product(range(len(shape)), (1, -1)):
            for place in range(best[axis] + step, shape[axis] if step > 0 else -1, step):
                point = (*best[:axis], place, *best[axis + 1 :])
                if height(best) > height(point):
                    break
                best = max(best, point, key=height)


def best_first(scores: dict[Point, Score]) -> list[Point]:
    """Order the usable points. Of equals, the one tried first wins."""
    usable = {point: score for point, score in scores.items() if score is not None}
    return sorted(usable, key=lambda point: -usable[point])


def _from_the_middle(places: Sequence[int]) -> list[int]:
    return sorted(places, key=lambda place: abs(place - places[len(places) // 2]))


def _coarse_step(length: int) -> int:
    step = 1
    while length > step * COARSE_POINTS:
        step *= 2
    return step
