"""SLIM and fsSLIM (Ning and Karypis), solved to optimality."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array, vstack

from trainer.models.gram import Gram
from trainer.progress import track


def slim(gram: Gram, *, l1: float, lf: float, neighbours: int | None = None) -> csr_array:
    """Minimise ‖X − XW‖² + lf‖W‖² + l1‖W‖₁ over W ≥ 0 with a zero diagonal. `neighbours` gives fsSLIM."""
    items = len(gram.diagonal)
    whole = gram.rows(np.arange(items))
    columns = []
    for item in track(range(items), "Fitting SLIM"):
        target = whole[item].astype(np.float64) - l1 / 2
        target[item] = -np.inf
        if neighbours is not None:
            target[
                np.argsort(-(target + l1 / 2) / np.sqrt(gram.diagonal + 1e-30), kind="stable")[neighbours:]
            ] = -np.inf
        active, values = np.empty(0, np.intp), np.empty(0)
        for _ in range(100):
            slack = target - values.astype(np.float32) @ whole[active]
            slack[active] = 0
            worst = np.argsort(-slack)[:64]
            worst = worst[slack[worst] > 1e-5 * gram.diagonal[item]]
            if not len(worst):
                break
            active = np.r_[active, worst]
            while True:
                values = solve(whole[np.ix_(active, active)] + lf * np.eye(len(active)), target[active], assume_a="pos")
                if (values > 0).all():
                    break
                active = active[values > 0]
        columns.append(csr_array((values, active, [0, len(active)]), shape=(1, items), dtype=np.float32))
    return vstack(columns).T.tocsr()


def slim_loss(gram: Gram, weights: csr_array, *, l1: float, lf: float) -> float:
    """‖X − XW‖² + lf‖W‖² + l1‖W‖₁."""
    w = weights.astype(np.float64)
    whole = gram.rows(np.arange(w.shape[0]))
    return float(gram.diagonal.sum() + (w * (whole @ w - 2 * whole)).sum() + lf * (w * w).sum() + l1 * w.sum())


def greedy_order(
    gram: Gram, weights: csr_array, *, l1: float, lf: float, rows: int, askable: NDArray[np.bool_] | None = None
) -> NDArray[np.intp]:
    """Reveal rows of a trained W one by one, each time the one that lowers the SLIM loss most."""
    w = weights.astype(np.float64)
    whole = gram.rows(np.arange(w.shape[0]))
    drops = 2 * (w * whole).sum(axis=1) - (gram.diagonal + lf) * (w * w).sum(axis=1) - l1 * w.sum(axis=1)
    if askable is not None:
        drops[~askable] = -np.inf
    order = []
    for _ in range(min(rows, np.isfinite(drops).sum())):
        order.append(best := int(drops.argmax()))
        drops -= 2 * whole[best] * (w @ w[[best]].toarray()[0])
        drops[best] = -np.inf
    return np.array(order, np.intp)
