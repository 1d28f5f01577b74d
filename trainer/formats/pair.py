"""Two items, of which one chooses the better, or says "equal" or "neither"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trainer.formats.format import LIKED, PICKED, Answer, FloatArray, Format, Misfit

EQUAL = 3.0  # the code of both items: they are known, and not singled out


@dataclass(frozen=True)
class Pair(Format):
    name = "pair"
    size: int = 2

    def respond(self, stars: FloatArray) -> FloatArray:
        """Of two rated items the higher one wins. An item that is rated alone wins if it is liked."""
        other = stars[..., ::-1]
        wins = np.where(other > 0, stars > other, stars >= LIKED)
        return np.select([wins, (stars == other) & (stars > 0)], [PICKED, EQUAL]).astype(np.float32)

    def encode(self, items: Sequence[str], answer: object) -> dict[str, float]:
        if not isinstance(answer, str) or answer not in (*items, "equal", "neither"):
            raise Misfit(f"Give {items[0]!r}, {items[1]!r}, 'equal' or 'neither'.")
        if answer == "equal":
            return dict.fromkeys(items, EQUAL)
        return {item: PICKED if item == answer else 0 for item in items}

    def decode(self, coded: dict[str, float]) -> Answer:
        if EQUAL in coded.values():
            return "equal"
        return next((item for item, code in coded.items() if code), "neither")
