"""`tree`: the decision tree of Golbandi, Koren and Lempel (2011), which branches on like, dislike and unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters
from trainer.arms.popularity import descending
from trainer.arms.training import Training
from trainer.formats import LIKED, NONE
from trainer.progress import task

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LIKE, DISLIKE, UNKNOWN = BRANCHES = range(3)
CANDIDATES = 200  # a node asks about one of the items that most of its users have rated. Others would hardly split it
FEWEST_USERS = 30  # a node with fewer is not split, as its children would only repeat its own means
LEAST_SHARE = 1 / 200  # nor is one with less than this share of all users, which bounds the size of the tree


class Tree(Method):
    """Node 0 is the root. Each node has an item in `splitters` (NONE in a leaf), `children` and a row of `means`."""

    space: ClassVar[Mapping[str, Parameter]] = {
        # The original leaves unrated items out of the errors and means. That suits predicting ratings, but not lists.
        "unrated_as_zero": Parameter((True,)),
        "shrinkage": Parameter((3, 12, 50, 200), minimum=0.01),  # a parent's mean counts as so many ratings
    }
    formats = ("rating",)

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        nodes, shrinkage = training.shared(_grow, parameters["unrated_as_zero"]), parameters["shrinkage"]
        means = np.empty((len(nodes), training.matrix.shape[1]), np.float32)
        children = np.full((len(nodes), len(BRANCHES)), NONE)
        for number, node in enumerate(nodes):
            if node.parent == NONE:
                prior = node.sums.sum() / node.counts.sum()
            else:
                prior, children[node.parent, node.branch] = means[node.parent], number
            means[number] = (node.sums + shrinkage * prior) / (node.counts + shrinkage)
        return {"splitters": np.array([node.splitter for node in nodes]), "children": children, "means": means}

    def questions(self, answers: Answers) -> IntArray:
        """After a leaf, the arm goes on with the most rated items."""
        splitters: IntArray = self.arrays["splitters"][self._nodes(answers), None]
        return splitters

    def reach(self) -> IntArray:
        return np.setdiff1d(self.arrays["splitters"], [NONE])

    def scores(self, answers: Answers) -> FloatArray:
        means: FloatArray = self.arrays["means"][self._nodes(answers)]
        return means

    def _nodes(self, answers: Answers) -> IntArray:
        nodes = np.zeros(len(answers), np.intp)
        for items, ratings in zip(answers.items.T, answers.ratings.T, strict=True):
            below = self.arrays["children"][nodes, _branches(ratings)]
            nodes = np.where(self.arrays["splitters"][nodes] == items, below, nodes)
        return nodes


@dataclass(frozen=True, eq=False)
class _Node:
    parent: int
    branch: int  # of the parent
    splitter: int
    sums: FloatArray  # of its users' ratings of each item
    counts: FloatArray  # of the ratings behind those sums


def _branches(ratings: FloatArray) -> IntArray:
    return np.select([ratings >= LIKED, ratings > 0], [LIKE, DISLIKE], UNKNOWN)


def _grow(training: Training, unrated_as_zero: bool) -> list[_Node]:
    """Return the nodes, each after its parent."""
    nodes: list[_Node] = []
    fewest = max(FEWEST_USERS, LEAST_SHARE * training.matrix.shape[0])
    waiting = [(NONE, NONE, 0, training.matrix)]
    with task("Growing the tree") as advance:
        while waiting:
            parent, branch, depth, ratings = waiting.pop()
            splitter = NONE
            if depth < training.questions and ratings.shape[0] >= fewest:
                splitter = _best_splitter(ratings, training.askable, unrated_as_zero)
            if splitter != NONE:
                answers = _branches(ratings[:, [splitter]].toarray()[:, 0])
                waiting += [(len(nodes), each, depth + 1, ratings[answers == each]) for each in BRANCHES]
            sums, counts = _totals(ratings, np.ones((ratings.shape[0], 1), np.float32), unrated_as_zero)
            nodes.append(_Node(parent, branch, splitter, sums[:, 0], np.broadcast_to(counts, sums.shape)[:, 0]))
            advance(1)
    return nodes


def _totals(ratings: "csr_array", groups: FloatArray, unrated_as_zero: bool) -> tuple[FloatArray, FloatArray]:
    """Return the sums and counts of ratings, items × groups, for groups of users that are marked in columns of 0/1."""
    return ratings.T @ groups, groups.sum(axis=0, keepdims=True) if unrated_as_zero else ratings.sign().T @ groups


def _best_splitter(ratings: "csr_array", askable: BoolArray, unrated_as_zero: bool) -> int:
    """Return the item whose three groups of users have the least squared error around their own means, or NONE.

    That error is Σ rating² − Σ sum² / count over groups and items, and only the second term depends on the split.
    """
    order = descending(np.bincount(ratings.indices, minlength=ratings.shape[1]))
    candidates = order[askable[order]][:CANDIDATES]
    answers = _branches(ratings[:, candidates].toarray())
    explained = np.zeros(len(candidates))
    for branch in BRANCHES:
        sums, counts = _totals(ratings, (answers == branch).astype(np.float32), unrated_as_zero)
        explained += (sums**2 / counts.clip(1)).sum(axis=0, dtype=np.float64)
    divides = (answers != answers[0]).any(axis=0)
    return int(candidates[divides][explained[divides].argmax()]) if divides.any() else NONE
