"""The paper's baseline: Thompson sampling over the training users' PureSVD predictions P = XVVᵀ."""

from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.method import SHOWN_FORMATS, Arrays, Method, Parameters
from trainer.arms.popularity import descending
from trainer.arms.recommenders.bandit import WeightedUsers, factors, with_columns
from trainer.arms.sampling import draw
from trainer.arms.training import Training
from trainer.formats import NONE
from trainer.models.ranking import top
from trainer.parallel import in_spans

FIRST_LOOK = 1024  # items among which favourites are looked for first
USERS_AT_ONCE = 512
ROOM_FOR_ROUNDING = 1.001  # on the bound of a prediction
NEXT_FAVOURITE = 0.25  # about how often a drawn user's favourite has been asked already, so that their next one is
TINY = 1e-9


class Bandit(WeightedUsers, Method):
    """The further array `favourites` holds each training user's highest-predicted askable items."""

    formats = SHOWN_FORMATS
    recommender: ClassVar[str | None] = "bandit"

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {**training.shared(_tables, int(parameters["rank"])), "sigma": np.array(parameters["sigma"])}

    def questions(self, answers: Answers) -> IntArray:
        """Draw a training user by weight, and offer their favourites."""
        drawn = draw(self.squared_errors(answers), self.scale, answers.uniform)
        favourites: IntArray = self.arrays["favourites"][drawn]
        return favourites

    def reach(self) -> IntArray:
        return np.setdiff1d(self.arrays["favourites"], [NONE])


def _tables(training: Training, rank: int) -> Arrays:
    """Return the arrays that do not depend on σ. With them, P is never needed whole."""
    users, items = factors(training, rank)
    favourites = _favourites(users, items, training.askable, training.questions)
    return {**with_columns(users, items, _likely_questions(favourites, len(items))), "favourites": favourites}


def _favourites(users: FloatArray, items: FloatArray, askable: BoolArray, n: int) -> IntArray:
    """Return each user's n highest-predicted askable items.

    P_ui ≤ ‖user u‖·‖item i‖, and most items' vectors are short. A first look at the longest ones thus tells
    how far down that order each user's favourites can lie.
    """
    lengths = np.linalg.norm(items, axis=1)
    order = descending(lengths)
    order = order[askable[order]]
    favourites = np.empty((len(users), n), np.int32)
    reach = np.full(len(users), FIRST_LOOK)

    def look(rows: IntArray) -> None:
        candidates = np.sort(order[: reach[rows].max()])
        predictions = users[rows] @ items[candidates].T
        best = top(predictions, n)
        favourites[rows] = np.where(best == NONE, NONE, candidates[best])
        to_beat = np.where(best[:, -1] == NONE, 0, predictions[np.arange(len(rows)), best[:, -1]])
        shortest = to_beat / (ROOM_FOR_ROUNDING * np.linalg.norm(users[rows], axis=1) + TINY)
        reach[rows] = np.searchsorted(-lengths[order], -shortest, side="right")

    def look_at_all(rows: IntArray) -> None:
        in_spans(lambda span: look(rows[span]), len(rows), USERS_AT_ONCE)

    look_at_all(np.arange(len(users)))
    look_at_all(descending(reach)[: np.count_nonzero(reach > FIRST_LOOK)])
    return favourites


def _likely_questions(favourites: IntArray, items: int) -> IntArray:
    """Return the items that can be asked, likeliest first. A drawn user's first favourites are seldom used up."""
    users, places = np.nonzero(favourites != NONE)
    likelihood = np.bincount(favourites[users, places], NEXT_FAVOURITE**places + TINY, items)
    return descending(likelihood)[: np.count_nonzero(likelihood)]
