"""Verify and shrink each image once, and keep it under a name made from its content."""

import hashlib
import io
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from trainer.catalogue.sources.cache import write_whole

MAX_BYTES = 20 * 10**6
MAX_PIXELS = 40 * 10**6
BOX = (500, 750)
SMALL_BYTES = 150_000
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


def content_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _servable(data: bytes) -> tuple[str, bytes]:
    too_large = BadImage(f"is over the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            small = image.width <= BOX[0] and image.height <= BOX[1] and len(data) <= SMALL_BYTES
            plain = image.mode != "CMYK" and not getattr(image, "is_animated", False) and "exif" not in image.info
            if small and plain and image.format in _SUFFIXES:
                image.draft(None, (1, 1))  # decodes all of a JPEG's data, at an eighth of the size
                image.load()
                return _SUFFIXES[image.format], data
            return ".jpg", _shrink(image)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise BadImage(f"is not an image of a known kind ({', '.join(_FORMATS)})") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise BadImage(f"is damaged ({error})") from error


def _shrink(image: Image.Image) -> bytes:
    image.draft("RGB", (max(BOX),) * 2)
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail(BOX, Image.Resampling.LANCZOS)
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    flat.save(buffer := io.BytesIO(), "JPEG", quality=85, optimize=True)
    return buffer.getvalue()
