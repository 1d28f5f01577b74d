"""How much better than `gslim` are the further arms? Tunes on validation users and replays the test users.

python benchmarks/further_arms.py FOLDER_OF_RATINGS [--splits 5]
"""

import argparse
from dataclasses import replace

from trainer.datasets import read_ratings
from trainer.evaluation.experiment import Cell, Evaluation, Experiment, evaluate
from trainer.evaluation.replay import POOLS
from trainer.options.arms import ArmOptions

PLUS, DYNAMIC, FORGETFUL = "gslim-plus", "gslim-dynamic", "gslim-plus, forgetting 0.2"
EXPERIMENT = Experiment(
    arms={
        "gslim": ArmOptions(),
        PLUS: ArmOptions(),
        FORGETFUL: ArmOptions(method=PLUS, parameters={"forgetting": 0.2}),  # what gslim-dynamic assumes
        DYNAMIC: ArmOptions(),
    },
    questions=(5, 10, 20),
)
COMPARISONS = [  # the protocol, then an arm with its number of questions, then its rival with theirs
    ("paper", PLUS, 10, "gslim", 10),
    ("paper", PLUS, 5, "gslim", 10),
    ("paper", DYNAMIC, 10, "gslim", 10),
    ("paper", DYNAMIC, 10, PLUS, 10),
    ("set-aside", PLUS, 10, "gslim", 10),
    ("set-aside", DYNAMIC, 10, PLUS, 10),
    ("set-aside", DYNAMIC, 10, FORGETFUL, 10),
]


def print_levels(evaluation: Evaluation) -> None:
    print("NDCG@10, all items / long tail\n")
    print("| Protocol | Arm | 5 questions | 10 | 20 | Known, of 10 |\n" + "| --- " * 6 + "|")
    for protocol in EXPERIMENT.protocols:
        for arm in EXPERIMENT.arms:
            ndcg = [
                " / ".join(
                    f"{evaluation.mean(Cell(protocol, arm, count, pool, 'ndcg@10')).value:.3f}" for pool in POOLS
                )
                for count in EXPERIMENT.questions
            ]
            known = evaluation.mean(Cell(protocol, arm, 10, "all", "known")).value
            print(f"| {protocol} | {arm} | {' | '.join(ndcg)} | {known:.1%} |")


def print_comparisons(evaluation: Evaluation) -> None:
    print("\nPaired differences as a share of the rival's mean, with 95% intervals\n")
    print("| Protocol | Arm (questions) | Rival | All items | Long tail | Known questions |\n" + "| --- " * 6 + "|")
    for protocol, arm, count, rival, rival_count in COMPARISONS:
        changes = []
        for measure in [("all", "ndcg@10"), ("long_tail", "ndcg@10"), ("all", "known")]:
            theirs = Cell(protocol, rival, rival_count, *measure)
            change = evaluation.difference(Cell(protocol, arm, count, *measure), theirs)
            value, low, high = (
                100 * x / evaluation.mean(theirs).value for x in (change.value, change.low, change.high)
            )
            changes.append(f"{value:+.1f}% ({low:+.1f} to {high:+.1f})")
        print(f"| {protocol} | {arm} ({count}) | {rival} ({rival_count}) | {' | '.join(changes)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    result = evaluate(read_ratings(arguments.ratings).matrix, replace(EXPERIMENT, splits=arguments.splits))
    print_levels(result)
    print_comparisons(result)
