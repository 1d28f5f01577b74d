"""Write synthetic ratings of a public data set's size and skew, as a MovieLens folder with details beside it.

    python -m benchmarks.shapes study FOLDER [--seed 0] [--share-of-users 0.25]

They are for measuring time and memory, and say nothing about the quality of recommendations.
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from PIL import Image


class Shape(NamedTuple):
    users: int
    items: int
    ratings: int
    head: float  # popularity falls as (1 + rank / head)^-fall
    fall: float


SHAPES = {
    "study": Shape(162_541, 8_070, 13_705_543, head=150, fall=1.75),
    "ml-25m": Shape(162_541, 59_047, 25_000_095, head=330, fall=1.95),
    "netflix": Shape(480_189, 17_770, 100_480_507, head=800, fall=2.1),
    "wide": Shape(50_000, 100_000, 5_000_000, head=2000, fall=1.3),
}
TASTES = 200  # groups of users who tend to know and like the same items
FACTORS = 24
FEWEST_RATINGS = 10
ACTIVITY_SPREAD = 1.05  # of the logarithm of a user's number of ratings
MEAN_STARS, ITEM_SPREAD, USER_SPREAD, TASTE_SPREAD, NOISE = 3.55, 0.4, 0.4, 0.35, 0.7


def ratings_of(shape: Shape, rng: np.random.Generator) -> pa.Table:
    activity = rng.lognormal(0, ACTIVITY_SPREAD, shape.users)
    further = shape.ratings - FEWEST_RATINGS * shape.users
    counts = (FEWEST_RATINGS + rng.multinomial(further, activity / activity.sum())).clip(max=shape.items // 2)
    popularity = rng.permutation((1 + np.arange(shape.items) / shape.head) ** -shape.fall)
    quality = rng.normal(MEAN_STARS, ITEM_SPREAD, shape.items)
    traits = rng.normal(size=(shape.items, FACTORS)) / np.sqrt(FACTORS)
    parts = []
    for group in np.array_split(rng.permutation(shape.users), TASTES):
        liking = traits @ rng.normal(size=FACTORS)
        chance = popularity * np.exp(liking / 2)
        cumulative = np.cumsum(chance / chance.sum())
        known = [_distinct_draws(cumulative, counts[user], rng) for user in group]
        users, items = np.repeat(group, counts[group]), np.concatenate(known)
        leniency = np.repeat(rng.normal(0, USER_SPREAD, len(group)), counts[group])
        stars = rng.normal(quality[items] + leniency + TASTE_SPREAD * liking[items], NOISE)
        halves = (2 * stars).round().clip(1, 10)
        parts.append(pa.table({"userId": users + 1, "movieId": items + 1, "rating": halves / 2}))
    table = pa.concat_tables(parts).sort_by([("userId", "ascending"), ("movieId", "ascending")])
    return table.append_column("timestamp", pa.array(rng.integers(800_000_000, 1_600_000_000, len(table))))


def _distinct_draws(cumulative: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw so many different items by their chances. A user who runs out of likely items takes any."""
    likely = np.searchsorted(cumulative[:-1], rng.random(4 * count))
    drawn = np.concatenate([likely, rng.choice(len(cumulative), count, replace=False)])
    _, first_seen = np.unique(drawn, return_index=True)
    return drawn[np.sort(first_seen)[:count]]


def write(folder: Path, shape: Shape, seed: int) -> None:
    rng, ids = np.random.default_rng(seed), range(1, shape.items + 1)
    posters = folder / "details/posters"
    posters.mkdir(parents=True)
    plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(ratings_of(shape, rng), folder / "ratings.csv", plain)

    titles = ["".join(letters).title() for letters in rng.choice(list("bdfgklmnprstaeiou"), (shape.items, 12))]
    films = [f"{item},{title} (2001),Drama\n" for item, title in zip(ids, titles, strict=True)]
    (folder / "movies.csv").write_text("movieId,title,genres\n" + "".join(films))
    abstracts = [f"{item},{'This is a synthetic abstract. ' * 12}\n" for item in ids]
    (folder / "details/details.csv").write_text("movieId,abstract\n" + "".join(abstracts))
    Image.radial_gradient("L").resize((250, 370)).save(posters / "1.jpg")
    for item in ids[1:]:
        shutil.copyfile(posters / "1.jpg", posters / f"{item}.jpg")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--share-of-users", type=float, default=1)
    arguments = parser.parse_args()
    whole, share = SHAPES[arguments.shape], arguments.share_of_users
    write(
        arguments.folder,
        whole._replace(users=round(whole.users * share), ratings=round(whole.ratings * share)),
        arguments.seed,
    )
