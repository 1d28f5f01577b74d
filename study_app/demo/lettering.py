"""Titles set to fit, in the fonts that come with matplotlib."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from itertools import combinations, pairwise

from PIL import Image, ImageDraw, ImageFont

MAX_SIZE = 76
MAX_LINES = 4


@dataclass(frozen=True)
class Face:
    file: str
    capitals: bool = False
    stretch: float = 1
    """Below 1, the letters are narrowed: matplotlib has no condensed font."""


BLOCK = Face("DejaVuSans-Bold.ttf", capitals=True, stretch=0.74)
FRIENDLY = Face("DejaVuSans-Bold.ttf", stretch=0.86)
CLASSIC = Face("STIXGeneralBol.ttf", capitals=True, stretch=0.94)
ITALIC = Face("STIXGeneralBolIta.ttf")


def set_text(text: str, face: Face, width: int, height: int) -> Image.Image:
    """A mask of `text`, centred line by line, as large as fits in `width` by `height` and cropped to its ink."""
    words = (text.upper() if face.capitals else text).split()
    leading = 1 if face.capitals else 1.08
    ruler = _font(face.file, 100)
    lengths = [ruler.getlength(f"{word} ") * face.stretch / 100 for word in words]

    def size_of(breaks: tuple[int, ...]) -> float:
        longest = max(sum(lengths[start:end]) for start, end in pairwise(breaks))
        return min(MAX_SIZE, width / longest, height / (leading * (len(breaks) - 1)))

    def merit(breaks: tuple[int, ...]) -> tuple[float, float]:
        """Large letters, unless they cost a line for little gain; then breaks after colons, and even lines."""
        colons = sum(words[end - 1].endswith(":") for end in breaks[1:-1])
        unevenness = sum(sum(lengths[start:end]) ** 2 for start, end in pairwise(breaks))
        return size_of(breaks) * 0.87 ** len(breaks) * 1.15**colons, -unevenness

    choices = [
        (0, *cuts, len(words)) for count in range(MAX_LINES) for cuts in combinations(range(1, len(words)), count)
    ]
    breaks = max(choices, key=merit)
    size = int(size_of(breaks))
    mask = Image.new("L", (round(width / face.stretch) + size, height + size))
    draw = ImageDraw.Draw(mask)
    for line, (start, end) in enumerate(pairwise(breaks)):
        draw.text(
            (mask.width / 2, size * (1 + line * leading)), " ".join(words[start:end]), 255, _font(face.file, size), "ms"
        )
    mask = mask.crop(mask.getbbox())
    return mask.resize((round(mask.width * face.stretch), mask.height), Image.Resampling.LANCZOS)


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    # Importing matplotlib, only to ask where it lives, would slow the start of the demo.
    return ImageFont.truetype(
        str(distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{file}")), size
    )
