"""What Greedy SLIM has left to explain: the excess, max(R − λ1/2, 0) off the diagonal, with R = G − GW.

X and W are non-negative, so the excess only shrinks, and an entry that reached zero stays there. At first nearly all
of it is positive, and it is computed from G when asked for. After some dozens of rows little is, and that is stored.
Items are numbered as in the block of G.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from trainer.models.gram import Block, Floats
from trainer.parallel import in_spans

Ranks = NDArray[np.intp]

ENTRIES_PER_JOB = 250_000  # a job's rows stay in the processor's cache
FEWEST_ROWS_PER_JOB = 16
JOBS_AT_ONCE_BY_BANDS = 16  # most rows are then given up early, so a job can take more
SAMPLED_ROWS = 100  # to estimate how many entries are positive
BANDS_FROM_ITEMS = 2048  # with fewer, all rows take less time than loading numba
BANDS_UP_TO_ROWS = 64  # of W; with more, BLAS does better
MOST_STORED = 60_000_000  # entries, of about 40 bytes each at the peak


class ComputedExcess:
    """Row i is G_i − G_i[filled] · W[filled] − λ1/2: the residual is never formed."""

    def __init__(self, block: Block, l1: float) -> None:
        self.block = block
        self.rows_per_job = max(ENTRIES_PER_JOB // (len(block.items) + 1), FEWEST_ROWS_PER_JOB)
        self.factors = np.ones((len(block.items), 1))  # 1, then G[:, filled]
        self.subtracted = np.full((1, len(block.items)), l1 / 2)  # λ1/2, then the rows of W: one product takes both
        self.bands: Floats | None = None

    def squares(self, ranks: Ranks, needed: Floats) -> Floats:
        """Each of these rows' sum of squares. One that is below what is `needed` of it may be too high."""
        if len(self.block.items) >= BANDS_FROM_ITEMS and len(self.subtracted) <= BANDS_UP_TO_ROWS:
            return self._squares_by_bands(ranks, needed)

        def job(span: slice) -> Floats:
            rows = self._rows(ranks[span])
            return np.asarray(np.vecdot(rows, rows))

        return np.concatenate(in_spans(job, len(ranks), self.rows_per_job))

    def fill(self, rank: int, divisor: float) -> tuple[Ranks, Floats]:
        """Put this row of the excess, divided, into W. Returns its columns and weights."""
        weights = self._rows(np.array([rank]))[0] / divisor
        self.factors = np.column_stack([self.factors, self.block.rows(np.array([rank]))[0]])
        self.subtracted = np.vstack([self.subtracted, weights])
        return np.flatnonzero(weights), weights[weights > 0]

    def condensed(self, live: Ranks) -> "ComputedExcess | StoredExcess":
        """The positive entries of the rows `live`, if there is room for them."""
        sample = live[:: len(live) // SAMPLED_ROWS + 1]
        if np.count_nonzero(self._rows(sample)) / len(sample) * len(live) > MOST_STORED:
            return self
        pieces = in_spans(lambda span: csr_array(self._rows(live[span])), len(live), self.rows_per_job)
        return StoredExcess(self.block, live, vstack(pieces))

    def _squares_by_bands(self, ranks: Ranks, needed: Floats) -> Floats:
        from trainer.models.residual_kernels import squares, unknown_bands

        block = self.block
        if self.bands is None:
            self.bands = unknown_bands(len(block.items))
        state = self.bands, self.factors, self.subtracted, block.kept, block.border, block.rest
        step = JOBS_AT_ONCE_BY_BANDS * self.rows_per_job
        return np.concatenate(in_spans(lambda span: squares(ranks[span], needed[span], *state), len(ranks), step))

    def _rows(self, ranks: Ranks) -> Floats:
        rows: Floats = np.dot(self.factors[ranks], self.subtracted)
        np.subtract(self.block.rows(ranks), rows, out=rows)
        rows[np.arange(len(ranks)), ranks] = 0
        return np.maximum(rows, 0, out=rows)


class StoredExcess:
    """The entries that were still positive. Filling a row updates only the columns in which it has a weight."""

    def __init__(self, block: Block, live: Ranks, entries: csr_array) -> None:
        self.block, self.live, self.entries = block, live, entries
        self.places = csr_array((np.arange(entries.nnz), entries.indices, entries.indptr), entries.shape).tocsc()

    def squares(self, ranks: Ranks, needed: Floats) -> Floats:
        return np.array([np.dot(values := self.entries.data[span], values) for span in self._spans(ranks)])

    def fill(self, rank: int, divisor: float) -> tuple[Ranks, Floats]:
        (span,) = self._spans(np.array([rank]))
        values = self.entries.data[span]
        columns, weights = self.entries.indices[span][values > 0], values[values > 0] / divisor
        gram = self.block.rows(np.array([rank]))[0, self.live]
        touched = self.places[:, columns]
        lowered = self.entries.data[touched.data] - gram[touched.indices] * weights.repeat(np.diff(touched.indptr))
        self.entries.data[touched.data] = np.maximum(lowered, 0)
        return columns, weights

    def condensed(self, live: Ranks) -> "StoredExcess":
        entries = self.entries[np.searchsorted(self.live, live)]
        entries.eliminate_zeros()
        return StoredExcess(self.block, live, entries)

    def _spans(self, ranks: Ranks) -> list[slice]:
        rows = np.searchsorted(self.live, ranks)
        return list(map(slice, self.entries.indptr[rows], self.entries.indptr[rows + 1]))
