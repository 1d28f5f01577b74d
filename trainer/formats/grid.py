"""A grid of posters, of which one picks those that one likes. That may be none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trainer.formats.format import LIKED, PICKED, FloatArray, Format, Misfit, picked_ids


@dataclass(frozen=True)
class Grid(Format):
    name = "grid"

    def respond(self, stars: FloatArray) -> FloatArray:
        return np.where(stars >= LIKED, np.float32(PICKED), np.float32(0))

    def encode(self, items: Sequence[str], answer: object) -> dict[str, float]:
        picked = picked_ids(answer)
        for item in picked:
            if item not in items:
                raise Misfit(f"{item!r} is not among this page's items. Pick from those.")
        return {item: PICKED if item in picked else 0 for item in items}
