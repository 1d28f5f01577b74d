"""Greedy SLIM: W starts at zero, and each round fills the row that lowers the SLIM loss most."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.models.gram import Floats, Gram
from trainer.models.residual import ComputedExcess, StoredExcess
from trainer.progress import task

TIE = 1e-11  # drops this close, relatively, differ by rounding alone
NOISE = 1e-24  # so does a drop this small from zero, as a share of ‖X‖²
FIRST_BATCH, BATCH_GROWTH = 16, 3  # rows whose drops are renewed together: few at first, as the leader often holds
FIRST_CONDENSING = 32  # storing the excess pays from this round on. Its zeros are dropped in rounds 64, 128, ...


@dataclass(frozen=True)
class FilledRows:
    questions: NDArray[np.intp]  # the items whose rows were filled, in order
    sparse_weights: csr_array  # those rows of W, float32: questions × items
    drops: Floats  # how much each row lowered the SLIM loss
    losses: Floats  # the SLIM loss after each row

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """The filled rows of W, dense float32: questions × items."""
        return np.asarray(self.sparse_weights.toarray())

    @property
    def matrix(self) -> csr_array:
        """All of W, float32: items × items."""
        entries = self.sparse_weights.tocoo()
        return csr_array((entries.data, (self.questions[entries.row], entries.col)), (entries.shape[1],) * 2)


def greedy_slim(gram: Gram, *, l1: float, lf: float, rows: int, askable: NDArray[np.bool_] | None = None) -> FilledRows:
    """Fill up to `rows` rows of W, for askable items only. Fewer come back when no row lowers the loss any more.

    With R = Xᵀ(X − XW), row i would get w_ij = max(R_ij − λ1/2, 0) / (λF + G_ii) for j ≠ i, and would lower the loss by
    (λF + G_ii) · Σ_j w_ij². That drop never grows, so an old one is an upper bound, and lazy evaluation is exact.
    """
    block = gram.above(l1 / 2)
    divisors = lf + block.diagonal
    bounds = gram.norm_bounds[block.items] ** 2 / divisors
    if askable is not None:
        bounds[~askable[block.items]] = 0
    excess: ComputedExcess | StoredExcess = ComputedExcess(block, l1)
    empty_loss = gram.diagonal.sum()
    questions, drops, columns, weights = [], [], [np.empty(0, np.intp)], [np.empty(0)]
    rows = min(rows, int(np.count_nonzero(bounds)))

    def drops_of(batch: NDArray[np.intp], to_beat: float) -> Floats:
        return np.asarray(excess.squares(batch, to_beat * divisors[batch]) / divisors[batch])

    with task("Fitting Greedy SLIM", rows) as advance:
        for done in range(rows):
            if done >= FIRST_CONDENSING and done.bit_count() == 1 and rows >= 2 * done and bounds.any():
                excess = excess.condensed(np.flatnonzero(bounds))
            if not len(tied := leaders(drops_of, bounds, NOISE * empty_loss)):
                break
            best = tied[block.items[tied].argmin()]
            ranks, row = excess.fill(best, divisors[best])
            questions.append(block.items[best])
            drops.append(bounds[best])
            columns.append(block.items[ranks])
            weights.append(row)
            bounds[best] = 0
            advance(1)
    entries = np.concatenate(weights), np.concatenate(columns), np.cumsum([len(row) for row in weights])
    filled = csr_array(entries, (len(questions), len(gram.diagonal)), np.float32).sorted_indices()
    return FilledRows(np.array(questions, np.intp), filled, np.array(drops), empty_loss - np.cumsum(drops))


def leaders(drops_of: Callable[[NDArray[np.intp], float], Floats], bounds: Floats, noise: float) -> NDArray[np.intp]:
    """The rows that share the largest drop. Renews `bounds` where it has to look, and makes it exact for those rows.

    `drops_of(rows, to_beat)` may give an upper bound for a drop that is below `to_beat`.
    """
    stale, best, size = np.flatnonzero(bounds), 0.0, FIRST_BATCH
    while len(stale):
        if len(stale) > size:
            stale = stale[np.argpartition(-bounds[stale], size)]
        batch, stale = stale[:size], stale[size:]
        drops = drops_of(batch, best)
        bounds[batch] = drops = np.where(drops > noise, drops, 0)
        best = max(best, drops.max() * (1 - TIE))
        stale = stale[bounds[stale] >= best]
        size *= BATCH_GROWTH
    return np.flatnonzero((bounds >= best) & (bounds > 0))
