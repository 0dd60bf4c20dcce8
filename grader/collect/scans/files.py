"""Opens PDFs and pictures, and gives their pages in shades of grey."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pypdfium2
from PIL import Image, UnidentifiedImageError

from gabarito.errors import InputError
from gabarito.grader.collect.scans.locating import Array, resized
from gabarito.templates.causes import cause

MOST_MEGAPIXELS = 120
_LONGEST_SIDE = 3600  # pixels; a finer picture is reduced
_SHORTEST_SIDE = 64
_RENDERED_SIDE = 2339  # A4 at 200 dpi
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")


def count_pages(path: Path, name: str) -> int:
    with _refusing(name):
        if _is_pdf(path):
            with closing(pypdfium2.PdfDocument(path)) as document:
                return len(document)
        with Image.open(path, formats=_FORMATS) as image:
            # A phone's JPEG may hold further pictures, such as a depth map.
            return int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1


def read_pages(path: Path, name: str, indexes: range) -> Iterator[Array]:
    with _refusing(name):
        if _is_pdf(path):
            # The document keeps what it has parsed, so it is opened for a few pages at a time.
            with closing(pypdfium2.PdfDocument(path)) as document:
                document.init_forms()
                for index in indexes:
                    with closing(document[index]) as page:
                        yield _of_pdf(page)
        else:
            with Image.open(path, formats=_FORMATS) as image:
                for index in indexes:
                    image.seek(index)
                    yield _grey(image)


def without_streaks(picture: Array) -> Array:
    """Dirt on a feeder's glass darkens a line of pixels from one edge to the other, and could pass for a stroke."""
    for lines in (picture, picture.T):
        sample = np.ascontiguousarray(lines[np.linspace(0, len(lines) - 1, 32).astype(int)])
        around = cv2.morphologyEx(sample, cv2.MORPH_CLOSE, np.ones((1, 13), np.uint8))
        shares = (sample + np.float32(1)) / (around + np.float32(1))
        usual = np.median(shares[:, ::16])
        dirty = np.flatnonzero((shares < 0.97 * usual).sum(0) >= 29)
        lines[:, dirty] = np.minimum(lines[:, dirty] / np.median(shares[:, dirty] / usual, axis=0).clip(0.3), 255)
    return picture


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(1024)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise InputError(cause("scanning.too_fine", file=name, most=MOST_MEGAPIXELS)) from None
    except UnidentifiedImageError:
        raise InputError(cause("scanning.no_scan", file=name)) from None
    except (pypdfium2.PdfiumError, OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(cause("scanning.damaged", file=name, error=str(error))) from None


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_MEGAPIXELS * 10**6 or max(width, height) > 30_000:
        raise Image.DecompressionBombError


def _of_pdf(page: Any) -> Array:
    objects = list(page.get_objects())
    images = [each for each in objects if isinstance(each, pypdfium2.PdfImage)]
    for image in images:
        _check_size(*image.get_px_size())
    # A scanner's page is usually one JPEG, and taking that out is quicker than drawing the page.
    is_bare = len(objects) == len(images) == 1 and not pypdfium2.raw.FPDFPage_GetAnnotCount(page)
    if is_bare and images[0].get_filters() == ["DCTDecode"]:
        return _grey(Image.open(io.BytesIO(images[0].get_data()), formats=["JPEG"]))
    # Smoothing would hide that a picture has only black and white.
    drawn = page.render(scale=_RENDERED_SIDE / max(page.get_size()), grayscale=True, no_smoothimage=True)
    return _grey(drawn.to_pil())


def _grey(image: Image.Image) -> Array:
    _check_size(*image.size)
    share = min(1, _RENDERED_SIDE / max(image.size))
    image.draft("L", (max(1, int(image.width * share)), max(1, int(image.height * share))))
    if image.mode.startswith("I"):  # sixteen bits
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    picture = np.array(image if image.mode == "L" else image.convert("L"))
    if min(picture.shape) < _SHORTEST_SIDE:  # Such a strip holds no page, and scaling would leave nothing of it.
        picture = np.pad(picture, _SHORTEST_SIDE // 2, constant_values=255)
    return resized(picture, 1 / -(-side // _LONGEST_SIDE)) if (side := max(picture.shape)) > _LONGEST_SIDE else picture
