"""Verify and shrink each image once, and keep it under a name made from its content."""

import hashlib
import io
import uuid
from collections.abc import Collection
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from trainer.parallel import for_each

MAX_BYTES = 20 * 10**6
MAX_PIXELS = 40 * 10**6
BOX = (500, 750)
KEPT_BYTES = 150_000  # an image within the box and this size is served as it is
SMALL_BOX, SMALL_BYTES = (240, 360), 24_000  # for grids: twelve leave 100 kB of 400 for the rest of the page
_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp"}
_FORMATS = (*_SUFFIXES, "GIF", "BMP", "TIFF", "AVIF")


class BadImage(Exception):
    """The message completes a sentence that starts with the image's name."""


def store_poster(folder: Path, image: bytes) -> str:
    if len(image) > MAX_BYTES:
        raise BadImage(f"is over the limit of {MAX_BYTES // 10**6} MB")
    stem = content_name(image)
    for suffix in _SUFFIXES.values():
        if (folder / (stem + suffix)).is_file():
            return stem + suffix
    suffix, image = _servable(image)
    write_whole(folder / (stem + suffix), image)
    return stem + suffix


def store_small_posters(folder: Path, names: Collection[str]) -> dict[str, str]:
    """For each stored poster the name of its version for grids, which is the poster itself if that is light enough."""
    heavy = [name for name in names if (folder / name).stat().st_size > SMALL_BYTES]

    def store(number: int) -> str:
        small = folder / f"{Path(heavy[number]).stem}-small.jpg"
        if not small.is_file():
            write_whole(small, shrunk(folder / heavy[number], SMALL_BOX, SMALL_BYTES))
        return small.name

    made = for_each(store, len(heavy), "Making small posters") if heavy else []
    return {name: name for name in names} | dict(zip(heavy, made, strict=True))


def shrunk(file: Path, box: tuple[int, int], most_bytes: int) -> bytes:
    """A JPEG within the box, of the best quality that keeps to the size."""
    with Image.open(file) as image:
        image.draft("RGB", box)
        flat = _flattened(image, box)
    for quality in range(80, 0, -15):
        if len(content := _jpeg(flat, quality)) <= most_bytes:
            break
    return content


def content_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves no part of a file under its final name."""
    partial = path.with_name(f".{uuid.uuid4().hex}")
    partial.write_bytes(content)
    partial.replace(path)


def _servable(data: bytes) -> tuple[str, bytes]:
    too_large = BadImage(f"is over the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            small = image.width <= BOX[0] and image.height <= BOX[1] and len(data) <= KEPT_BYTES
            plain = image.mode != "CMYK" and not getattr(image, "is_animated", False) and "exif" not in image.info
            if small and plain and image.format in _SUFFIXES:
                image.draft(None, (1, 1))  # decodes all of a JPEG's data, at an eighth of the size
                image.load()
                return _SUFFIXES[image.format], data
            return ".jpg", _jpeg(_flattened(image, BOX), quality=85)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise BadImage(f"is not an image of a known kind ({', '.join(_FORMATS)})") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise BadImage(f"is damaged ({error})") from error


def _flattened(image: Image.Image, box: tuple[int, int]) -> Image.Image:
    """Upright, within the box, and on white where it was transparent."""
    image.draft("RGB", (max(box),) * 2)
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail(box, Image.Resampling.LANCZOS)
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    return flat


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality, optimize=True)
    return buffer.getvalue()
