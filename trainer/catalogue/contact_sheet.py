"""One page on which to check a catalogue before launch. It holds its own images, so it can be sent to a colleague."""

import base64
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from trainer.catalogue.catalogue import Catalogue
from trainer.catalogue.posters import shrunk
from trainer.parallel import for_each

PREVIEW_BOX, PREVIEW_BYTES = (120, 180), 6000
MOST_PREVIEWS = 10_000  # further posters are linked where they lie, or no browser could open the page
_LOGO_TYPES = {".svg": "svg+xml", ".png": "png"}


def write_contact_sheet(
    path: Path, catalogue: Catalogue, lists: Mapping[str, Sequence[int]], shown: Mapping[int, float] | None = None
) -> None:
    """`lists` maps a heading, such as an arm's questionnaire, to columns of the catalogue.

    `shown` gives, by column, the share of participants who are expected to see an item. It orders the items; where it
    is silent, those on the lists come first, and then the most rated.
    """
    counts, shares = catalogue.ratings.counts().tolist(), shown or {}
    listed = {column for columns in lists.values() for column in columns}
    order = sorted(range(len(counts)), key=lambda n: (-shares.get(n, 0), n not in listed, -counts[n]))
    names = [name for column in (*listed, *order[:MOST_PREVIEWS]) if (name := catalogue.items[column].poster)]
    previews, folder = _previews(catalogue.posters, list(dict.fromkeys(names))), catalogue.posters.absolute().as_uri()

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "preview": lambda name: previews.get(name) or f"{folder}/{name}",
        "logo": lambda name: _inline(_LOGO_TYPES[Path(name).suffix], (catalogue.posters / name).read_bytes()),
        "grouped": "{:,}".format,
    }
    template = environment.from_string(files(__package__).joinpath("contact_sheet.html").read_text("utf-8"))
    by_title = sorted(order, key=lambda column: catalogue.items[column].title.casefold())
    with path.open("w", encoding="utf-8") as file:
        values = {"lists": lists, "counts": counts, "shares": shares, "order": order, "by_title": by_title}
        file.writelines(template.generate(catalogue=catalogue, items=catalogue.items, **values))


def _previews(folder: Path, names: Sequence[str]) -> dict[str, str]:
    def preview(number: int) -> str:
        return _inline("jpeg", shrunk(folder / names[number], PREVIEW_BOX, PREVIEW_BYTES))

    return dict(zip(names, for_each(preview, len(names), "Writing the contact sheet"), strict=True))


def _inline(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
