"""Simulated studies with correlated answers and a known truth, for the benchmarks and tests of the analysis.

Each answer is a normal score cut at thresholds. The score is part the participant's habit (how many films they
know, how kindly they judge), part how well this list suits them, and part chance.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from study_app.tidy.tallies import Tallies, count_feedback, count_ratings

QUESTIONS, RECOMMENDATIONS = 10, 5
HABIT, SUITS = 0.25, 0.1  # shares of the score's variance


@dataclass(frozen=True)
class Recommender:
    unknown: float
    positive_if_known: float
    positive_if_unknown: float
    known_questions: float = 0.0
    rating_level: float = 0.0


# Close to the paper's Tables 4-5.
GSLIM = Recommender(0.256, 0.887, 0.438, 0.344, 3.7)
BANDIT = Recommender(0.513, 0.786, 0.280, 0.487, 4.1)
GAIN = Recommender(0.544, 0.783, 0.300)


@dataclass(frozen=True)
class Group:
    """One arm's answers, participants × entries."""

    ratings: np.ndarray
    own: tuple[np.ndarray, np.ndarray]  # known, verdict
    control: tuple[np.ndarray, np.ndarray]


def draw_group(rng, size, arm, control=GAIN):
    familiarity, kindness = rng.standard_normal((2, size, 1))

    def scores(habit, entries):
        suits, chance = rng.standard_normal((size, 1)), rng.standard_normal((size, entries))
        return HABIT**0.5 * habit + SUITS**0.5 * suits + (1 - HABIT - SUITS) ** 0.5 * chance

    def feedback(recommender):
        known = scores(familiarity, RECOMMENDATIONS) > ndtri(recommender.unknown)
        positive = np.where(known, recommender.positive_if_known, recommender.positive_if_unknown)
        dislike = -scores(kindness, RECOMMENDATIONS)
        steps = [dislike < ndtri(0.35 * positive), dislike < ndtri(positive), known | (dislike > 1)]
        return known, np.select(steps, ["very_good", "good", "bad"], "dont_know")

    stars = np.clip(np.rint(arm.rating_level + scores(kindness, QUESTIONS)), 1, 5).astype(int)
    known = scores(familiarity, QUESTIONS) > ndtri(1 - arm.known_questions)
    return Group(stars * known, feedback(arm), feedback(control))


def draw_scores(rng, shape, shift=0.0):
    """Return each further outcome for so many participants, in the awkward shapes that real ones have.

    Times are skewed even as logarithms, as one person in ten takes a break. Answers crowd at the top of their scale.
    """
    pause = (rng.random(shape) < 0.1) * rng.lognormal(np.log(200), 1, shape)
    attitude = rng.standard_normal((*shape, 1)) + shift
    points = np.clip(np.rint(4 + 0.8 * attitude + 0.7 * rng.standard_normal((*shape, 3))), 1, 5)
    choice = rng.random(shape)  # between two lists, or no difference
    return {
        "seconds": rng.lognormal(np.log(60) + 0.5 * shift, 0.4, shape) + pause,
        "pages": np.minimum(3.0 + rng.negative_binomial(3, 0.45 - 0.1 * shift, shape), 12),
        "finished": 1.0 * (rng.random(shape) < 0.85 - 0.2 * shift),
        "effort": points.mean(axis=-1),
        "liking": points[..., 0],
        "hours": np.rint(rng.gamma(2, 3 + shift, shape)),
        "popularity": rng.normal(4.5 + 0.4 * shift, 0.4, shape),
        "diversity": rng.beta(14 + 8 * shift, 6, shape),
        "variety": 1.0 * (choice < 0.4 + 0.2 * shift),
        "gain.variety": 1.0 * (choice > 0.6 + 0.2 * shift),
    }


def tally(groups):
    """Return the tallies of {arm: Group}."""

    def per_person(count, *answers):
        return count(*(each.ravel() for each in answers)).reshape(*answers[0].shape, -1).sum(axis=1)

    return Tallies(
        np.concatenate([np.full(len(group.ratings), arm) for arm, group in groups.items()]),
        np.concatenate([per_person(count_ratings, group.ratings) for group in groups.values()]),
        np.concatenate([per_person(count_feedback, *group.own) for group in groups.values()]),
        np.concatenate([per_person(count_feedback, *group.control) for group in groups.values()]),
    )


def rows(rng, groups):
    """Return the export's three required tables for {arm: Group}, each a list of dictionaries."""
    tables = {"participants": [], "ratings": [], "feedback": []}
    for arm, group in groups.items():
        for person, stars in enumerate(group.ratings.tolist()):
            who = {"participant_id": f"p{len(tables['participants']) + 1:05}", "arm": arm}
            tables["participants"].append({**who, "status": "completed"})
            for position, rating in enumerate(stars, 1):
                tables["ratings"].append({**who, "position": position, "item_id": position, "rating": rating})
            positions = iter((rng.permutation(2 * RECOMMENDATIONS) + 1).tolist())
            own_items = (200 + rng.choice(60, RECOMMENDATIONS, replace=False)).tolist()
            for name, items, (known, verdict) in (
                (arm, own_items, group.own),
                ("gain", range(100, 105), group.control),
            ):
                for place, item in enumerate(items):
                    entry = {"recommender": name, "rank": place + 1, "position": next(positions), "item_id": item}
                    answer = {"known": int(known[person, place]), "verdict": str(verdict[person, place])}
                    tables["feedback"].append(who | entry | answer)
    return tables


def write(folder: Path, tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)
    return folder
