"""The paper's format: one item, rated from 1 to 5, or 0 for "don't know"."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from trainer.formats.format import Answer, FloatArray, Format, IntArray, Misfit

HALF_STARS = [halves / 2 for halves in range(11)]


@dataclass(frozen=True)
class Rating(Format):
    name = "rating"
    size: int = 1

    def respond(self, stars: FloatArray) -> FloatArray:
        return stars

    def encode(self, items: Sequence[str], answer: object) -> dict[str, float]:
        if isinstance(answer, bool) or not isinstance(answer, Real) or answer not in HALF_STARS:
            raise Misfit('Give a rating of up to 5 whole or half stars, or 0 for "don\'t know".')
        return {items[0]: float(answer)}

    def decode(self, coded: dict[str, float]) -> Answer:
        """A page offers whole stars, so a half is rounded up."""
        (stars,) = coded.values()
        return max(1, int(stars + 0.5)) if stars else 0

    def known(self, coded: FloatArray) -> IntArray:
        counts: IntArray = (coded > 0).sum(axis=1)
        return counts
