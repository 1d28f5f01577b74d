"""Time and peak memory of 20 rows of Greedy SLIM, beside one SciPy X.T @ X.

    python benchmarks/greedy_slim.py FOLDER... [--penalties L1,LF ...] [--no-peer]

Each fit runs in a fresh process. Its time includes G and loading numba, but not reading; its memory includes both.
The peer's product then feeds a direct implementation, which updates the whole residual in each round, wherever that
fits in memory. It must choose the same questions.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from trainer.datasets import read_ratings
from trainer.models.gram import Gram
from trainer.models.greedy_slim import greedy_slim

ROWS = 20
MOST_DIRECT_ITEMS = 18_000


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def ours(folder, l1, lf):
    matrix = read_ratings(folder).matrix
    start = time.perf_counter()
    model = greedy_slim(gram := Gram(matrix), l1=l1, lf=lf, rows=ROWS)
    middle, peak = time.perf_counter(), peak_gigabytes()
    greedy_slim(gram, l1=l1, lf=2 * lf, rows=ROWS)
    return middle - start, time.perf_counter() - middle, peak, model.questions.tolist()


def peer(folder, penalties):
    matrix = read_ratings(folder).matrix
    start = time.perf_counter()
    product = matrix.T @ matrix
    seconds, peak = time.perf_counter() - start, peak_gigabytes()
    return seconds, peak, [direct(product, l1, lf) for l1, lf in penalties]


def direct(product, l1, lf):
    highest = np.maximum.reduceat(product.data, product.indptr[:-1])
    items = np.flatnonzero(highest > l1 / 2)  # a row of G with nothing above λ1/2 gets no weight, and gives none
    if len(items) > MOST_DIRECT_ITEMS:
        return None
    gram = product.T[items][:, items].toarray()
    excess, divisors, questions = gram.astype(np.float64) - l1 / 2, gram.diagonal().astype(np.float64) + lf, []
    np.fill_diagonal(excess, 0)
    np.maximum(excess, 0, out=excess)
    while len(questions) < ROWS and (drops := np.vecdot(excess, excess) / divisors).any():
        weights = excess[best := drops.argmax()] / divisors[best]
        for row, factor in zip(excess, gram[best], strict=True):
            np.maximum(row - factor * weights, 0, out=row)
        excess[best] = 0
        questions.append(int(items[best]))
    return questions


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--penalties", nargs="+", default=["4096,65536", "1,1"])
    parser.add_argument("--no-peer", action="store_true")
    args = parser.parse_args()
    penalties = [tuple(map(float, pair.split(","))) for pair in args.penalties]
    print("| Data | Work | Seconds | Another λF, seconds | Peak GB | Times as fast | Same questions as direct |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")
    for folder in args.folders:
        peer_seconds, expected = None, [None] * len(penalties)
        if not args.no_peer:
            peer_seconds, peak, expected = in_fresh_process(peer, folder, penalties)
            print(f"| {folder.name} | SciPy `X.T @ X` | {peer_seconds:.1f} | | {peak:.1f} | | |", flush=True)
        for (l1, lf), wanted in zip(penalties, expected, strict=True):
            seconds, again, peak, questions = in_fresh_process(ours, folder, l1, lf)
            ratio = f"{peer_seconds / seconds:.1f}" if peer_seconds else ""
            same = "not run" if wanted is None else "yes" if questions == wanted else "NO"
            figures = f"{seconds:.1f} | {again:.2f} | {peak:.1f} | {ratio} | {same}"
            print(f"| {folder.name} | λ1 = {l1:g}, λF = {lf:g} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
