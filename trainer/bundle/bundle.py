"""A bundle in memory, whether it was just trained or read from its folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trainer.arms import Arm, BoolArray, FloatArray, IntArray, Popularity
from trainer.arms.pairing import Pairing, reader_folder
from trainer.bundle.manifest import ITEM_RATINGS, POPULARITY, STAND_INS, Listing, Manifest, arm_folder


@dataclass(frozen=True, eq=False)
class StandIns:
    """Real users whom no arm was trained or tuned on. Simulated participants answer as they would."""

    starts: IntArray
    items: IntArray
    stars: FloatArray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def ratings(self, user: int) -> dict[int, float]:
        """Return one user's ratings, by catalogue column."""
        part = slice(self.starts[user], self.starts[user + 1])
        return dict(zip(self.items[part].tolist(), self.stars[part].tolist(), strict=True))


class Bundle:
    def __init__(
        self,
        manifest: Manifest,
        listing: Listing,
        posters: Path,
        stored: Mapping[str, Mapping[str, Any]],
        beside: Path,
        arms: Iterable[str],
    ) -> None:
        """`stored` holds the arrays and files by folder. Own arms' modules may lie in `beside`."""
        self.manifest, self.posters, self.stored, self.beside = manifest, posters, stored, beside
        self.items, self.credits = listing.items, listing.credits  # the items are in the order of their columns
        self.popularity = Popularity(**stored[POPULARITY])
        self.pairings = {name: Pairing.of(name, manifest.options(name), beside) for name in arms}
        self.readers = {name: self._readers(name, pairing) for name, pairing in self.pairings.items()}

    def _readers(self, name: str, pairing: Pairing) -> dict[str, Arm]:
        """Return the arm with each of its recommenders, its own first."""
        learned = {part.folder: self.stored.get(arm_folder(name, part.folder), {}) for part in pairing.parts}
        return pairing.arms(learned, self.popularity, self.gain_order[: self.manifest.plan.control_length])

    def only(self, arm: str, recommender: str | None = None) -> "Bundle":
        """Return a bundle of just this arm, with all its recommenders or one. The stand-ins are left out."""
        pairing, record = self.pairings[arm], self.manifest.arms[arm]
        folders = {part.folder: part.folder for part in pairing.parts}  # from the new name to the old
        if recommender is not None and len(pairing.readers) > 1:
            figures = record.offline[recommender]
            kept = {"recommenders": (recommender,), "offline": {recommender: figures}, "expected_ndcg": figures.ndcg}
            record = record.model_copy(update=kept)
            folders = {"": ""} | ({reader_folder(1): old} if (old := pairing.readers[recommender].folder) else {})
        plan = self.manifest.plan.model_copy(update={"arms": {arm: self.manifest.plan.arms[arm]}})
        manifest = self.manifest.model_copy(update={"plan": plan, "arms": {arm: record}, "inputs": {}})
        stored = {arm_folder(arm, new): self.stored.get(arm_folder(arm, old), {}) for new, old in folders.items()}
        stored[POPULARITY] = self.stored[POPULARITY]
        return Bundle(
            manifest, Listing(items=self.items, credits=self.credits), self.posters, stored, self.beside, [arm]
        )

    @property
    def hash(self) -> str:
        return self.manifest.hash

    @property
    def arms(self) -> dict[str, Arm]:
        """Each arm with its own recommender."""
        return {name: next(iter(readers.values())) for name, readers in self.readers.items()}

    @property
    def long_tail(self) -> BoolArray:
        return self.popularity.long_tail

    @property
    def gain_order(self) -> IntArray:
        """The columns of the plan's pool. The control list is their beginning."""
        return self.popularity.by_gain(self.manifest.plan.pool)

    @property
    def stand_ins(self) -> StandIns:
        return StandIns(**self.stored[STAND_INS])

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each item's column, by its id."""
        return {item.id: column for column, item in enumerate(self.items)}

    def list_properties(self, item_ids: Sequence[str]) -> tuple[list[float], list[float] | None]:
        """Return, for each item of a list, the logarithm of its count and its mean distance to the other items.

        The distance is 1 less the cosine of two items' ratings. A single item has none, nor has a bundle of format 1.
        """
        columns = [self.columns[item] for item in item_ids]
        popularity = np.log(self.popularity.counts[columns].clip(1)).tolist()
        if ITEM_RATINGS not in self.stored or len(columns) < 2:
            return popularity, None
        starts, users, stars = (self.stored[ITEM_RATINGS][name] for name in ("starts", "users", "stars"))
        spans = [slice(starts[column], starts[column + 1]) for column in columns]
        ratings = np.zeros((len(columns), max(int(users[span].max(initial=0)) for span in spans) + 1), np.float32)
        for row, span in zip(ratings, spans, strict=True):
            row[users[span]] = stars[span]
        products = (ratings @ ratings.T).astype(np.float64)
        norms = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
        distances = 1 - products / np.outer(norms, norms)
        np.fill_diagonal(distances, 0)
        return popularity, (distances.sum(axis=1) / (len(columns) - 1)).tolist()
