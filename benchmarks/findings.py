"""Check the paper's offline findings on other ratings: six tuned arms, five splits, 0 to 20 questions.

    python benchmarks/findings.py RATINGS

It prints the tables of docs/evaluation.md.
"""

import argparse
from itertools import product

from trainer.datasets import read_ratings
from trainer.evaluation.experiment import NOVELTIES, PROTOCOLS, Cell, Experiment, evaluate
from trainer.evaluation.recipe import describe
from trainer.evaluation.replay import POOLS
from trainer.options.arms import ArmOptions

ARMS = ("gain", "gslim", "bandit", "pop", "var", "greedy")
EXPERIMENT = Experiment(dict.fromkeys(ARMS, ArmOptions()), questions=range(1, 21), splits=5)
COUNTS = (5, 10, 15, 20)
CONTRASTS = [
    *((("gslim", count), ("bandit", count)) for count in (2, *COUNTS)),
    (("bandit", 20), ("bandit", 10)),
    *(((arm, 20), (arm, 5)) for arm in ("pop", "var", "greedy")),
    *(((arm, 10), ("gain", 0)) for arm in ("pop", "var", "greedy")),
]


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(str, row))} |")


def report(evaluation):
    def both_pools(protocol, arm, count, metric="ndcg@10", novelty=None):
        means = (evaluation.mean(Cell(protocol, arm, count, pool, metric, novelty)) for pool in POOLS)
        return " / ".join(f"{mean.value:.3f}" for mean in means)

    def contrast(first, second, protocol, pool):
        gap = evaluation.difference(*(Cell(protocol, *side, pool, "ndcg@10") for side in (first, second)))
        return f"{gap.value:+.3f} ± {gap.high - gap.value:.3f}"

    columns = list(product(PROTOCOLS, POOLS))
    for protocol in PROTOCOLS:
        rows = [[arm, *(both_pools(protocol, arm, count) for count in COUNTS)] for arm in ARMS]
        table(f"NDCG@10, all items / long tail, {protocol} protocol", ["Questions", *COUNTS], rows)
    rows = [
        ["{} at {} − {} at {}".format(*first, *second), *(contrast(first, second, *column) for column in columns)]
        for first, second in CONTRASTS
    ]
    table("Paired differences in NDCG@10", ["", *map(", ".join, columns)], rows)
    rows = [
        [f"{arm}: {metric}", *(both_pools("paper", arm, 10, metric, novelty) for novelty in NOVELTIES)]
        for arm, metric in product(("gslim", "bandit"), ("precision@10", "popularity"))
    ]
    table("Novelty at ten questions, all items / long tail", ["Novelty", *NOVELTIES], rows)
    print()
    for pool in POOLS:
        means = [evaluation.mean(Cell("paper", "gslim", count, pool, "ndcg@10")) for count in range(21)]
        falls = [count for count in range(1, 21) if means[count].value < means[count - 1].value]
        print(f"gslim, {pool}: ± {means[10].high - means[10].value:.3f} at ten questions; it falls at {falls}")
    for arm in ARMS[1:]:
        known, fallback = (evaluation.mean(Cell("paper", arm, 10, "long_tail", name)) for name in ("known", "fallback"))
        chosen = "; ".join(describe(choice.parameters) for choice in evaluation.choices if choice.recipe.name == arm)
        print(f"{arm}: {known.value:.0%} of ten questions known, {fallback.value:.0%} long-tail fallback; {chosen}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings")
    report(evaluate(read_ratings(parser.parse_args().ratings).matrix, EXPERIMENT))
