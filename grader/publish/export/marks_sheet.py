"""A sheet of the answers that people mark, for markers who have no server. `collect` takes it back."""

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, write_csv
from gabarito.grader.keep.marking import Marking, markings
from gabarito.grader.keep.sheet_cells import ENDINGS, version_of
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import current_result
from gabarito.grader.kinds.explanation import cut
from gabarito.grader.publish.export.totals import Exported, some
from gabarito.templates.phrases import say


def marks_sheet(course: Course, assignment: Assignment, decimal_comma: bool = False) -> Exported:
    snapshot = AssignmentSnapshot(course, assignment)
    results = {id: current_result(snapshot, id) for id in snapshot.students}
    marked = _marked_by_hand(snapshot)
    cells: dict[str, dict[str, list[Cell]]] = {}
    for result in filter(None, results.values()):
        marked.update(item for item, each in markings(snapshot, result).items() if each.waits or each.mark is not None)
    items = [item for item in snapshot.points if item in marked]
    for result in filter(None, results.values()):
        cells[result.student] = {
            item: _cells(each) for item, each in markings(snapshot, result).items() if item in marked
        }
    if not cells:
        raise InputError(f"{assignment.path}: nothing is graded yet. Run `gabarito grade {assignment.name}` first.")
    rows: list[list[Cell]] = [["id", *(item + ending for item in items for ending in ENDINGS)]]
    rows += [
        [id, *(cell for item in items for cell in own.get(item, [None] * len(ENDINGS)))] for id, own in cells.items()
    ]
    ungraded = [id for id, result in results.items() if not result and id in snapshot.submissions]
    warnings = [f"no row for {some(ungraded)}: not graded since the last change (run `gabarito grade`)."] * bool(
        ungraded
    )
    warnings += ["no answer is for a person to mark."] * (not items)
    content = write_csv(rows, ";", ",") if decimal_comma else write_csv(rows)
    return Exported(content, [f"{assignment.name}: {each}" for each in warnings])


def _marked_by_hand(snapshot: AssignmentSnapshot) -> set[str]:
    from gabarito.grader.kinds.store import (
        ItemStore,
    )  # It loads NumPy and the catalogue, which other exports do not need.

    store, slots = ItemStore(snapshot.course.items_folder), snapshot.assignment.slots
    cells = {f"{each.name}/{cell.name}" for each in snapshot.written for cell in each.cells if not cell.is_test}
    return cells | {slot.id for slot in slots if any(store.kind_of(use).marked_by_hand for use in slot.uses)}


def _cells(marking: Marking) -> list[Cell]:
    item, answers, language = marking.item.result, marking.answers, marking.snapshot.assignment.language
    notes = [f"[{each.text}]" for each in item.notices or (() if marking.result.readable else marking.result.notices)]
    if answers.has_pictures(item.id):
        notes.append(f"[{say('export.has_picture', language)}]")
    # One answer that waits brings its item's columns for the whole class, whose empty cells would look unmarked.
    if marking.mark is None and not marking.waits and marking.item.shown is not None:
        notes.append(f"[{say('export.already_scored', language, score=marking.item.shown)}]")
    text = cut("\n".join([*notes, answers.text(item.id)]).strip().replace("\0", ""))  # A cell holds 32,767 characters.
    return [marking.mark, marking.item.comment, text, str(version_of(marking))]
