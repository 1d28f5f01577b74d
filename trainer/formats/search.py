"""A search box, in which one names up to `size` favourites. The page shows no items of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trainer.formats.format import PICKED, FloatArray, Format, IntArray, Misfit, picked_ids
from trainer.models.ranking import NONE


@dataclass(frozen=True)
class Search(Format):
    name = "search"

    def favourites(self, users: int, user: IntArray, item: IntArray, stars: FloatArray, lots: FloatArray) -> IntArray:
        """Return users × size: everybody's highest rated items, filled up with NONE.

        The arrays have an entry for each rating. Of equal ratings, the one with the lower lot comes first.
        """
        order = np.lexsort((lots, -stars, user))
        user, item = user[order], item[order]
        place = np.arange(len(user)) - np.searchsorted(user, user)
        named = np.full((users, self.size), NONE)
        kept = place < self.size
        named[user[kept], place[kept]] = item[kept]
        return named

    def respond(self, stars: FloatArray) -> FloatArray:
        """Here the stars are those of the `favourites`."""
        return np.where(stars > 0, np.float32(PICKED), np.float32(0))

    def encode(self, items: Sequence[str], answer: object) -> dict[str, float]:
        picked = picked_ids(answer)
        if len(picked) > self.size:
            raise Misfit(f"{len(picked)} favourites are too many. Give at most {self.size}.")
        return dict.fromkeys(picked, PICKED)
