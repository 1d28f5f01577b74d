"""Tune and fit arms as `gslim prepare` does, then answer one participant at a time as the web app does.

python benchmarks/further_arms_speed.py FOLDER_OF_RATINGS [--arms METHOD:FORMAT:PAGES[:RECOMMENDER],...]
"""

import argparse
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from trainer.arms import Answers, Training
from trainer.datasets import read_ratings
from trainer.evaluation.recipe import Recipe
from trainer.evaluation.splits import hold_out
from trainer.evaluation.tuning import Aim, fit_arms
from trainer.options.arms import ArmOptions

QUESTIONS, LIST, TIMED_USERS = 10, 5, 100
ARMS = (
    "gslim:grid:3,gslim:pair:5,gslim-plus:grid:3,gslim-plus:pair:5,gslim-dynamic:grid:3,gslim-plus:search:1,"
    "random:rating:10,helf:rating:10,maxvol:rating:10,tree:rating:10,gslim-plus:rating:10,gslim-dynamic:rating:10"
)


def step_times(arm, pages, newcomers):
    """Return the seconds of each page and of each list. A page's time includes a held-out user's answering it."""
    asking, listing = [], []
    for user in range(len(newcomers)):
        answers, ratings = Answers.empty(newcomers.seeds[[user]], arm.format), newcomers.known[[user]]
        for _ in range(pages):
            start = perf_counter()
            answers = arm.answer_next_page(answers, ratings)
            asking.append(perf_counter() - start)
            answers.memo.clear()
        start = perf_counter()
        arm.recommend(answers, arm.popularity.long_tail, LIST)
        listing.append(perf_counter() - start)
    return asking, listing


def main(source, designs):
    kept, newcomers = hold_out(read_ratings(source).matrix, 0, TIMED_USERS)
    print("| Arm | Tuning and fit | Arrays | A page, median / 99th percentile | A list |\n" + "| --- " * 5 + "|")
    for design in designs:
        method, format, pages, *recommender = design.split(":")
        options = ArmOptions(format=format, questions=int(pages), recommender=next(iter(recommender), None))
        start = perf_counter()
        aim = Aim(QUESTIONS, LIST, ("long_tail",))
        fitted = fit_arms([Recipe.of(method, options)], Training(kept, QUESTIONS, LIST), aim)[method]
        seconds = perf_counter() - start
        size = sum(array.nbytes for part in fitted.learned.values() for array in part.values())
        with threadpool_limits(1):
            times = [1000 * np.percentile(steps, [50, 99]) for steps in step_times(fitted.arm, int(pages), newcomers)]
        steps = " | ".join(f"{median:.2f} / {slow:.2f} ms" for median, slow in times)
        print(f"| {design} | {seconds:.0f} s | {size / 1e6:.0f} MB | {steps} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--arms", default=ARMS)
    arguments = parser.parse_args()
    main(arguments.ratings, arguments.arms.split(","))
