"""`collected/<assignment>/scans/`: the files that were collected, their pages, and what was found on each."""

from pathlib import Path
from typing import Literal

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.files import write_file

# Only "blank" and "marked" count without a person. "written" is handwriting, and the rest are doubts.
State = Literal["blank", "marked", "written", "faint", "several", "stray", "two_tone", "unseen"]
ORIGINALS, PAGES, _INDEX = "originals", "pages", "pages.json"


class Found(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    state: State
    answer: str = ""


class ScannedPage(msgspec.Struct, omit_defaults=True):
    id: str  # made from the file's content and the place in it. It names the picture, and readings are bound to it.
    source: str  # the file and page, for people
    exam: str = ""  # empty if the page is not known
    page: int = 0
    is_trial: bool = False
    is_flat: bool = False  # whether its picture has the printed geometry, so that boxes can be cut from it
    boxes: dict[str, Found] = {}
    repeats: list[str] = []  # the boxes in which it shows nothing that an earlier scan of the page does not


class Pile(msgspec.Struct):
    pages: list[ScannedPage] = []  # in order of arrival
    files: dict[str, str] = {}  # by its name in `originals/`, each file's name when it was collected


def read_pile(folder: Path) -> Pile:
    path = folder / _INDEX
    try:
        return msgspec.json.decode(path.read_bytes(), type=Pile) if path.exists() else Pile()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Delete it, and collect {folder / ORIGINALS}.") from None


def write_pile(folder: Path, pile: Pile) -> None:
    write_file(folder / _INDEX, msgspec.json.encode(pile))


def picture_path(folder: Path, page: str, label: str = "") -> Path:
    """A page's picture, or that of the frame on it with this label."""
    return folder / PAGES / (f"{page}-{label}.jpg" if label else f"{page}.jpg")
