"""Is our block Lanczos worth keeping? Times it beside `scipy.sparse.linalg.svds`, with each of SciPy's usable solvers.

python benchmarks/puresvd.py FOLDER_OF_RATINGS [--rank 700] [--solvers propack,arpack]
"""

import argparse
from time import perf_counter

import numpy as np
from scipy.sparse.linalg import svds

from trainer.datasets import read_ratings
from trainer.models.puresvd import TOLERANCE, project, puresvd


def main(source: str, rank: int, solvers: list[str]) -> None:
    matrix = read_ratings(source).matrix
    print("| Solver | Seconds | Share of ‖X‖² explained |\n" + "| --- " * 3 + "|")
    for solver in ["ours", *solvers]:
        start = perf_counter()
        if solver == "ours":
            vectors = puresvd(matrix, rank)
        else:
            # SciPy squares the tolerance for ARPACK, which like ours works on XᵀX.
            tolerance = TOLERANCE**0.5 if solver == "arpack" else TOLERANCE
            vectors = svds(matrix, rank, tol=tolerance, solver=solver, rng=0, return_singular_vectors="vh")[2].T
        seconds = perf_counter() - start
        explained = np.square(project(matrix, vectors)).sum(dtype=float) / np.square(matrix.data).sum(dtype=float)
        print(f"| {solver} | {seconds:.1f} | {explained:.6f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--rank", type=int, default=700)
    parser.add_argument("--solvers", default="propack,arpack")
    arguments = parser.parse_args()
    main(arguments.ratings, arguments.rank, arguments.solvers.split(","))
