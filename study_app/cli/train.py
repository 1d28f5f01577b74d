"""`gslim train`: fit one model on all of a data set."""

import logging
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.sparse import csr_array

from study_app.cli.source import source_argument
from study_app.cli.terminal import force_option, json_option, print_json, print_table
from trainer.datasets import Ratings, read_ratings
from trainer.errors import InputError
from trainer.models.gram import Gram
from trainer.models.greedy_slim import greedy_slim
from trainer.options.arms import ArmOptions
from trainer.options.data import RatingsOptions
from trainer.outputs import writing

log = logging.getLogger(__name__)

ROWS, NEIGHBOURS = 20, 100
LARGEST_PENALTY = 1e12
MOST_PER_USER = 40_000  # ratings. The work grows with their square; the most active user of ML-25M has about 32,000
PLAIN_PENALTIES = {"l1": 1.0, "lf": 1.0}  # the paper's ordinary SLIM


def _penalty(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= LARGEST_PENALTY:
        raise click.BadParameter(f"Use a number from 0 to {LARGEST_PENALTY:g}, not {value:g}.")
    return value


_PENALTY: dict[str, Any] = {"type": float, "callback": _penalty}


@click.command()
@source_argument
@click.option("--method", type=click.Choice(["gslim", "slim", "fsslim"]), default="gslim", show_default=True)
@click.option("--l1", **_PENALTY, help="The penalty on the weights' sum.  [default: tuned for gslim, else 1]")
@click.option("--lf", **_PENALTY, help="The penalty on their squares.  [default: tuned for gslim, else 1]")
@click.option("--rows", type=click.IntRange(min=1), help=f"For gslim: the most rows to fill.  [default: {ROWS}]")
@click.option("--neighbours", type=click.IntRange(min=1), help=f"For fsslim: items a column.  [default: {NEIGHBOURS}]")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save W and the item ids, as a .npz file.")
@force_option
@json_option
def command(
    source: RatingsOptions,
    method: str,
    l1: float | None,
    lf: float | None,
    rows: int | None,
    neighbours: int | None,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Fit Greedy SLIM, SLIM or fsSLIM on all of SOURCE (a data set's name, a zip, a folder or a file)."""
    for option, value, owner in (("--rows", rows, "gslim"), ("--neighbours", neighbours, "fsslim")):
        if value and method != owner:
            raise click.UsageError(f"{option} is for --method {owner} only. Leave it out.")
    given = {name: value for name, value in (("l1", l1), ("lf", lf)) if value is not None}
    with writing(out, "train", force=force, inputs=[source.source]) if out else nullcontext() as draft:
        ratings = read_ratings(source)
        _refuse_huge_user(ratings)
        if method == "gslim":
            result, weights = _greedy(ratings, rows or ROWS, **_tuned(ratings.matrix, given))
        else:
            neighbours = (neighbours or NEIGHBOURS) if method == "fsslim" else None
            result, weights = _whole(ratings, neighbours, **(PLAIN_PENALTIES | given))
        if draft:
            _save(draft, weights, ratings, result.get("questions"))
    users, items = ratings.matrix.shape
    sizes = {"users": users, "items": items, "ratings": ratings.matrix.nnz, "weights": weights.nnz}
    if out:
        log.info("W is in %s", out)
    (print_json if as_json else _print_tables)({"method": method, **sizes, **result})


def _refuse_huge_user(ratings: Ratings) -> None:
    counts = np.diff(ratings.matrix.indptr)
    if counts.max() > MOST_PER_USER:
        raise InputError(
            f"User {ratings.user_ids[counts.argmax()]} has rated {counts.max():,} items, and training takes at most "
            f"{MOST_PER_USER:,} for one user, as its work grows with the square of that number. Such an account is "
            "seldom one person. Remove its ratings from the file."
        )


def _tuned(matrix: csr_array, given: dict[str, float]) -> dict[str, float]:
    """Tune the penalties that are not given, as `gslim evaluate` does."""
    if given.keys() == PLAIN_PENALTIES.keys():
        return given
    from trainer.arms import Training
    from trainer.evaluation.experiment import AIM
    from trainer.evaluation.recipe import Recipe
    from trainer.evaluation.splits import LEAST_USERS
    from trainer.evaluation.tuning import fit_arms

    if matrix.shape[0] < LEAST_USERS or matrix.shape[1] <= 2 * AIM.questions:
        log.warning("There are too few ratings to tune on, so a penalty that is not given is 1.")
        return PLAIN_PENALTIES | given
    recipe = Recipe.of("gslim", ArmOptions(parameters=given))
    tuned = fit_arms([recipe], Training(matrix, AIM.questions), AIM)["gslim"].parameters
    return {name: float(value) for name, value in tuned.items()}


def _greedy(ratings: Ratings, rows: int, l1: float, lf: float) -> tuple[dict[str, Any], csr_array]:
    start = time.perf_counter()
    model = greedy_slim(gram := Gram(ratings.matrix), l1=l1, lf=lf, rows=rows)
    seconds = time.perf_counter() - start
    if (filled := len(model.questions)) < min(rows, len(ratings.item_ids)):
        log.warning("After %d rows, no other lowers the loss. A smaller --l1 may leave more.", filled)
    loss = model.losses[-1] if filled else gram.diagonal.sum()
    result = {"l1": l1, "lf": lf, "seconds": seconds, "loss": float(loss)}
    result |= {"questions": ratings.item_ids[model.questions].tolist(), "losses": model.losses.tolist()}
    return result, model.matrix


def _whole(ratings: Ratings, neighbours: int | None, l1: float, lf: float) -> tuple[dict[str, Any], csr_array]:
    from trainer.models.slim import slim, slim_loss  # loads numba, which Greedy SLIM often does without

    start = time.perf_counter()
    weights = slim(gram := Gram(ratings.matrix), l1=l1, lf=lf, neighbours=neighbours)
    result = {"l1": l1, "lf": lf, "seconds": time.perf_counter() - start}
    result |= {"neighbours": neighbours} if neighbours else {}
    return result | {"loss": slim_loss(gram, weights, l1=l1, lf=lf)}, weights


def _save(path: Path, weights: csr_array, ratings: Ratings, questions: list[Any] | None) -> None:
    """Write what `scipy.sparse.load_npz` reads, with the ids beside it. Nothing is pickled."""
    arrays: dict[str, Any] = {name: getattr(weights, name) for name in ("data", "indices", "indptr", "shape")}
    arrays |= {"format": "csr", "_is_array": True, "item_ids": ratings.item_ids.tolist()}
    arrays |= {} if questions is None else {"questions": questions}
    with path.open("wb") as file:
        np.savez(file, **arrays)


def _print_tables(result: dict[str, Any]) -> None:
    if steps := list(zip(result.pop("questions", ()), result.pop("losses", ()), strict=True)):
        rows = [(number, item, f"{loss:,.1f}") for number, (item, loss) in enumerate(steps, 1)]
        print_table("Questions", ["Number", "Item", "Loss after it"], rows)
    method, formats = result.pop("method"), {"seconds": ".2f", "loss": ",.1f"}
    cells = [format(value, formats.get(name, ",.12g")) for name, value in result.items()]
    print_table("Fit", ["method", *result], [[method, *cells]])
