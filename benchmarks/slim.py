"""Time and loss of SLIM, beside fastslim and irspack on as many threads.

    python benchmarks/slim.py FOLDER... [--cases L1,LF[,binary] ...] [--peers fastslim irspack]

The peers need `pip install fastslim==0.3.0 irspack==0.5.2`, and run at their default tolerances. Every time includes G.
Imports and numba's one-off compilation are not timed. The loss is computed from X itself, the same way for all.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from threadpoolctl import threadpool_info

from trainer.datasets import read_ratings
from trainer.models.gram import Gram
from trainer.models.slim import slim

THREADS = max(library["num_threads"] for library in threadpool_info())


def ours(matrix, l1, lf):
    return slim(Gram(matrix), l1=l1, lf=lf)


def with_fastslim(matrix, l1, lf):
    import fastslim

    return fastslim.fit(csr_matrix(matrix), lambd=l1 / 2, beta=lf, n_threads=THREADS)


def with_irspack(matrix, l1, lf):
    from irspack import SLIMRecommender

    penalties = {"alpha": (l1 / 2 + lf) / matrix.shape[0], "l1_ratio": l1 / 2 / (l1 / 2 + lf)}
    return SLIMRecommender(csr_matrix(matrix), n_threads=THREADS, **penalties).learn().W


SOLVERS = {"gslim-study": ours, "fastslim": with_fastslim, "irspack": with_irspack}


def loss(matrix, weights, l1, lf):
    weights = csr_array(weights).toarray().astype(np.float64)
    blocks = (matrix[start : start + 2000] for start in range(0, matrix.shape[0], 2000))
    error = sum(((block @ weights - block.toarray()) ** 2).sum() for block in blocks)
    return error + lf * (weights**2).sum() + l1 * weights.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cases", nargs="+", default=["1,1", "16,1024", "256,4096", "1,1,binary"])
    parser.add_argument("--peers", nargs="*", choices=list(SOLVERS)[1:], default=list(SOLVERS)[1:])
    args = parser.parse_args()
    print("| Data | Input | λ1 | λF | Solver | Seconds | Times ours | Loss |")
    print("| --- | --- | ---: | ---: | --- | ---: | ---: | ---: |")
    for folder in args.folders:
        ratings = read_ratings(folder).matrix
        for case in args.cases:
            l1, lf = map(float, case.split(",")[:2])
            kind, matrix = ("binary", ratings.sign()) if case.endswith("binary") else ("ratings", ratings)
            times = []
            for name in ("gslim-study", *args.peers):
                SOLVERS[name](matrix[:20, :20], 1, 1)
                start = time.perf_counter()
                weights = SOLVERS[name](matrix, l1, lf)
                times.append(time.perf_counter() - start)
                figures = f"{times[-1]:.2f} | {times[-1] / times[0]:.1f} | {loss(matrix, weights, l1, lf):,.1f}"
                print(f"| {folder.name} | {kind} | {l1:g} | {lf:g} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
