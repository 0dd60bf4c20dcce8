"""Tells a pile of scans from a platform's download, and lists its files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import is_zipfile

from gabarito.errors import InputError
from gabarito.grader.collect.download import MOST_UNPACKED, DownloadedFile, file_entry, open_download
from gabarito.grader.course.tables import TABLE_SUFFIXES
from gabarito.templates.causes import cause

# Kinds that cannot be read are here too, to be refused: leaving them out would make their students pass for absent.
SCAN_SUFFIXES: tuple[str, ...] = (".pdf", ".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp")
SCAN_SUFFIXES += (".heic", ".heif", ".avif", ".gif", ".jp2", ".dng", ".pnm", ".pgm", ".ppm", ".pbm")


def is_scan(name: str) -> bool:
    return name.lower().endswith(SCAN_SUFFIXES)


def is_single_file(source: Path) -> bool:
    """Whether it is meant as one scan, being no zip, notebook or spreadsheet."""
    others = (".zip", ".ipynb", *TABLE_SUFFIXES)
    return source.is_file() and (
        is_scan(source.name) or not (source.name.lower().endswith(others) or is_zipfile(source))
    )


def has_only_scans(source: Path) -> bool:
    """Whether a folder or a zip has pictures or PDFs, and no notebook."""
    try:
        with open_download(source, lambda _: None) as entries:
            names = [entry.path.lower() for entry in entries]
    except InputError:
        return False
    return any(map(is_scan, names)) and not any(".ipynb" in name for name in names)


@contextmanager
def scan_files(source: Path, warn: Callable[[str], None]) -> Iterator[list[DownloadedFile]]:
    if is_single_file(source):
        if source.stat().st_size > MOST_UNPACKED:
            raise InputError(f"{source}: refused, because it is over {MOST_UNPACKED >> 20} MB. Scan in parts.")
        yield [file_entry(source, source.name)]
        return
    with open_download(source, warn) as entries:
        for entry in (each for each in entries if not is_scan(each.path)):
            warn(cause("scanning.no_picture", file=entry.path))
        if not (scans := [entry for entry in entries if is_scan(entry.path)]):
            raise InputError(f"{source}: it holds no PDF and no picture.")
        yield sorted(scans, key=lambda entry: entry.path)
