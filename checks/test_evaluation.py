"""The offline evaluation on real ratings, and the paper's figures. GSLIM_DATA names the data folder."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

from trainer.datasets import read_ratings
from trainer.evaluation.experiment import Cell, Experiment, evaluate
from trainer.evaluation.paper import PUBLISHED
from trainer.options.arms import ArmOptions

DATA = Path(os.environ["GSLIM_DATA"])


def test_table_3_is_the_papers():
    with (DATA / "paper-table-3.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 192
    for row in rows:
        cell = Cell("paper", row["arm"], int(row["questions"]), row["pool"], row["metric"])
        assert PUBLISHED[row["data"]].value(cell) == float(row["value"])


def test_gslim_on_ml_1m_equals_a_dense_implementation_of_the_whole_protocol():
    matrix = read_ratings(DATA / "ml-1m").matrix
    arms = {"gslim": ArmOptions(parameters={"l1": 256, "lf": 4096})}
    evaluation = evaluate(matrix, Experiment(arms, questions=[10], protocols=["paper"]))
    ratings = matrix.toarray().astype(float)
    train, test = np.delete(ratings, evaluation.users, axis=0), ratings[evaluation.users]

    gram = train.T @ train
    weights, asked, residual = np.zeros_like(gram), [], gram.copy()
    for _ in range(10):
        rows = np.maximum(residual - 256 / 2, 0) / (4096 + gram.diagonal())[:, None]
        np.fill_diagonal(rows, 0)
        rows[asked] = 0
        asked.append(best := np.argmax((4096 + gram.diagonal()) * (rows**2).sum(axis=1)))
        weights[best] = rows[best]
        residual -= np.outer(gram[:, best], rows[best])

    counts, gains = (train > 0).sum(axis=0), (2**train - 1).sum(axis=0)
    by_count = np.argsort(-counts, kind="stable")
    head = by_count[: np.argmax(np.cumsum(counts[by_count]) >= 0.33 * counts.sum()) + 1]
    discount = 1 / np.log2(np.arange(2, 12))
    for pool, barred in {"all": asked, "long_tail": [*asked, *head]}.items():
        allowed, ndcg = np.setdiff1d(np.arange(len(gram)), barred), []
        for user in test:
            order = allowed[np.lexsort((-gains[allowed], -(user[asked] @ weights[asked])[allowed]))]
            ideal = (2 ** np.sort(user[allowed])[::-1][:10] - 1) @ discount
            ndcg.append((2 ** user[order[:10]] - 1) @ discount / ideal if ideal else np.nan)
        assert evaluation.values[Cell("paper", "gslim", 10, pool, "ndcg@10")] == pytest.approx(ndcg, nan_ok=True)
