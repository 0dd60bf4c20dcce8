"""What collecting learnt besides the files. It is kept outside `submitted/`, where a student could forge it."""

from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.result import Notice

COLLECTED_FILE = "collected.json"


class Collected(msgspec.Struct):
    groups: list[list[str]] = []
    notices: dict[str, list[Notice]] = {}  # by student; they are copied into the result
    # Students who sat the exam on paper, with the points given by hand to each task and essay, or None until marked.
    paper_marks: dict[str, dict[str, float | None]] = {}


def read_collected(folder: Path) -> Collected:
    path = folder / COLLECTED_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Collected)
    except FileNotFoundError:
        return Collected()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Delete it and collect again.") from None
