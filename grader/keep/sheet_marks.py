"""Takes the points that were typed on a paper exam's answer sheet into `marks/`, where they count as any mark does."""

from msgspec.structs import asdict

from gabarito.grader.course.identity import login_name
from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.answers import ON_PAPER
from gabarito.grader.keep.mark_files import new_entry
from gabarito.grader.keep.marks import ItemMarks, result_points
from gabarito.grader.keep.snapshot import AssignmentSnapshot

_FROM_SHEET = " (answer sheet)"


def take_in_sheet_marks(snapshot: AssignmentSnapshot, student: str, stored: StoredResult | None) -> None:
    """Only a cell that has changed gives a new mark, so collecting a sheet again undoes no later correction."""
    collected, files, answers = snapshot.collected, snapshot.mark_files, snapshot.answers(student, stored)
    points = snapshot.points | (collected.paper_points or (result_points(stored) if stored else {}))
    for item, value in collected.paper_marks[student].items():
        if item not in snapshot.points:
            continue
        marks = ItemMarks(files.of(student), item, answers, points[item], files.rubrics)
        given = marks.fitting("score")
        typed = [None, *(entry.value for entry in given if entry.by.endswith(_FROM_SHEET))]
        if value == typed[-1]:
            continue
        about = {
            "item": item,
            "field": "score",
            "out_of": points[item],
            "submission": "",
            "answer": ON_PAPER,
        }
        replaced = tuple(entry.id for entry in given)
        files.add(student, entry := new_entry(**about, value=value, by=login_name() + _FROM_SHEET, replaces=replaced))
        # Version 0.1.0 kept no points with a sheet, and there a mark from formgrader came before the sheet's.
        for earlier in [] if collected.paper_points else marks.latest("score"):
            copied = {name: each for name, each in asdict(earlier).items() if name not in ("id", "at")}
            files.add(student, new_entry(**copied | {"replaces": (entry.id,)}))
