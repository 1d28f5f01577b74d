"""A title card to stand in for a film's poster: a picture that follows its genre, above its title and year."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from random import Random

from PIL import Image

from study_app.demo.canvas import HEIGHT, HORIZON, WIDTH, Canvas, Palette
from study_app.demo.lettering import BLOCK, CLASSIC, FRIENDLY, ITALIC, Face, set_text
from study_app.demo.patterns import flower, maze, pair, rainbow, streaks, sunburst, tiles, vortex
from study_app.demo.scenes import (
    balloons,
    doorway,
    eclipse,
    forest,
    hills,
    mountains,
    planet,
    road,
    sea,
    searchlights,
    skyline,
)

AMBER = Palette("#1d1410", "#5c2c1a", "#c8642a", "#f2b152", "#fdf0d2")
BLOOD = Palette("#100a0d", "#43101b", "#b81f2d", "#ee6a4d", "#f8e8da")
CANDY = Palette("#231a4a", "#4b3a9c", "#f2578a", "#ffc24b", "#fff4e0")
CIRCUS = Palette("#10283f", "#1b6487", "#ec5540", "#f9bd45", "#fdf3dc")
DUSK = Palette("#191731", "#453363", "#c25e6f", "#f5ab7c", "#fdefda")
EMBER = Palette("#15141c", "#35303f", "#e04a26", "#f9a63a", "#fff1d6")
FERN = Palette("#0e211f", "#1f5047", "#4f9672", "#cbd67f", "#f8f6dc")
ICE = Palette("#0a1628", "#173a60", "#2f86b5", "#8fd6e0", "#eef9f8")
KHAKI = Palette("#191b14", "#3f4530", "#8a8550", "#dbc077", "#f7efd4")
LAGOON = Palette("#0c2c3a", "#11636e", "#1fa99c", "#ffd166", "#fff8e3")
NEON = Palette("#0e0c26", "#2f2070", "#b13bb0", "#ff9a76", "#fdeee8")
ROSE = Palette("#2b1124", "#6d2145", "#dc4d6b", "#f8a99a", "#fff0e6")
SLATE = Palette("#11171d", "#2c3f4d", "#5f8594", "#e3c58f", "#f8f2e2")
VENOM = Palette("#07130f", "#0f3a33", "#17907a", "#9fe3a1", "#effbe6")


@dataclass(frozen=True)
class Style:
    face: Face
    motifs: list[Callable[[Canvas, Palette, Random], None]]
    palettes: list[Palette]


DRAMA = Style(CLASSIC, [sea, hills, road, doorway, skyline], [AMBER, DUSK, FERN, ICE, SLATE])

# A film takes the first style whose genres it has, so the most telling ones come first.
STYLES = {
    "Documentary": Style(BLOCK, [tiles, vortex], [EMBER, SLATE, CIRCUS]),
    "Children Sci-Fi": Style(FRIENDLY, [planet], [CANDY, CIRCUS, LAGOON]),
    "Children": Style(FRIENDLY, [balloons, hills, rainbow, sunburst], [CANDY, CIRCUS, LAGOON, FERN]),
    "Sci-Fi Adventure": Style(BLOCK, [planet, eclipse], [ICE, NEON, EMBER, VENOM, DUSK]),
    "Horror": Style(CLASSIC, [forest, forest, doorway, eclipse], [BLOOD, VENOM, SLATE]),
    "Sci-Fi": Style(BLOCK, [eclipse, vortex, maze], [ICE, NEON, VENOM, EMBER]),
    "War": Style(CLASSIC, [searchlights, mountains, hills], [KHAKI, AMBER, SLATE, BLOOD]),
    "Western": Style(CLASSIC, [mountains, hills], [AMBER, EMBER]),
    "Musical": Style(ITALIC, [searchlights, sunburst], [ROSE, NEON, CANDY]),
    "Mystery": Style(CLASSIC, [maze, doorway, vortex], [BLOOD, ICE, SLATE, VENOM, AMBER]),
    "Crime": Style(BLOCK, [skyline, skyline, road, doorway], [BLOOD, EMBER, SLATE, AMBER, ICE, NEON]),
    "Fantasy Adventure": Style(CLASSIC, [mountains, forest], [FERN, DUSK, NEON, ICE]),
    "Action Comedy": Style(BLOCK, [streaks, sunburst], [CIRCUS, CANDY, EMBER]),
    "Action Drama": Style(BLOCK, [streaks, mountains], [EMBER, AMBER, SLATE, BLOOD]),
    "Action": Style(BLOCK, [streaks, streaks, searchlights, road], [EMBER, BLOOD, ICE, CIRCUS]),
    "Thriller": Style(BLOCK, [vortex, doorway, maze], [BLOOD, SLATE, EMBER, ICE]),
    "Romance Comedy": Style(ITALIC, [pair, flower, rainbow, tiles], [ROSE, CANDY, LAGOON, DUSK, CIRCUS]),
    "Romance": Style(ITALIC, [pair, flower, sea], [ROSE, DUSK, AMBER]),
    "Comedy Drama": Style(FRIENDLY, [tiles, rainbow, road, hills], [CIRCUS, LAGOON, DUSK, AMBER, FERN]),
    "Comedy": Style(FRIENDLY, [tiles, tiles, sunburst, rainbow], [CANDY, CIRCUS, LAGOON, EMBER]),
    "Adventure": Style(CLASSIC, [mountains, sea], [FERN, AMBER, ICE]),
}

MARGIN = 22
TITLE_HEIGHT = 132
YEAR_HEIGHT = 26
GAP = 18


def draw_card(title: str, year: int, genres: Collection[str]) -> Image.Image:
    """The 400 × 600 card of a film with these MovieLens genres. The same film always gets the same card."""
    random = Random(f"{title} {year}")
    style = next((style for needed, style in STYLES.items() if set(needed.split()) <= set(genres)), DRAMA)
    palette = random.choice(style.palettes)
    canvas = Canvas(palette.ground)
    random.choice(style.motifs)(canvas, palette, random)
    card = Image.new("RGB", (WIDTH, HEIGHT), palette.ground)
    card.paste(canvas.picture())

    name = set_text(title.replace("'", "’"), style.face, WIDTH - 2 * MARGIN, TITLE_HEIGHT)
    date = set_text("\N{NO-BREAK SPACE}".join(str(year)), FRIENDLY, WIDTH, YEAR_HEIGHT)
    top = (HORIZON + HEIGHT - name.height - GAP - date.height) // 2 - 4
    card.paste(palette.light, ((WIDTH - name.width) // 2, top), name)
    card.paste(palette.glow, ((WIDTH - date.width) // 2, top + name.height + GAP), date)
    return card
