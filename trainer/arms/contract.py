"""The tests that every arm has to pass. To run them on yours, put this in a file for pytest:

    from trainer.arms.contract import ArmContract

    class TestMine(ArmContract):
        method = "my_module:Mine"

Set `format` or `recommender` in the class to test another pairing. The tests fit it on
a small synthetic rating matrix.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from trainer.arms import Answers, Arm, FloatArray, Learned, Training
from trainer.arms.pairing import Pairing, reach
from trainer.arms.registry import reference
from trainer.formats import NONE, PICKED, Search
from trainer.items import Item
from trainer.options.arms import ArmOptions, FormatName

USERS, NEWCOMERS, ITEMS, TASTES = 400, 40, 90, 3
QUESTIONS, CONTROL, LIST = 8, 4, 5
PAGES = {"rating": QUESTIONS, "grid": 2, "pair": 5, "search": 1}
GRID_SIZE = 6
WELL_KNOWN = 20  # ratings, from which an item must tell a recommender something

_fitted: dict[type, Arm] = {}


def synthetic_ratings(users: int, items: int, seed: int = 0) -> FloatArray:
    """Return users × items of whole stars or 0. Each user knows and likes every third item far more than the rest."""
    rng = np.random.default_rng(seed)
    suits = rng.integers(TASTES, size=(users, 1)) == np.arange(items) % TASTES
    known = rng.random((users, items)) < np.where(suits, 0.9, 0.15) * (1 + np.arange(items) / 15) ** -0.5
    known[np.arange(users), rng.integers(items, size=users)] = True
    stars = np.where(suits, rng.integers(3, 6, (users, items)), rng.integers(1, 4, (users, items)))
    return (stars * known).astype(np.float32)


def interview(arm: Arm, ratings: FloatArray, pages: int, first_seed: int = 0) -> Answers:
    """Let each row of `ratings` answer so many of the arm's pages."""
    answers = Answers.empty(np.arange(first_seed, first_seed + len(ratings), dtype=np.uint64), arm.format)
    for _ in range(pages):
        answers = arm.answer_next_page(answers, csr_array(ratings))
    return answers


@cache
def _ratings() -> FloatArray:
    ratings = synthetic_ratings(USERS + NEWCOMERS, ITEMS)
    ratings[:USERS, -1] = 0  # an item that only newcomers have rated
    return ratings


class ArmContract:
    method: ClassVar[str | type]
    """A class, or its name as in study.toml."""

    recommender: ClassVar[str | type | None] = None
    format: ClassVar[FormatName] = "rating"

    parameters: ClassVar[Mapping[str, Any]] = {}
    """Values that suit 400 users and 90 items. The others are taken a quarter of the way up their grids."""

    @property
    def pairing(self) -> Pairing:
        recommender = reference(self.recommender) if self.recommender else None
        options = ArmOptions(format=self.format, recommender=recommender, grid_size=GRID_SIZE)
        return Pairing.of(reference(self.method), options)

    @property
    def pages(self) -> int:
        return PAGES[self.format]

    def training(self) -> Training:
        format, matrix = self.pairing.format, csr_array(_ratings()[:USERS])
        items = [Item(str(column), f"Item {column} of kind {column % TASTES}") for column in range(ITEMS)]
        return Training(matrix, self.pages * format.size, CONTROL, format=format, items=items)

    def fit(self, training: Training) -> Mapping[str, Learned]:
        defaults = {name: parameter.grid[len(parameter.grid) // 4] for name, parameter in self.pairing.space.items()}
        return self.pairing.fit(training, {**defaults, **self.parameters})

    def arm_from(self, learned: Mapping[str, Learned]) -> Arm:
        training = self.training()
        (arm,) = self.pairing.arms(learned, training.popularity, training.control_list).values()
        return arm

    @property
    def arm(self) -> Arm:
        """The arm, fitted once for all tests of a class."""
        if type(self) not in _fitted:
            _fitted[type(self)] = self.arm_from(self.fit(self.training()))
        return _fitted[type(self)]

    @property
    def newcomers(self) -> FloatArray:
        """Ratings of unseen users; of those, one knows nothing, one hates everything and one loves everything."""
        return np.vstack([_ratings()[USERS:], np.full((3, ITEMS), [[0], [1], [5]], np.float32)])

    def assert_same_conduct(self, other: Arm) -> None:
        ours, theirs = (interview(arm, self.newcomers, self.pages) for arm in (self.arm, other))
        assert_array_equal(theirs.items, ours.items)
        assert_array_equal(other.recommender.scores(theirs), self.arm.recommender.scores(ours))

    def test_grids_ascend_within_their_limits(self) -> None:
        for name, parameter in self.pairing.space.items():
            if not isinstance(parameter.grid[0], str | bool):
                assert list(parameter.grid) == sorted(set(parameter.grid)), f"the grid of {name} does not ascend"
                assert parameter.grid[0] >= parameter.minimum, f"the grid of {name} starts below its minimum"

    def test_fitting_repeats_and_leaves_the_ratings_alone(self) -> None:
        training = self.training()
        for _ in range(2):  # the second fit reuses whatever the first one shared
            self.assert_same_conduct(self.arm_from(self.fit(training)))
        assert_array_equal(training.matrix.toarray(), _ratings()[:USERS])

    def test_answers_from_stored_read_only_arrays(self, tmp_path: Path) -> None:
        def stored(part: str, name: str, value: Any) -> Any:
            if isinstance(value, bytes):
                return value
            assert name.isidentifier(), f"{name!r} cannot name an array's file"
            np.save(file := tmp_path / f"{part}-{name}.npy", value, allow_pickle=False)
            return np.asarray(np.load(file, mmap_mode="r"))

        learned = self.fit(self.training())
        read = {part: {name: stored(part, name, value) for name, value in learned[part].items()} for part in learned}
        self.assert_same_conduct(self.arm_from(read))

    def test_asks_new_items_that_its_recommender_was_told_of(self) -> None:
        readable = set(self.readable())
        assert self.format == "search" or not readable & set(self.arm.control_list.tolist())
        for items in interview(self.arm, self.newcomers, self.pages).items:
            shown = items[items != NONE].tolist()
            assert len(set(shown) & readable) == len(shown), f"asked about {shown}"

    def test_recommends_a_full_list_after_any_number_of_answers(self) -> None:
        pool = self.arm.popularity.long_tail
        for pages in range(self.pages + 1):
            answers = interview(self.arm, self.newcomers, pages)
            scores = self.arm.recommender.scores(answers)
            assert scores.shape == (len(answers), ITEMS), "scores must be users × items"
            assert (scores < np.inf).all(), "a score is NaN or infinite"
            lists = self.arm.recommend(answers, pool, LIST).items
            for items, asked in zip(lists.tolist(), answers.items.tolist(), strict=True):
                assert len(set(items) & (set(np.flatnonzero(pool).tolist()) - set(asked))) == LIST, f"listed {items}"

    def test_a_user_gets_the_same_alone_as_in_a_batch(self) -> None:
        """The web app passes one user's stored answers, in any order of arrival and with an empty memo."""
        batch, size = interview(self.arm, self.newcomers, self.pages), self.arm.format.size
        scores = self.arm.recommender.scores(batch)
        rounding = 1e-4 * np.abs(scores[np.isfinite(scores)]).max(initial=0)
        for user in np.arange(len(batch))[::-1, None]:
            for page in reversed(range(self.pages)) if self.format != "search" else ():
                items = self.arm.next_page(batch.part(user, page))
                assert_array_equal(items, batch.items[user, page * size : (page + 1) * size])
            assert_allclose(self.arm.recommender.scores(batch.part(user, self.pages)), scores[user], atol=rounding)

    def test_a_recommender_reads_every_item_that_can_be_asked_about(self) -> None:
        """A `Method` need not: a question may be of use to it only for choosing the next."""
        if len(self.pairing.parts) == 1:
            return
        format, readable = self.arm.format, self.readable()
        for place, item in enumerate(readable):
            start = min(place - place % format.size, len(readable) - format.size)
            page = (
                [*[NONE] * (format.size - 1), item] if isinstance(format, Search) else readable[start:][: format.size]
            )
            items = np.sort([page, page])
            ratings = np.where(items == item, [[PICKED], [0.0]], 0).astype(np.float32)
            if isinstance(format, Search):
                items[1] = NONE
            liked, other = self.arm.recommender.scores(Answers(items, ratings, np.zeros(2, np.uint64), format=format))
            if self.arm.recommender.listens and self.arm.popularity.counts[item] >= WELL_KNOWN:
                assert not np.allclose(liked, other), f"an answer about item {item} changes no score"

    def test_answers_help(self) -> None:
        """On these ratings a few answers tell a user's taste, so lists must improve on those made with none.

        A baseline that ignores the answers says so with `listens = False`.
        """
        ratings, pool = _ratings()[USERS:], self.arm.popularity.long_tail
        answers = interview(self.arm, ratings, self.pages)
        blank = Answers(answers.items, np.zeros_like(answers.ratings), answers.seeds, format=answers.format)
        lists = [self.arm.recommend(given, pool, LIST).items for given in (answers, blank)]
        if self.arm.recommender.listens:
            informed, blind = (np.take_along_axis(ratings, items, axis=1).mean() for items in lists)
            assert informed > blind, f"mean stars are {informed:.2f} with the answers and {blind:.2f} without"
        else:
            assert_array_equal(lists[0], lists[1])

    def readable(self) -> list[int]:
        return reach(self.arm.questionnaire, self.training()).tolist()  # type: ignore[no-any-return]
