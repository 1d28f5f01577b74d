"""The tests that every method has to pass. To run them on yours, put this in a file for pytest:

    from trainer.arms.contract import ArmContract

    class TestMine(ArmContract):
        method = "my_module:Mine"

They fit the method on a small synthetic rating matrix.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from trainer.arms import Answers, Arm, Arrays, FloatArray, Method, Training, find_method

USERS, NEWCOMERS, ITEMS, TASTES = 400, 40, 90, 3
QUESTIONS, CONTROL, LIST = 8, 4, 5

_fitted: dict[type, Arm] = {}


def synthetic_ratings(users: int, items: int, seed: int = 0) -> FloatArray:
    """Return users × items of whole stars or 0. Each user knows and likes every third item far more than the rest."""
    rng = np.random.default_rng(seed)
    suits = rng.integers(TASTES, size=(users, 1)) == np.arange(items) % TASTES
    known = rng.random((users, items)) < np.where(suits, 0.9, 0.15) * (1 + np.arange(items) / 15) ** -0.5
    known[np.arange(users), rng.integers(items, size=users)] = True
    stars = np.where(suits, rng.integers(3, 6, (users, items)), rng.integers(1, 4, (users, items)))
    return (stars * known).astype(np.float32)


def interview(arm: Arm, ratings: FloatArray, questions: int, first_seed: int = 0) -> Answers:
    """Let each row of `ratings` answer the arm's questions."""
    answers = Answers.empty(np.arange(first_seed, first_seed + len(ratings), dtype=np.uint64))
    for _ in range(questions):
        items = arm.ask(answers)
        answers = answers.extended(items, ratings[np.arange(len(ratings)), items])
    return answers


@cache
def _ratings() -> FloatArray:
    ratings = synthetic_ratings(USERS + NEWCOMERS, ITEMS)
    ratings[:USERS, -1] = 0  # an item that only newcomers have rated
    return ratings


def _training() -> Training:
    return Training(csr_array(_ratings()[:USERS]), QUESTIONS, CONTROL)


class ArmContract:
    method: ClassVar[str | type[Method]]
    """A class, or its name as in study.toml."""

    parameters: ClassVar[Mapping[str, float]] = {}
    """Values that suit 400 users and 90 items. The others are taken a quarter of the way up their grids."""

    @classmethod
    def method_class(cls) -> type[Method]:
        return find_method(cls.method) if isinstance(cls.method, str) else cls.method

    @classmethod
    def fit(cls, training: Training) -> Arrays:
        method = cls.method_class()
        defaults = {name: float(parameter.grid[len(parameter.grid) // 4]) for name, parameter in method.space.items()}
        return method.fit(training, {**defaults, **cls.parameters})

    @property
    def arm(self) -> Arm:
        """The method, fitted once for all tests of a class."""
        if type(self) not in _fitted:
            training = _training()
            _fitted[type(self)] = Arm(self.method_class()(self.fit(training)), training.popularity, CONTROL)
        return _fitted[type(self)]

    @property
    def newcomers(self) -> FloatArray:
        """Ratings of unseen users; of those, one knows nothing, one hates everything and one loves everything."""
        return np.vstack([_ratings()[USERS:], np.full((3, ITEMS), [[0], [1], [5]], np.float32)])

    def assert_same_conduct(self, other: Arm) -> None:
        ours, theirs = (interview(arm, self.newcomers, QUESTIONS) for arm in (self.arm, other))
        assert_array_equal(theirs.items, ours.items)
        assert_array_equal(other.method.scores(theirs), self.arm.method.scores(ours))

    def test_grids_ascend_within_their_limits(self) -> None:
        for name, parameter in self.method_class().space.items():
            assert list(parameter.grid) == sorted(set(parameter.grid)), f"the grid of {name} does not ascend"
            assert parameter.grid[0] >= parameter.minimum, f"the grid of {name} starts below its minimum"

    def test_fitting_repeats_and_leaves_the_ratings_alone(self) -> None:
        training = _training()
        for _ in range(2):  # the second fit reuses whatever the first one shared
            self.assert_same_conduct(replace(self.arm, method=self.method_class()(self.fit(training))))
        assert_array_equal(training.matrix.toarray(), _ratings()[:USERS])

    def test_answers_from_stored_read_only_arrays(self, tmp_path: Path) -> None:
        stored = {}
        for name, array in self.fit(_training()).items():
            assert name.isidentifier(), f"{name!r} cannot name an array's file"
            np.save(tmp_path / f"{name}.npy", array, allow_pickle=False)
            stored[name] = np.asarray(np.load(tmp_path / f"{name}.npy", mmap_mode="r"))
        self.assert_same_conduct(replace(self.arm, method=self.method_class()(stored)))

    def test_asks_new_items_outside_the_control_list(self) -> None:
        control = set(self.arm.popularity.gain_order[:CONTROL].tolist())
        for items in interview(self.arm, self.newcomers, QUESTIONS).items.tolist():
            assert len(set(items) & (set(range(ITEMS)) - control)) == QUESTIONS, f"asked about {items}"

    def test_recommends_a_full_list_after_any_number_of_answers(self) -> None:
        pool = self.arm.popularity.long_tail
        for questions in range(QUESTIONS + 1):
            answers = interview(self.arm, self.newcomers, questions)
            scores = self.arm.method.scores(answers)
            assert scores.shape == (len(answers), ITEMS), "scores must be users × items"
            assert (scores < np.inf).all(), "a score is NaN or infinite"
            lists = self.arm.recommend(answers, pool, LIST).items
            for items, asked in zip(lists.tolist(), answers.items.tolist(), strict=True):
                assert len(set(items) & (set(np.flatnonzero(pool).tolist()) - set(asked))) == LIST, f"listed {items}"

    def test_a_user_gets_the_same_alone_as_in_a_batch(self) -> None:
        """The web app passes one user's stored answers, in any order of arrival and with an empty memo."""
        batch = interview(self.arm, self.newcomers, QUESTIONS)
        scores = self.arm.method.scores(batch)
        rounding = 1e-4 * np.abs(scores[np.isfinite(scores)]).max(initial=0)
        for user in reversed(range(len(batch))):
            items, ratings, seeds = batch.items[[user]], batch.ratings[[user]], batch.seeds[[user]]
            for step in reversed(range(QUESTIONS)):
                question = self.arm.ask(Answers(items[:, :step], ratings[:, :step], seeds))
                assert_array_equal(question, items[:, step])
            assert_allclose(self.arm.method.scores(Answers(items, ratings, seeds)), scores[[user]], atol=rounding)

    def test_answers_help(self) -> None:
        """On these ratings a few answers tell a user's taste, so lists must improve on those made with none.

        A baseline that ignores the answers says so with `listens = False`.
        """
        ratings, pool = _ratings()[USERS:], self.arm.popularity.long_tail
        answers = interview(self.arm, ratings, QUESTIONS)
        blank = Answers(answers.items, np.zeros_like(answers.ratings), answers.seeds)
        lists = [self.arm.recommend(given, pool, LIST).items for given in (answers, blank)]
        if self.method_class().listens:
            informed, blind = (np.take_along_axis(ratings, items, axis=1).mean() for items in lists)
            assert informed > blind, f"mean stars are {informed:.2f} with the answers and {blind:.2f} without"
        else:
            assert_array_equal(lists[0], lists[1])
