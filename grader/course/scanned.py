"""`scan.json`, beside the notebook of a scanned exam: what the judge, the markers and the feedback need of its scan.

We write it, and it is believed only for a student who is known to have sat the exam on paper.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec

SCAN_FILE = "scan.json"
SCAN_UNREAD = "scan_unread"  # the notice of an item that waits for a reading, and not for a mark
SCAN_TRIAL = "scan_trial"  # the notice of a sheet that was printed with the right answers
SCANS_FOLDER = "scans"  # in an assignment's folder under `collected/`


class Tag(msgspec.Struct, array_like=True):
    """What was read in a box."""

    label: str
    rect: tuple[float, float, float, float]  # left, top, width and height, in millimetres
    text: str  # empty for a blank


class ShownPage(msgspec.Struct, omit_defaults=True):
    picture: str
    number: int
    size: tuple[float, float] | None  # in millimetres, or None if the picture could not be flattened
    tags: list[Tag] = []


class Scanned(msgspec.Struct, omit_defaults=True):
    pages: list[ShownPage] = []
    seen_in: dict[str, list[str]] = {}  # by item, the pictures that show its answer. Marks are bound to them.
    unread: list[str] = []  # the items with a box that waits for a person
    blank: list[str] = []  # the essays and tasks whose frames are empty
    outdated: list[str] = []  # the items that were redrawn or added after this exam was printed
    is_trial: bool = False


def scanned_in(files: Mapping[str, bytes]) -> Scanned:
    """Empty for an exam that was only typed in."""
    return msgspec.json.decode(files.get(SCAN_FILE, b"{}"), type=Scanned)


def read_scanned(folder: Path) -> Scanned:
    path = folder / SCAN_FILE
    return scanned_in({SCAN_FILE: path.read_bytes()} if path.exists() else {})


def picture_path(scans: Path, picture: str) -> Path:
    return scans / "pages" / f"{picture}.jpg"
