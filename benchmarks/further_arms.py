"""The tables of docs/further-arms.md. Each arm is tuned on validation users, and replayed on the test users.

    python benchmarks/further_arms.py FOLDER_OF_RATINGS ratings|formats|ranking|recommenders [--splits 5]

`recommenders` finds each questionnaire's best recommender for `ranking`, on the users that no split tests.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np

from trainer.arms import Answers, Training, find_method
from trainer.arms.pairing import Pairing
from trainer.arms.registry import RECOMMENDERS, find_recommender
from trainer.datasets import read_ratings
from trainer.evaluation.experiment import AIM, Cell, Experiment, evaluate
from trainer.evaluation.metrics import accuracy
from trainer.evaluation.recipe import Recipe
from trainer.evaluation.replay import POOLS
from trainer.evaluation.splits import hold_out, validation_folds
from trainer.evaluation.tuning import fit_arms
from trainer.options.arms import ArmOptions

PLUS, DYNAMIC, FORGETFUL = "gslim-plus", "gslim-dynamic", "gslim-plus, forgetting 0.2"
PAGES = 3  # of the ranking

RATINGS = {
    "gslim": ArmOptions(),
    PLUS: ArmOptions(),
    FORGETFUL: ArmOptions(method=PLUS, parameters={"forgetting": 0.2}),  # what gslim-dynamic assumes
    DYNAMIC: ArmOptions(),
}
FORMATS = {
    "gslim": ArmOptions(questions=10),
    "grids": ArmOptions(method=PLUS, format="grid", questions=3),
    "pairs": ArmOptions(method=PLUS, format="pair", questions=5),
    "adaptive": ArmOptions(method=DYNAMIC, format="grid", questions=3),
}
COMPARISONS = {  # an arm with its number of pages, then its rival with theirs
    "ratings": [
        *((arm, pages, "gslim", 10) for arm, pages in [(PLUS, 10), (PLUS, 5), (DYNAMIC, 10)]),
        *((DYNAMIC, 10, rival, 10) for rival in (PLUS, FORGETFUL)),
    ],
    "formats": [
        *((arm, pages, "gslim", 10) for arm, pages in [("pairs", 5), ("grids", 1), ("grids", 3), ("adaptive", 3)]),
        ("adaptive", 3, "grids", 3),
    ],
}

METHODS = ("gslim", "bandit", "pop", "var", "greedy", "random", "helf", "maxvol", PLUS, DYNAMIC, "tree", "search")
QUESTIONNAIRES = [
    (method, format)
    for method in METHODS
    for format in ("rating", "grid", "pair", "search")
    if format in find_method(method).formats
]

# For `recommenders`: a few settings of each, and middling ones for the questionnaires that have parameters.
READER_GRIDS = {
    "ease": {"penalty": (2**10, 2**14, 2**18, 2**22)},
    "bandit": {"rank": (20, 100), "sigma": (1, 2, 4)},
    "regression": {"rank": (25, 200)},
}
ASKER_PARAMETERS = {"gslim": {"l1": 64, "lf": 1024}, "bandit": {"rank": 50, "sigma": 2}, "tree": {"shrinkage": 50}}


def table(header, rows):
    print("\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows]), end="\n\n")


def level(evaluation, protocol, arm, pages):
    means = (evaluation.mean(Cell(protocol, arm, pages, pool, "ndcg@10")).value for pool in POOLS)
    return " / ".join(f"{mean:.3f}".removeprefix("0") for mean in means)


def change(evaluation, ours, theirs):
    """The paired difference as a share of the rival's mean, with its 95% interval."""
    difference, base = evaluation.difference(ours, theirs), evaluation.mean(theirs).value
    value, low, high = (100 * each / base for each in (difference.value, difference.low, difference.high))
    return f"{value:+.1f}% ({low:+.1f} to {high:+.1f})".replace("-", "−")


def print_comparisons(evaluation, comparisons):
    experiment = evaluation.experiment
    rows = [
        [protocol, name, pages, level(evaluation, protocol, name, pages)]
        for protocol, (name, entry) in product(experiment.protocols, experiment.entries.items())
        for pages in entry.counts
    ]
    table(["Protocol", "Arm", "Pages", "NDCG@10, all items / long tail"], rows)
    rows = []
    for protocol, (arm, pages, rival, theirs) in product(experiment.protocols, comparisons):
        changes = [
            change(evaluation, Cell(protocol, arm, pages, *measure), Cell(protocol, rival, theirs, *measure))
            for measure in [("all", "ndcg@10"), ("long_tail", "ndcg@10"), ("all", "known")]
        ]
        rows.append([protocol, f"{arm} ({pages})", f"{rival} ({theirs})", *changes])
    table(["Protocol", "Arm (pages)", "Rival", "All items", "Long tail", "Known"], rows)


def untested_users(matrix, splits):
    tested = np.concatenate([hold_out(matrix, seed)[1].rows for seed in range(splits)])
    return matrix[np.setdiff1d(np.arange(matrix.shape[0]), tested)]


def ranked_arms(matrix, splits):
    """The questionnaires' own parameters are tuned once for all splits, on the users that none of them tests."""
    arms = {}
    for method, format in QUESTIONNAIRES:
        options = ArmOptions(method=method, format=format, recommender="regression")
        space = Pairing.of(method, options).space
        prefix = "regression_" if "regression_rank" in space else ""
        fixed = {f"{prefix}rank": 200, "sharpness": 0.3} | ({"shrinkage": 50} if method == "tree" else {})
        arms[f"{method} {format}"] = options.model_copy(update={"questions": options.pages(PAGES), "parameters": fixed})
    recipes = [recipe for name, options in arms.items() if (recipe := Recipe.of(name, options)).tuned]
    for name, fitted in fit_arms(recipes, Training(untested_users(matrix, splits), PAGES), AIM).items():
        arms[name] = arms[name].model_copy(update={"parameters": fitted.parameters})
    return arms


def print_ranking(evaluation):
    """`recommenders` finds "regression" best for every questionnaire on ML-1M, so all are read by it."""
    rows = []
    for name, options in evaluation.experiment.arms.items():
        pages = options.questions
        score = sum(evaluation.mean(Cell("paper", name, pages, pool, "ndcg@10")).value for pool in POOLS)
        levels = [level(evaluation, protocol, name, pages) for protocol in evaluation.experiment.protocols]
        rows.append((-score, [f"`{options.method}`", options.format, *levels]))
    header = ["", "Questionnaire", "Format", "Paper's protocol", "Set aside"]
    table(header, [[rank, *row] for rank, (_, row) in enumerate(sorted(rows), 1)])


def print_best_recommenders(matrix, splits):
    """Each recommender is fitted once for all items, and reads every questionnaire's answers."""
    kept, newcomers = validation_folds(untested_users(matrix, splits), 0)[0]
    training, interviews, scores = Training(kept, PAGES, pools=POOLS), {}, {}

    def judge(key, name, recommender):
        arm, answers = interviews[key]
        values, results = recommender.scores(answers), []
        for pool in map(training.popularity.pool, POOLS):
            lists = arm.rank(values, answers, pool, 10).items
            results.append(np.nanmean(accuracy(newcomers.targets, answers.items, pool, lists, [10])["ndcg@10"]))
        scores[key][name] = max(scores[key].get(name, 0), np.mean(results))

    for key in QUESTIONNAIRES:
        method, format = key
        pairing = Pairing.of(method, options := ArmOptions(format=format))
        pages, parameters = options.pages(PAGES), {name: value.grid[-1] for name, value in pairing.space.items()}
        design = replace(training, format=pairing.format, questions=pages * pairing.format.size)
        learned = pairing.fit(design, parameters | ASKER_PARAMETERS.get(method, {}))
        (arm,) = pairing.arms(learned, training.popularity, training.control_list).values()
        answers = Answers.empty(newcomers.seeds, pairing.format)
        for _ in range(pages):
            answers = arm.answer_next_page(answers, newcomers.known)
        interviews[key], scores[key] = (arm, answers), {}
        judge(key, next(iter(pairing.readers)), arm.recommender)

    for name, format in product(RECOMMENDERS, dict.fromkeys(arm.format for arm, _ in interviews.values())):
        kind = find_recommender(name, name, format)
        grid = {key: parameter.grid for key, parameter in kind.space.items()} | READER_GRIDS.get(name, {})
        for values in product(*grid.values()):
            recommender = kind(kind.fit(replace(training, format=format), dict(zip(grid, values, strict=True))))
            for key in (key for key in QUESTIONNAIRES if key[1] == format.name):
                judge(key, name, recommender)
    for key, found in scores.items():
        print(key, ", ".join(f"{name} {found[name]:.3f}" for name in sorted(found, key=found.get, reverse=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings")
    parser.add_argument("part", choices=["ratings", "formats", "ranking", "recommenders"])
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    stars, part, splits = read_ratings(arguments.ratings).matrix, arguments.part, arguments.splits
    if part == "recommenders":
        print_best_recommenders(stars, splits)
    elif part == "ranking":
        print_ranking(evaluate(stars, Experiment(ranked_arms(stars, splits), [PAGES], splits=splits)))
    else:
        arms, counts = (RATINGS, (5, 10, 20)) if part == "ratings" else (FORMATS, (1, 2, 3))
        print_comparisons(evaluate(stars, Experiment(arms, counts, splits=splits)), COMPARISONS[part])
