"""Time of a suggestion, and how often a mistyped title is still suggested.

    python benchmarks/title_search.py MOVIES_CSV

Give ML-25M's movies.csv for 62,423 titles. Each of 300 random titles is typed letter by letter, as a search box sends
it, and once whole with two neighbouring letters swapped.
"""

import argparse
import csv
import random
import time
from pathlib import Path

import numpy as np

from trainer.catalogue import parse_title
from trainer.items import Item
from trainer.title_search import TitleSearch


def mistyped(title, rng):
    at = rng.randrange(max(len(title) - 1, 1))
    return title[:at] + title[at : at + 2][::-1] + title[at + 2 :]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("titles", type=Path)
    with parser.parse_args().titles.open(encoding="utf-8", newline="") as file:
        titles = [parse_title(row["title"]) for row in csv.DictReader(file)]
    items = [Item(str(column), title.name, title.year) for column, title in enumerate(titles)]
    start = time.perf_counter()
    search = TitleSearch(items)
    print(f"{len(items):,} titles, indexed in {time.perf_counter() - start:.2f} s")

    rng, milliseconds, suggested = random.Random(0), [], []
    for item in rng.sample(items, 300):
        for length in range(1, len(item.title) + 1):
            start = time.perf_counter()
            search.find(item.title[:length])
            milliseconds.append(1000 * (time.perf_counter() - start))
        suggested.append(item.title in [items[column].title for column in search.find(mistyped(item.title, rng))])
    median, high, most = np.percentile(milliseconds, [50, 99, 100])
    print(f"{len(milliseconds):,} suggestions: median {median:.1f} ms, 99% within {high:.1f} ms, longest {most:.1f} ms")
    print(f"Mistyped titles among the eight suggestions: {np.mean(suggested):.1%}")


if __name__ == "__main__":
    main()
