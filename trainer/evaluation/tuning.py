"""From recipes and ratings to fitted arms. Every arm is tuned by the same search, for the same aim."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import ceil

import numpy as np

from trainer.arms import Arm, FloatArray, Learned, Parameters, Training, Unsuitable
from trainer.arms.pairing import Pairing, Part
from trainer.errors import InputError
from trainer.evaluation.early_stopping import EarlyStopping
from trainer.evaluation.recipe import Recipe, describe
from trainer.evaluation.replay import Checkpoint, replay
from trainer.evaluation.search import Point, Score, search
from trainer.evaluation.splits import Newcomers, validation_folds
from trainer.options.arms import ParameterValue, Pool
from trainer.progress import task

log = logging.getLogger(__name__)

Fold = tuple[Training, Newcomers]

BATCH = 512  # validation users between two comparisons with the best setting
TUNING_ITEMS = 10_000  # rarer ones are hardly ever asked about or recommended, and would take most of the time


@dataclass(frozen=True)
class Aim:
    """NDCG@n averaged over pools, after so many pages for arms that have no length of their own."""

    questions: int
    n: int
    pools: tuple[Pool, ...]


@dataclass(frozen=True)
class Trial:
    parameters: dict[str, ParameterValue]
    score: Score  # the aim, on validation users; None if the parameters do not suit the ratings
    users: int  # fewer than all if it was given up early


@dataclass(frozen=True)
class Fitted:
    arms: Mapping[str, Arm]  # by recommender, the arm's own first
    learned: Mapping[str, Learned]  # by each part's folder
    parameters: dict[str, ParameterValue]
    trials: list[Trial]  # with the arm's own recommender; empty if nothing was tuned

    @property
    def arm(self) -> Arm:
        return next(iter(self.arms.values()))


def fit_arms(recipes: Sequence[Recipe], training: Training, aim: Aim, exhaustive: bool = False) -> dict[str, Fitted]:
    """Tune each arm's open parameters on validation users from `training`, then fit it on all of `training`."""
    training = replace(training, pools=aim.pools, cache={})  # what the fits share is freed on return
    tunings = _tune_all([recipe for recipe in recipes if recipe.tuned], training, aim, exhaustive)
    fitted = {}
    for recipe in recipes:
        with recipe.explaining_errors():
            fitted[recipe.name] = _fit_best(recipe, training, *tunings.get(recipe.name, ([], {})))
        training.free_gram()
    return fitted


def _tune_all(
    recipes: Sequence[Recipe], training: Training, aim: Aim, exhaustive: bool
) -> dict[str, tuple[list[Trial], Parameters]]:
    """Return each arm's trials with its own recommender, and the parameters of its further recommenders."""
    folds_for = cache(partial(_folds, training))
    tunings: dict[str, tuple[list[Trial], Parameters]] = {}
    for recipe in recipes:
        # An own arm may rely on the columns' numbers, so it keeps all items.
        folds = folds_for(not recipe.pairing.has_own_code and training.matrix.shape[1] > TUNING_ITEMS)
        with recipe.explaining_errors():
            own, *further = (recipe.pairing.with_only(name) for name in recipe.pairing.readers)
            # A pairing is judged as one, and its two parts take turns: a search of all combinations would take too
            # long. The recommender goes first and last, as it is the quicker to fit.
            asker, *reader = own.parts
            trials = _tune(recipe, own, [*reader, asker, *reader], {}, folds, aim, exhaustive)
            chosen = next(iter(_best_first(trials)), {})
            further_parameters: dict[str, ParameterValue] = {}
            for pairing in further:
                tried = _tune(recipe, pairing, pairing.parts[1:], chosen, folds, aim, exhaustive)
                best = next(iter(_best_first(tried)), {})
                further_parameters |= {key: value for key, value in best.items() if key not in asker.keys}
            tunings[recipe.name] = trials, further_parameters
        for fold, _ in folds:
            fold.free_gram()
    return tunings


def _folds(training: Training, most_rated_only: bool) -> list[Fold]:
    if most_rated_only:
        popularity = training.popularity
        head = np.count_nonzero(~popularity.long_tail)
        matrix = training.matrix[:, np.sort(popularity.by_count[: max(TUNING_ITEMS, 2 * head)])]
        same_head = training.head_percent * training.matrix.nnz / matrix.nnz
        training = replace(training, matrix=matrix, items=(), head_percent=same_head)
    splits = validation_folds(training.matrix, training.seed)
    return [(replace(training, matrix=matrix, cache={}), newcomers) for matrix, newcomers in splits]


def _tune(
    recipe: Recipe,
    pairing: Pairing,
    turns: Sequence[Part],
    start: Parameters,
    folds: Sequence[Fold],
    aim: Aim,
    exhaustive: bool,
) -> list[Trial]:
    """Search the grids of these parts in turn. The other parameters stay at their best values so far."""
    stopping = EarlyStopping(sum(len(newcomers) for _, newcomers in folds))
    best = {key: start.get(key, recipe.grid[key][0]) for key in pairing.space}
    trials: dict[tuple[ParameterValue, ...], Trial] = {}

    def score(point: Point) -> Score:
        parameters = best | {key: recipe.grid[key][place] for key, place in zip(keys, point, strict=True)}
        if (setting := tuple(parameters.values())) not in trials:
            advance(1)
            batches = _batches(recipe, pairing, parameters, folds, aim)
            try:
                judged = stopping.judge([np.hstack(list(batches))] if exhaustive else batches)
                trials[setting] = Trial(parameters, *judged)
            except Unsuitable:
                trials[setting] = Trial(parameters, None, 0)
        return trials[setting].score

    with task(f"Tuning {recipe.name}") as advance:
        for keys in (part.keys for part in turns if part.keys.keys() & recipe.tuned):
            search([len(recipe.grid[key]) for key in keys], score, exhaustive)
            best = next(iter(_best_first(list(trials.values()))), best)
    return list(trials.values())


def _batches(
    recipe: Recipe, pairing: Pairing, parameters: Parameters, folds: Sequence[Fold], aim: Aim
) -> Iterator[FloatArray]:
    """Yield the aim, pools × users, for some users at a time.

    Novelty is left out here, or tuning would look for the parameters that undo it.
    """
    pages = recipe.aim_pages or aim.questions
    checkpoints = [Checkpoint(pages, pool) for pool in aim.pools]
    for training, newcomers in folds:
        learned = pairing.fit(replace(recipe.training(training, pages), grid=recipe.grid), parameters)
        (arm,) = pairing.arms(learned, training.popularity, training.control_list).values()
        batches = ceil(len(newcomers) / BATCH)
        for batch in range(batches):  # interleaved, as the users come in the order of their ids
            results = replay(replace(arm, novelty=0), newcomers[batch::batches], checkpoints, [aim.n])
            yield np.array([results[checkpoint][f"ndcg@{aim.n}"] for checkpoint in checkpoints])


def _best_first(trials: Sequence[Trial]) -> list[dict[str, ParameterValue]]:
    """Return the usable settings. Of equals, the one tried first wins."""
    scored = [(trial.score, trial.parameters) for trial in trials if trial.score is not None]
    return [parameters for _, parameters in sorted(scored, key=lambda entry: -entry[0])]


def _fit_best(recipe: Recipe, training: Training, trials: list[Trial], further: Parameters) -> Fitted:
    training = recipe.training(training, recipe.pages or training.questions)
    usable, lowest = _best_first(trials), {key: values[0] for key, values in recipe.grid.items()}
    for chosen in usable or [{}]:
        parameters = {**lowest, **chosen, **further}
        try:
            with task(f"Fitting {recipe.name}" + (f" with {describe(parameters)}" if parameters else "")):
                learned = recipe.pairing.fit(training, parameters)
        except Unsuitable as error:
            reason = error
            continue
        if trials and not usable:
            log.warning("There are too few ratings to tune %s. It uses %s.", recipe.name, describe(parameters))
        arms = recipe.pairing.arms(learned, training.popularity, training.control_list)
        return Fitted(arms, learned, parameters, trials)
    raise InputError(f'The arm "{recipe.name}" cannot be fitted: {reason}')
