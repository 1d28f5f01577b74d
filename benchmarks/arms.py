"""Time the arms at full size.

    python benchmarks/arms.py answer STUDY_SHAPE     the bandit's step at rank 700, beside a plain implementation
    python benchmarks/arms.py prepare STUDY_SHAPE    `gslim prepare` with default tuning
    python benchmarks/arms.py evaluate RATINGS       `gslim evaluate` at the paper's parameters, under both protocols

STUDY_SHAPE is a MovieLens folder with a details folder inside it.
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
from trainer.bundle import load_bundle
from trainer.datasets import read_ratings
from trainer.evaluation.splits import hold_out

QUESTIONS, LIST, RANK, SIGMA, PEOPLE = 10, 5, 700, 2, 40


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


def gslim(*arguments):
    subprocess.run([sys.executable, "-m", "study_app", *map(str, arguments)], stdout=sys.stderr, check=True)


def measure(*arguments):
    start = time.perf_counter()
    gslim(*arguments)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print("| Command | Seconds | Peak GB |\n| --- | --- | --- |")
    print(f"| `gslim {arguments[0]}` | {time.perf_counter() - start:.0f} | {peak:.1f} |")


def prepare(folder):
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch) / "study"
        gslim("init", study, "--ratings", folder, "--details", folder / "details")
        settings = tomlkit.parse((study / "study.toml").read_text())
        settings["catalogue"]["min_ratings"] = 1
        (study / "study.toml").write_text(tomlkit.dumps(settings))
        measure("prepare", study)
        manifest = load_bundle(study / "bundle").manifest
        print(f"\n{manifest.items:,} items;", {name: arm.parameters for name, arm in manifest.arms.items()})


def evaluate(folder):
    fixed = ["gslim.l1=4096", "gslim.lf=65536", f"bandit.rank={RANK}", f"bandit.sigma={SIGMA}"]
    with tempfile.TemporaryDirectory() as out:
        measure("evaluate", folder, "--out", out, *(f"--set={setting}" for setting in fixed))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (answer, prepare, evaluate)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    jobs[given.job](given.folder)
