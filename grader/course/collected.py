"""What collecting learnt besides the files. It is kept outside `submitted/`, where a student could forge it."""

from datetime import datetime
from pathlib import Path

import msgspec

from gabarito.errors import InputError
from gabarito.grader.course.result import Notice, StoredResult

COLLECTED_FILE = "collected.json"

# These notices can hold a grade back, until the instructor does what the cause of the same name says.
LATE_UNTIMED, REPLACED_UNTIMED = "late_without_time", "replaced_without_time"
EXTENDED, GROUP_UNKNOWN = "extended_on_platform", "group_unknown"
UNTIMED = (LATE_UNTIMED, REPLACED_UNTIMED)
DOUBTS = (*UNTIMED, EXTENDED, GROUP_UNKNOWN)


class ClockTime(msgspec.Struct):
    """A worksheet's times have no zone. They are kept so, in order to follow a corrected `timezone`."""

    shown: datetime
    written: str  # in `timestamp.txt`, where nbgrader needs UTC


class Collected(msgspec.Struct):
    groups: list[list[str]] = []
    notices: dict[str, list[Notice]] = {}  # by student; they are copied into the result
    # Students who sat the exam on paper, with the points given by hand to each task and essay, or None until marked.
    paper_marks: dict[str, dict[str, float | None]] = {}
    paper_points: dict[str, float] = {}  # what each item was worth when a sheet was last collected
    unplaced_scans: int = 0  # scanned pages and spare exams that may be the work of anybody who seems absent
    times: dict[str, ClockTime] = {}  # by the student whose folder has the work
    withdrawn: dict[str, str] = {}  # by student, the `inputs` of a result whose paper exam was taken back

    def has_withdrawn(self, result: StoredResult) -> bool:
        return self.withdrawn.get(result.student) == result.inputs

    def outlives_its_files(self, result: StoredResult) -> bool:
        """Whether a result still counts once `submitted/` is empty, as it is after a term's clear-out."""
        return not (result.is_trial or self.has_withdrawn(result))


def read_collected(folder: Path) -> Collected:
    path = folder / COLLECTED_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Collected)
    except FileNotFoundError:
        return Collected()
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: damaged ({error}). Delete it and collect again.") from None
