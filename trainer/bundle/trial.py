"""Try own arms as they will be served: in a fresh process, from the stored files, one user and one page at a time."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from trainer.arms import Answers, Arm, FloatArray
from trainer.arms.registry import import_from, own_error
from trainer.bundle.bundle import Bundle
from trainer.bundle.load import load_bundle
from trainer.errors import InputError

USERS = 20
REFUSED = 3  # the trial's exit status, when the last line that it printed says why


def try_own_arms(bundle: Bundle, folder: Path) -> None:
    """Refuse the bundle, which has been written to `folder`, if an own arm would fail its participants."""
    for name in (name for name, pairing in bundle.pairings.items() if pairing.has_own_code):
        command = [sys.executable, "-X", "utf8", "-P", "-m", __name__, str(folder), str(bundle.beside), name]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        trial = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", errors="replace")
        if trial.returncode == REFUSED:
            raise InputError(trial.stdout.splitlines()[-1])
        if trial.returncode:
            raise InputError(f'The arm "{name}" ended the process that served it. Mend its code.\n{trial.stderr}')


def try_arm(bundle: Bundle, name: str) -> None:
    """Take some held-out users through the arm, in this process."""
    from scipy.sparse import csr_array

    stand_ins, plan = bundle.stand_ins, bundle.manifest.plan
    known = csr_array((stand_ins.stars, stand_ins.items, stand_ins.starts), (len(stand_ins), len(bundle.items)))
    # The last user knows nothing.
    users = [*(known[[user]] for user in range(min(USERS, len(stand_ins)))), csr_array((1, len(bundle.items)))]
    for arm in bundle.readers[name].values():
        answered, scored = False, False
        for seed, ratings in enumerate(users):
            answers = Answers.empty(np.array([seed], np.uint64), arm.format)
            while answers.pages < plan.pages(name) and not arm.knows_enough(answers)[0]:
                once, again = (arm.answer_next_page(_afresh(answers), ratings) for _ in range(2))
                if not np.array_equal(once.items, again.items):
                    raise InputError(
                        f'The arm "{name}" asks different questions after the same answers. Keep nothing about a user '
                        "in it, and take any randomness from answers.uniform or answers.seeds."
                    )
                answers = once
            answered |= bool(answers.ratings.any())
            scored |= bool((_scores(name, arm, answers)[:, bundle.popularity.pool(plan.pool)] > 0).any())
        if answered and not scored:
            raise InputError(
                f'The arm "{name}" gives no positive score, so everybody would get the fallback list. '
                "Only positive scores count: shift yours, such as by subtracting each user's lowest."
            )


def _scores(name: str, arm: Arm, answers: Answers) -> FloatArray:
    scores, items = arm.recommender.scores(_afresh(answers)), len(arm.popularity.counts)
    if np.shape(scores) != (1, items) or not (scores < np.inf).all():
        raise InputError(
            f'The arm "{name}" gives scores that cannot be used. For one user, return an array of 1 × {items} numbers, '
            "none of them NaN or +∞."
        )
    return scores


def _afresh(answers: Answers) -> Answers:
    """The next page may reach another worker, which has no memo."""
    return answers.part(np.arange(len(answers)), answers.pages)


def _main(folder: str, beside: str, name: str) -> None:
    import_from(Path(beside))
    try:
        try_arm(load_bundle(Path(folder), verify=False, only=[name]), name)
    except Exception as error:
        problem = str(error) if isinstance(error, InputError) else own_error(name, error)
        print("\n" + " ".join(problem.split()))
        sys.exit(REFUSED)


if __name__ == "__main__":
    _main(*sys.argv[1:])
