"""Grades as CSV: an assignment item by item, or the whole term."""

from collections.abc import Callable, Sequence

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Cell, write_csv
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, standings_in
from gabarito.grader.publish.export.term import calculation, read_term
from gabarito.grader.publish.export.totals import Exported, as_exported, scaled, some, withheld
from gabarito.templates import DEFAULT_LANGUAGE
from gabarito.templates.causes import cause
from gabarito.templates.phrases import phrases_of

Record = dict[str, Cell]


def assignment_csv(
    course: Course,
    assignment: Assignment,
    *,
    scale: float | None = None,
    missing_as_zero: bool = False,
    decimal_comma: bool = False,
    translated: bool = False,
) -> Exported:
    snapshot = AssignmentSnapshot(course, assignment)
    standings = [as_exported(each, assignment, missing_as_zero) for each in standings_in(snapshot)]
    trials = [id for id in snapshot.students if course.has_trial_sheet(assignment.name, id, snapshot.collected)]
    warnings = withheld(assignment, standings) + [cause("scanning.trial_scores", names=some(trials))] * bool(trials)
    graded = (item.result.id for each in standings for item in each.items)
    items = list(dict.fromkeys([*(slot.id for slot in assignment.slots), *graded]))
    records, word = [], _words(course, translated)
    for each in standings:
        moment = each.result and each.result.submitted_at
        record = _who(each) | {"status": word(each.status), "score": each.total, "max_score": each.max_score}
        if scale:
            record["grade"] = _on_scale(each.total, each.max_score, scale)
        record["submitted_at"] = moment.astimezone(course.settings.zone).isoformat() if moment else None
        record["late_percent"] = each.late_percent if each.result else None
        record["comments"] = " | ".join(remarks(each))
        record = {word(header): cell for header, cell in record.items()}
        scores = {item.result.id: item.score for item in each.items}
        records.append(record | {f"item {id}" if id in record else id: scores.get(id) for id in items})
    return Exported(_written(course, records, decimal_comma), warnings)


def term_csv(
    course: Course,
    *,
    scale: float | None = None,
    missing_as_zero: bool = False,
    decimal_comma: bool = False,
    translated: bool = False,
) -> Exported:
    term, records, word = read_term(course, missing_as_zero), [], _words(course, translated)
    for whole in term.totals:
        record, working = {word(key): cell for key, cell in _who(whole).items()}, term.workings[whole.student.id]
        for name, by_id in term.assignments.items():
            each = by_id[whole.student.id]
            record[f"{name} {word('grade' if scale else 'score')}"] = _on_scale(each.total, each.max_score, scale)
            record[f"{name} {word('status')}"] = word(working.left_out.get(name, each.status))
        subtotals = {each.settings.name: each.points for each in working.categories if each.settings}
        record |= {f"{each.name} {word('subtotal')}": subtotals.get(each.name) for each in course.settings.term}
        record |= {word("score"): whole.total, word("max_score"): whole.max_score}
        record |= {word("grade"): _on_scale(whole.total, whole.max_score, scale)} if scale else {}
        records.append(record | {word("calculation"): calculation(working, _language(course, translated))})
    return Exported(_written(course, records, decimal_comma), term.warnings)


def _language(course: Course, translated: bool) -> str:
    return course.settings.language if translated else DEFAULT_LANGUAGE


def _words(course: Course, translated: bool) -> Callable[[str], str]:
    return {name: texts[_language(course, translated)] for name, texts in phrases_of("export").items()}.__getitem__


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
