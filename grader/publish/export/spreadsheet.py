"""Grades as CSV: an assignment item by item, or the whole term."""

from gabarito.exercises.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, write_csv
from gabarito.grader.keep.standings import Standing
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
    """An assignment that nobody has handed in is left out, as it is yet to come."""
    term: dict[str, dict[str, Standing]] = {}
    warnings = []
    for assignment in map(course.assignment, course.assignment_names()):
        standings = totals(course, assignment, missing_as_zero)
        if all(each.status == "missing" for each in standings):
            warnings.append(f"{assignment.name} is left out: nobody has handed it in.")
        else:
            term[assignment.name] = {each.student.id: each for each in standings}
            warnings += withheld(assignment, standings)
    most = {name: max(each.max_score for each in standings.values()) for name, standings in term.items()}
    records = []
    for id, anywhere in {id: each for standings in term.values() for id, each in standings.items()}.items():
        record, points = _who(anywhere), []
        for name, by_id in term.items():
            total = by_id[id].total if id in by_id else 0 if missing_as_zero else None
            points.append(total)
            record[f"{name} {'grade' if scale else 'score'}"] = _on_scale(total, most[name], scale)
            record[f"{name} status"] = by_id[id].status if id in by_id else "missing"
        total = None if None in points else sum(filter(None, points))
        record |= {"score": total, "max_score": sum(most.values())}
        records.append(record | ({"grade": _on_scale(total, sum(most.values()), scale)} if scale else {}))
    return Exported(_written(course, records, decimal_comma), warnings)


def remarks(standing: Standing) -> list[str]:
    """What people wrote about the work: markers' comments and the reasons for overrides."""
    written = [
        (item.result.id, text) for item in standing.items for text in (item.comment, item.result.override_reason)
    ]
    return [*filter(None, [standing.override_reason]), *(f"{id}: {text}" for id, text in written if text)]


def _who(standing: Standing) -> Record:
    return {"id": standing.student.id, "name": standing.student.name, "email": standing.student.email}


def _on_scale(total: float | None, out_of: float, scale: float | None) -> float | None:
    return scaled(total, out_of, scale) if scale and total is not None else total


def _written(course: Course, records: list[Record], decimal_comma: bool) -> bytes:
    if not records:
        raise InputError(f"{course.root}: there are no grades to export yet.")
    rows: list[list[Cell]] = [[*records[0]], *([*record.values()] for record in records)]
    return write_csv(rows, ";", ",") if decimal_comma else write_csv(rows)
