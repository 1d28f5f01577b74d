"""Tune and fit arms as `gslim prepare` does, then answer one participant at a time as the web app does.

python benchmarks/further_arms_speed.py FOLDER_OF_RATINGS [--arms gslim,gslim-plus,gslim-dynamic]
"""

import argparse
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from trainer.arms import Answers, Arm, Training
from trainer.datasets import read_ratings
from trainer.evaluation.replay import Checkpoint, replay
from trainer.evaluation.splits import Newcomers, hold_out
from trainer.evaluation.tuning import Aim, Recipe, fit_arms
from trainer.options.arms import ArmOptions

QUESTIONS, LIST, TIMED_USERS, JUDGED_USERS = 10, 5, 100, 2_000


def step_times(arm: Arm, newcomers: Newcomers) -> tuple[list[float], list[float]]:
    """Return the seconds of each question and of each list."""
    questions, lists = [], []
    for user, ratings in enumerate(newcomers.known.toarray()):
        answers = Answers.empty(newcomers.seeds[[user]])
        for _ in range(QUESTIONS):
            start = perf_counter()
            item = arm.ask(answers)
            questions.append(perf_counter() - start)
            answers = answers.extended(item, ratings[item])
            answers.memo.clear()
        start = perf_counter()
        arm.recommend(answers, arm.popularity.long_tail, LIST)
        lists.append(perf_counter() - start)
    return questions, lists


def main(source: str, names: list[str]) -> None:
    kept, newcomers = hold_out(read_ratings(source).matrix, 0, JUDGED_USERS)
    print("| Arm | Tuning and fit | Arrays | A question, median / 99th percentile | A list | Long-tail NDCG@5 |")
    print("| --- " * 6 + "|")
    for name in names:
        start = perf_counter()
        recipe, aim = Recipe.of(name, ArmOptions()), Aim(QUESTIONS, LIST, ("long_tail",))
        fitted = fit_arms([recipe], Training(kept, QUESTIONS, LIST), aim)[name]
        seconds, size = perf_counter() - start, sum(array.nbytes for array in fitted.arrays.values())
        with threadpool_limits(1):
            times = [1000 * np.percentile(steps, [50, 99]) for steps in step_times(fitted.arm, newcomers[:TIMED_USERS])]
        steps = " | ".join(f"{median:.2f} / {slow:.2f} ms" for median, slow in times)
        end = Checkpoint(QUESTIONS, "long_tail")
        ndcg = np.nanmean(replay(fitted.arm, newcomers, [end], [LIST])[end][f"ndcg@{LIST}"])
        print(f"| {name} | {seconds:.0f} s | {size / 1e6:.0f} MB | {steps} | {ndcg:.3f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--arms", default="gslim,gslim-plus,gslim-dynamic")
    arguments = parser.parse_args()
    main(arguments.ratings, arguments.arms.split(","))
