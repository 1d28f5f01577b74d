"""Time the arms at full size.

    python benchmarks/arms.py answer STUDY_SHAPE     the bandit's step at rank 700, beside a plain implementation
    python benchmarks/arms.py prepare STUDY_SHAPE    `gslim prepare` with default tuning, and the tuned arms' NDCG
    python benchmarks/arms.py evaluate RATINGS       `gslim evaluate` at the paper's parameters, under both protocols
    python benchmarks/arms.py pairings RATINGS       tuning, answering and loading, for formats and recommenders

STUDY_SHAPE is a MovieLens folder with a details folder inside it. With --python, `prepare` and `evaluate` time the
release that another environment has installed.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tomlkit
from threadpoolctl import threadpool_limits

from trainer.arms import Answers, Arm, Training
from trainer.arms.questionnaires.bandit import Bandit
from trainer.bundle.build import train_bundle
from trainer.bundle.load import read_manifest
from trainer.catalogue import plain_catalogue
from trainer.datasets import read_ratings
from trainer.evaluation.recipe import describe
from trainer.evaluation.splits import hold_out
from trainer.onboarding import Onboarding
from trainer.options.arms import Plan

QUESTIONS, LIST, RANK, SIGMA, PEOPLE = 10, 5, 700, 2, 40
LOAD = "import sys; from trainer.onboarding import Onboarding; Onboarding.load(sys.argv[1]).ask([])"
GRIDS = {"format": "grid", "questions": 3}
PAIRINGS = {
    "gslim": {},
    "gslim-ease": {"method": "gslim", "recommender": "ease"},
    **{f"grid-{name}": {"method": "pop", "recommender": name, **GRIDS} for name in ("ease", "itemknn")},
    "grid-slim": {"method": "helf", "recommender": "slim", **GRIDS},
    "grid-bandit": {"method": "bandit", **GRIDS},
    "pair-bandit": {"method": "pop", "recommender": "bandit", "format": "pair"},
    **{f"search-{name}": {"format": "search", "recommender": name} for name in ("ease", "itemknn", "regression")},
}


class PlainBandit(Bandit):
    """The definition, with nothing worked out in advance but the two factors."""

    def weights(self, answers):
        predictions = self.arrays["users"] @ self.arrays["items"][answers.items[0]].T
        logs = -((answers.ratings[0] - predictions) ** 2).sum(axis=1) / (2 * SIGMA**2)
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def questions(self, answers):
        user = np.random.default_rng(answers.seeds[0]).choice(len(self.arrays["users"]), p=self.weights(answers))
        return np.argsort(-(self.arrays["items"] @ self.arrays["users"][user]))

    def scores(self, answers):
        return ((self.weights(answers) @ self.arrays["users"]) @ self.arrays["items"].T)[None]


def answer(folder):
    kept, held_out = hold_out(read_ratings(folder).matrix, seed=0, most=2000)
    training = Training(kept, QUESTIONS, control=LIST)
    arrays = Bandit.fit(training, {"rank": RANK, "sigma": SIGMA})
    arms = {kind: Arm.of(kind(arrays), training) for kind in (Bandit, PlainBandit)}
    known, done = held_out.known[:PEOPLE], Answers.empty(held_out.seeds[:PEOPLE])
    for _ in range(QUESTIONS):
        done = arms[Bandit].answer_next_page(done, known)
    steps = {
        "Tenth question": (QUESTIONS - 1, lambda arm, answers: arm.next_page(answers)),
        "Final list": (QUESTIONS, lambda arm, answers: arm.recommend(answers, training.popularity.long_tail, LIST)),
    }
    print(f"{kept.shape[0]:,} users, {kept.shape[1]:,} items, {len(arrays['columns']):,} stored columns, one thread\n")
    print("| Step, from stored answers alone | Bandit: median, slowest (ms) | Plain: median, slowest (ms) |")
    print("| --- | --- | --- |")
    with threadpool_limits(1):
        for name, (asked, step) in steps.items():
            times = np.empty((PEOPLE, len(arms)))
            for user, kind in np.ndindex(times.shape):
                answers = Answers(done.items[[user], :asked], done.ratings[[user], :asked], done.seeds[[user]])
                start = time.perf_counter()
                step(list(arms.values())[kind], answers)
                times[user, kind] = 1000 * (time.perf_counter() - start)
            print(f"| {name} | {' | '.join(f'{np.median(own):.1f}, {own.max():.1f}' for own in times.T)} |")


def gslim(python, *arguments):
    subprocess.run([python, "-P", "-m", "study_app", *map(str, arguments)], stdout=sys.stderr, check=True)


def measure(python, *arguments):
    start = time.perf_counter()
    gslim(python, *arguments)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, peak = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9
    print("| Command | Seconds | CPU seconds | Peak GB |\n| --- | --- | --- | --- |")
    print(f"| `gslim {arguments[0]}` | {seconds:.0f} | {usage.ru_utime + usage.ru_stime:.0f} | {peak:.1f} |")


def prepare(folder, python):
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch) / "study"
        gslim(python, "init", study, "--ratings", folder, "--details", folder / "details")
        settings = tomlkit.parse((study / "study.toml").read_text())
        settings["catalogue"]["min_ratings"] = 1
        (study / "study.toml").write_text(tomlkit.dumps(settings))
        measure(python, "prepare", study)
        manifest = read_manifest(study / "bundle")
        print(f"\n{manifest.items:,} items")
        for name, arm in manifest.arms.items():
            print(f"{name}: {describe(arm.parameters)}; NDCG {arm.expected_ndcg:.4f} on the held-out users")


def evaluate(folder, python):
    fixed = ["gslim.l1=4096", "gslim.lf=65536", f"bandit.rank={RANK}", f"bandit.sigma={SIGMA}"]
    with tempfile.TemporaryDirectory() as out:
        measure(python, "evaluate", folder, "--out", out, *(f"--set={setting}" for setting in fixed))


def pairings(folder, only):
    """Each arm is tuned and fitted alone as in a study, then saved, and answers from the saved folder."""
    catalogue = plain_catalogue(folder)
    print("| Arm | Tuning and fit (s) | MB | A page, median / slowest (ms) | A list (ms) | Cold load (s) | NDCG@5 |")
    print("| --- " * 7 + "|")
    for name in only or PAIRINGS:
        start = time.perf_counter()
        bundle = train_bundle(catalogue, Plan(arms={name: PAIRINGS[name]}), Path.cwd())
        training = time.perf_counter() - start
        with tempfile.TemporaryDirectory() as saved:
            Onboarding(bundle, name).save(saved)
            size = sum(file.stat().st_size for file in Path(saved).rglob("*.npy")) / 1e6
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", LOAD, saved], check=True)
            loading = time.perf_counter() - start
            pages, lists = (
                f"{1000 * np.median(each):.1f} / {1000 * max(each):.1f}"
                for each in answering_times(Onboarding.load(saved), bundle)
            )
        ndcg = bundle.manifest.arms[name].expected_ndcg
        print(f"| {name} | {training:.0f} | {size:.0f} | {pages} | {lists} | {loading:.2f} | {ndcg:.4f} |", flush=True)


def answering_times(onboarding, bundle):
    pages, lists = [], []
    with threadpool_limits(1):
        for user in range(min(PEOPLE, len(bundle.stand_ins))):
            stars = {bundle.items[column].id: rating for column, rating in bundle.stand_ins.ratings(user).items()}
            answers = []
            while page := timed(pages, onboarding.ask, answers, user):
                answers.append({"items": page.items, "answer": onboarding.answer_as(page, stars, user)})
            timed(lists, onboarding.recommend, answers, LIST, "long_tail")
    return pages, lists


def timed(times, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    times.append(time.perf_counter() - start)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["answer", "prepare", "evaluate", "pairings"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", nargs="+", choices=PAIRINGS)
    given = parser.parse_args()
    if given.job == "answer":
        answer(given.folder)
    elif given.job == "pairings":
        pairings(given.folder, given.only)
    else:
        (prepare if given.job == "prepare" else evaluate)(given.folder.resolve(), given.python)
