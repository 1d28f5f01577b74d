"""Small made-up data sets on disk."""

import io

from PIL import Image

from trainer.catalogue import build_catalogue
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions


def picture(shade=0, size=(20, 30), kind="JPEG", mode="RGB", **options):
    Image.new(mode, size, (shade % 256, 90, 90)).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def write_films(folder, films):
    """`films` maps an id to its title and its number of ratings."""
    rows = [f"{user},{film},5\n" for film, (_, count) in films.items() for user in range(count)]
    (folder / "ratings.csv").write_text("userId,movieId,rating\n" + "".join(rows), "utf-8")
    rows = [f'{film},"{title}"\n' for film, (title, _) in films.items()]
    (folder / "movies.csv").write_text("movieId,title\n" + "".join(rows), "utf-8")


def build(folder, details, item="film", **filters):
    options = RatingsOptions(source=str(folder)), DetailsOptions(**details), CatalogueOptions(**filters)
    return build_catalogue(*options, cache=folder / "cache", item=item)


def ids(catalogue):
    return [item.id for item in catalogue.items]
