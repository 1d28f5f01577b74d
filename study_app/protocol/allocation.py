"""Concealed random permuted blocks."""

from collections.abc import Collection, Mapping, Sequence
from random import Random

BLOCK_MULTIPLES = (2, 3)  # a block's length varies, so that nobody can tell where it ends


def allocate(
    block: Sequence[str], weights: Mapping[str, int], with_room: Collection[str], random: Random
) -> tuple[str, list[str]]:
    """Return the next participant's arm, one of `with_room`, and what is left of the block."""
    left = [arm for arm in block if arm in with_room]
    if not left:
        multiple = random.choice(BLOCK_MULTIPLES)
        left = [arm for arm in with_room for _ in range(weights[arm] * multiple)]
        random.shuffle(left)
    return left[0], left[1:]
