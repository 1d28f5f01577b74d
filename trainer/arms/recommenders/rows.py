"""What the item-to-item recommenders share: each answer, in stars, times a sparse row of weights for its item."""

from collections.abc import Callable

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.method import Arrays, Recommender
from trainer.arms.training import Training
from trainer.parallel import in_spans

STORED_WEIGHTS = 5_000_000  # about, in all rows together. A row that has more than its share loses its smallest
LEAST_ROW = 200  # weights that a row may keep however many rows there are
ROWS_AT_ONCE = 256


class ItemRows(Recommender):
    """Item i's weights are `weights[starts[i]:starts[i + 1]]`, and `columns` holds the items that they are for."""

    def scores(self, answers: Answers) -> FloatArray:
        starts, columns, weights = self.arrays["starts"], self.arrays["columns"], self.arrays["weights"]
        scores = np.zeros((len(answers), len(starts) - 1), np.float32)
        stars = answers.ratings.astype(np.float32)
        for user, place in np.argwhere(stars):
            item = answers.items[user, place]
            row = slice(starts[item], starts[item + 1])
            scores[user, columns[row]] += stars[user, place] * weights[row]
        return scores


def sparse_rows(
    training: Training,
    rows_of: Callable[[IntArray], FloatArray],
    most: int | None = None,
    columns: IntArray | None = None,
) -> Arrays:
    """Return the arrays of `ItemRows`, with a row for every readable item.

    `rows_of(items)` gives their dense rows, over `columns` or else over all items. Each keeps its `most` largest
    weights, and as many in the long tail: a popular item's largest are all for popular items.
    """
    from scipy.sparse import csr_array, vstack

    readable, size = np.sort(training.readable), training.matrix.shape[1]
    targets = np.arange(size) if columns is None else columns
    in_tail = training.popularity.long_tail[targets]
    kept = min(most or size, max(LEAST_ROW, STORED_WEIGHTS // len(readable)))

    def thinned(span: slice) -> csr_array:
        rows = np.where(readable[span, None] == targets, 0, rows_of(readable[span])).astype(np.float32)
        if kept < len(targets):
            sizes = np.abs(rows)
            rows *= _largest(sizes, kept) | (_largest(sizes * in_tail, kept) & in_tail)
        return csr_array(rows)

    rows = vstack(in_spans(thinned, len(readable), ROWS_AT_ONCE), format="csr")
    lengths = np.zeros(size + 1, np.int64)
    lengths[readable + 1] = np.diff(rows.indptr)
    return {"starts": np.cumsum(lengths), "columns": targets[rows.indices].astype(np.int32), "weights": rows.data}


def _largest(values: FloatArray, count: int) -> BoolArray:
    """Mark so many in each row."""
    marks = np.zeros(values.shape, bool)
    np.put_along_axis(marks, np.argpartition(-values, count)[:, :count], True, axis=1)
    return marks
