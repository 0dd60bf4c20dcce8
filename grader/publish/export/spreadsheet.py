"""Grades as CSV: an assignment item by item, or the whole term."""

from collections.abc import Sequence

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, write_csv
from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.export.term import read_term
from gabarito.grader.publish.export.totals import Exported, scaled, totals, withheld

Record = dict[str, Cell]


def assignment_csv(
    course: Course,
    assignment: Assignment,
    *,
    scale: float | None = None,
    missing_as_zero: bool = False,
    decimal_comma: bool = False,
) -> Exported:
    standings = totals(course, assignment, missing_as_zero)
    graded = (item.result.id for each in standings for item in each.items)
    items = list(dict.fromkeys([*(slot.id for slot in assignment.slots), *graded]))
    records = []
    for each in standings:
        moment = each.result and each.result.submitted_at
        record = _who(each) | {"status": each.status, "score": each.total, "max_score": each.max_score}
        if scale:
            record["grade"] = _on_scale(each.total, each.max_score, scale)
        record["submitted_at"] = moment.astimezone(course.settings.zone).isoformat() if moment else None
        record["late_percent"] = each.late_percent if each.result else None
        record["comments"] = " | ".join(remarks(each))
        scores = {item.result.id: item.score for item in each.items}
        records.append(record | {f"item {id}" if id in record else id: scores.get(id) for id in items})
    return Exported(_written(course, records, decimal_comma), withheld(assignment, standings))


def term_csv(
    course: Course, *, scale: float | None = None, missing_as_zero: bool = False, decimal_comma: bool = False
) -> Exported:
    term, records = read_term(course, missing_as_zero), []
    for whole in term.totals:
        record, id = _who(whole), whole.student.id
        for name, by_id in term.assignments.items():
            each = by_id.get(id) or Standing(whole.student, "missing", 0, 0 if missing_as_zero else None)
            record[f"{name} {'grade' if scale else 'score'}"] = _on_scale(each.total, each.max_score, scale)
            record[f"{name} status"] = "excused" if (name, id) in term.excused else each.status
        record |= {"score": whole.total, "max_score": whole.max_score}
        records.append(record | ({"grade": _on_scale(whole.total, whole.max_score, scale)} if scale else {}))
    return Exported(_written(course, records, decimal_comma), term.warnings)


def remarks(standing: Standing, labels: Sequence[str] = ()) -> list[str]:
    """Markers' comments and the reasons for overrides, each after its item's label, which is by default its id."""
    labelled = zip(labels or [item.result.id for item in standing.items], standing.items, strict=True)
    written = [(label, text) for label, item in labelled for text in (item.comment, item.override_reason)]
    return [*filter(None, [standing.override_reason]), *(f"{label}: {text}" for label, text in written if text)]


def _who(standing: Standing) -> Record:
    return {"id": standing.student.id, "name": standing.student.name, "email": standing.student.email}


def _on_scale(total: float | None, out_of: float, scale: float | None) -> float | None:
    return scaled(total, out_of, scale) if scale and total is not None else total


def _written(course: Course, records: list[Record], decimal_comma: bool) -> bytes:
    if not records:
        raise InputError(f"{course.root}: there are no grades to export yet.")
    rows: list[list[Cell]] = [[*records[0]], *([*record.values()] for record in records)]
    return write_csv(rows, ";", ",") if decimal_comma else write_csv(rows)
