"""`collected/<assignment>/scans/`: the files that were collected, their pages, and what was found on each."""

from pathlib import Path
from typing import Literal

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.scanned import SCANS_FOLDER

# "written" is handwriting, and all that follow it are doubts.
State = Literal["blank", "marked", "written", "faint", "several", "stray", "outside", "two_tone", "unseen"]
CLEAR = "blank", "marked"
ORIGINALS, _INDEX = "originals", "pages.json"


class Found(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    state: State
    answer: str = ""

    @property
    def is_clear(self) -> bool:
        """Whether it counts without a person."""
        return self.state in CLEAR


class ScannedPage(msgspec.Struct, omit_defaults=True):
    id: str  # made from the file's content and the place in it. It names the picture, and readings are bound to it.
    source: str  # the file and page, for people
    exam: str = ""  # empty if the page is not known
    page: int = 0
    is_trial: bool = False
    is_flat: bool = False  # whether its picture has the printed geometry, so that boxes can be cut from it
    is_two_tone: bool = False
    boxes: dict[str, Found] = {}
    repeats: list[str] = []  # the boxes in which it shows nothing that a better or earlier scan of the page does not


class Pile(msgspec.Struct):
    pages: list[ScannedPage] = []  # in order of arrival
    files: dict[str, str] = {}  # by its name in `originals/`, each file's name when it was collected


def pile_folder(course: Course, assignment: Assignment) -> Path:
    return course.collected_folder(assignment.name) / SCANS_FOLDER


def has_pile(course: Course, assignment: Assignment) -> bool:
    return (pile_folder(course, assignment) / _INDEX).exists()


def read_pile(folder: Path) -> Pile:
    path = folder / _INDEX
    try:
        return msgspec.json.decode(path.read_bytes(), type=Pile) if path.exists() else Pile()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Delete it, and collect {folder / ORIGINALS}.") from None


def write_pile(folder: Path, pile: Pile) -> None:
    write_file(folder / _INDEX, msgspec.json.encode(pile))


def frame_picture(page: ScannedPage, label: str) -> str:
    """A frame is also kept as a picture of its own, since it goes into the student's notebook."""
    return f"{page.id}-{label}" if page.is_flat else page.id
