"""A small synthetic data set, in the layout of a MovieLens folder and a details folder."""

import numpy as np
from PIL import Image

ITEMS = 90
ABSTRACT = "A made-up story about made-up people, who set out on a journey and come home changed. "


def write_data(folder, users=240):
    rng = np.random.default_rng(0)
    taste = rng.normal(size=(users, 3)) @ rng.normal(size=(3, ITEMS))
    rated = rng.random((users, ITEMS)) < np.linspace(0.6, 0.12, ITEMS) * (1 + 0.6 * np.tanh(taste))
    stars = np.clip(np.round(2 * (3.4 + 0.5 * taste + rng.normal(0, 0.5, taste.shape))) / 2, 0.5, 5)
    rows = [f"{user + 1},{item + 1},{stars[user, item]},0\n" for user, item in np.argwhere(rated)]
    (folder / "ratings").mkdir(parents=True)
    (folder / "ratings/ratings.csv").write_text("userId,movieId,rating,timestamp\n" + "".join(rows))

    ids = range(1, ITEMS + 1)
    names = ["".join(rng.choice(list("bdfglmnprstaeiou"), 8)).title() for _ in ids]
    titles = [f"{item},{name} & <Amélie> (2001),Drama\n" for item, name in zip(ids, names, strict=True)]
    (folder / "ratings/movies.csv").write_text("movieId,title,genres\n" + "".join(titles), encoding="utf-8")
    (folder / "details/posters").mkdir(parents=True)
    abstracts = [f'{item},"{ABSTRACT * 6}",series {item}\n' for item in ids]
    (folder / "details/details.csv").write_text("movieId,abstract,series\n" + "".join(abstracts))
    for item in ids:
        Image.new("RGB", (200, 300), (2 * item, 90, 140)).save(folder / f"details/posters/{item}.jpg")
