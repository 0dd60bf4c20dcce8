"""Takes markers' copies of the marks sheet into `marks/`. Only the cells that a marker changed are looked at.

A cell replaces only what its copy was exported with. So two copies that differ disagree, as two git branches would.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import Row, Spreadsheet, as_read_back, read_table
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.mark_files import Given, new_entry
from gabarito.grader.keep.marking import LONGEST_COMMENT, Marking, markings, typed_points, writing
from gabarito.grader.keep.sheet_cells import COMMENT, ENDINGS, SCORE, VERSION, Version, digest, read_version
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import current_result
from gabarito.grader.keep.structure import read_structure
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import cause, nearest
from gabarito.templates.phrases import say

MOST_PROBLEMS = 10
_FROM_SHEET = " (marks sheet)"
_ID = {"student's id": ["id"]}
_ON_PAPER = {say(f"paper.column_{name}", each).casefold() for name in ("id", "name", "variant") for each in LANGUAGES}
_CLOSE = 1e-6  # The sheet shows six places.


@dataclass
class MarksReport:
    """Each line names a student and an item."""

    marks: int = 0  # that were new
    comments: int = 0
    replaced: list[str] = field(default_factory=list)  # scores that the marker saw, and changed
    conflicts: list[str] = field(default_factory=list)  # Such an item waits until somebody marks it again.
    both_comments: list[str] = field(default_factory=list)
    changed_answers: list[str] = field(default_factory=list)  # Nothing was taken for these,
    would_not_count: list[str] = field(default_factory=list)  # nor for these, which are annulled or overridden.
    ignored_columns: list[str] = field(default_factory=list)


@dataclass
class _Typed:
    student: str
    item: str
    given: Given
    out_of: float
    version: Version | None  # None in a sheet that somebody made by hand, which has seen no mark


def is_marks_sheet(course: Course, assignment: Assignment, path: Path) -> bool:
    """A paper exam's sheet names its columns by number. Another assignment's marks sheet counts, and is refused."""
    try:
        header = {name.casefold() for name in read_table(path, _ID).header}
    except InputError:
        return False
    with transaction(course.layout) as database:
        written = [
            f"{each.name}/{cell.name}" for each in read_structure(database, assignment.name) for cell in each.cells
        ]
    items = {item.casefold() for item in (*written, *(slot.id for slot in assignment.slots))}
    if header & {item + ending for item in items for ending in (COMMENT, VERSION)}:
        return True
    return bool(header & items - _ON_PAPER) or any(
        name.endswith(VERSION) and name.removesuffix(VERSION) in header for name in header
    )


def collect_marks(course: Course, assignment: Assignment, path: Path) -> MarksReport:
    """A sheet with any fault changes nothing."""
    table, snapshot, report = read_table(path, _ID, _ID), AssignmentSnapshot(course, assignment), MarksReport()
    columns = _columns(table, snapshot.points, report)
    problems: list[str] = []
    typed = [each for row in table.rows for each in _changed_cells(row, columns, snapshot, problems)]
    if problems:
        shown, more = problems[:MOST_PROBLEMS], len(problems[MOST_PROBLEMS:])
        raise InputError(cause("faults.nothing_taken", path=path, problems=shown, more=more))
    students = dict.fromkeys(each.student for each in typed)
    if not students:
        return report
    with writing(snapshot, students):
        results = {id: current_result(snapshot, id) for id in students}
        for each in typed:
            result = results[each.student]
            _take(each, markings(snapshot, result).get(each.item) if result else None, path.stem + _FROM_SHEET, report)
    return report


def _columns(table: Spreadsheet, items: Collection[str], report: MarksReport) -> dict[str, dict[str, int]]:
    """For each item, the place of each of its columns, by ending."""
    known = {item + ending: (item, ending) for item in items for ending in ENDINGS}
    loosely = {name.casefold(): each for name, each in known.items()}
    columns: dict[str, dict[str, int]] = {}
    for place, name in enumerate(table.header):
        if found := known.get(name) or loosely.get(name.casefold()):
            if columns.setdefault(found[0], {}).setdefault(found[1], place) != place:
                raise InputError(
                    cause("faults.at", place=table.path, problem=cause("faults.repeated_column", name=name))
                )
        elif place not in table.columns.values() and any(row.cells[place] for row in table.rows):
            report.ignored_columns.append(name[:60] or f"#{place + 1}")
    if not any(each.keys() & {SCORE, COMMENT} for each in columns.values()):
        first = next(iter(report.ignored_columns), "")
        raise InputError(cause("faults.no_item_column", path=table.path, like=nearest(first, items)))
    return columns


def _changed_cells(
    row: Row, columns: dict[str, dict[str, int]], snapshot: AssignmentSnapshot, problems: list[str]
) -> Iterator[_Typed]:
    """An empty cell changes nothing, so each marker may leave the others' columns and rows blank."""
    id = row["student's id"]
    student = _student(id, snapshot)
    for item, places in columns.items():
        score, comment, seen = (row.cells[places[each]] if each in places else "" for each in (SCORE, COMMENT, VERSION))
        version = read_version(seen)
        out_of = (
            version.out_of
            if version and abs(version.out_of - snapshot.points[item]) > _CLOSE
            else snapshot.points[item]
        )
        if not (score or comment):
            continue
        if not student:
            unknown = cause("faults.no_student", id=id[:60], like=nearest(id, snapshot.students))
            problems.append(cause("faults.at", place=cause("faults.row", row=row.number, item=""), problem=unknown))
            return
        where = cause("faults.row", row=row.number, item=item)
        if seen and not version:
            problems.append(cause("faults.changed_version", place=where, column=item + VERSION))
        elif score and ((number := typed_points(score)) is None or not 0 <= number <= out_of + _CLOSE):
            problems.append(cause("faults.bad_score", place=where, text=score[:40], most=out_of))
        elif len(comment) > LONGEST_COMMENT or "\0" in comment:
            problems.append(cause("faults.bad_comment", place=where, most=LONGEST_COMMENT))
        else:
            if score and number is not None and not _same(number, version and version.score):
                yield _Typed(student, item, Given("score", min(number, out_of)), out_of, version)
            if comment and digest(comment) != (version and version.comment):
                yield _Typed(student, item, Given("comment", as_read_back(comment)), out_of, version)


def _student(id: str, snapshot: AssignmentSnapshot) -> str:
    if (present := snapshot.course.present_id(id)) in snapshot.students:
        return present
    # A spreadsheet takes 007 for a number, and saves it as 7.
    padded = [each for each in snapshot.students if id.isdigit() and each.lstrip("0") == id]
    return padded[0] if len(padded) == 1 else ""


def _same(score: float, other: object) -> bool:
    return isinstance(other, float) and abs(score - other) <= _CLOSE


def _take(typed: _Typed, marking: Marking | None, by: str, report: MarksReport) -> None:
    given, version, where = typed.given, typed.version, f"{typed.student}, {typed.item}"
    is_score = given.field == "score"
    if not marking or _is_for_another_answer(typed, marking):
        report.changed_answers += [where] * (where not in report.changed_answers)
        return
    if is_score and marking.is_settled:
        report.would_not_count.append(where)
        return
    group, exported = marking.group(), version.entries if version else ()
    seen = {id: [each.id for each in marks.fitting(given.field) if each.id in exported] for id, marks in group.items()}
    taken = (each for marks in group.values() for each in marks.fitting(given.field) if each.by.endswith(_FROM_SHEET))
    # Collecting a copy again must not undo a later correction, or reopen a conflict that was settled.
    saw = [entries for entries in seen.values() if entries] or [[]]
    since = (each for each in taken if each.id not in exported and [*each.replaces] in saw)
    if (given.value, typed.out_of) in ((each.value, each.out_of) for each in since):
        return
    if typed.out_of == marking.item.result.max_score and given.value == (
        marking.mark if is_score else marking.item.comment
    ):
        return
    unseen = [
        (marks, each) for marks in group.values() for each in marks.latest(given.field) if each.id not in exported
    ]
    about = {"submission": marking.answers.submission, "answer": marking.answers.digest(typed.item)}
    # A group's mark may lie with any of its members.
    for id in [id for id, entries in seen.items() if entries] or [typed.student]:
        entry = new_entry(
            item=typed.item, **given._asdict(), out_of=typed.out_of, by=by, replaces=tuple(seen[id]), **about
        )
        marking.snapshot.mark_files.add(id, entry)
    value = group[typed.student].today(entry)
    others = [(each.by, marks.today(each)) for marks, each in unseen if marks.today(each) != value]
    if not is_score:
        report.comments += 1
        report.both_comments += [where] * any(text for _, text in others)
        return
    report.marks += 1
    if others and marking.snapshot.marks(marking.result)[typed.item].held:
        report.conflicts.append(
            f"{where}: " + "; ".join(f"{name}: {_shown(score)}" for name, score in [*others, (by, value)])
        )
    elif marking.item.score is not None and marking.item.score != value:
        report.replaced.append(f"{where}: {_shown(marking.item.score)} → {_shown(value)}")


def _is_for_another_answer(typed: _Typed, marking: Marking) -> bool:
    if typed.version:
        return typed.version.answer != marking.answers.digest(typed.item)
    # A sheet that was made by hand does not say what it is for, unless it was collected before.
    entries = (each for marks in marking.group().values() for each in marks.history if each.by.endswith(_FROM_SHEET))
    same = [each for each in entries if (each.field, each.value) == typed.given[:2]]
    return bool(same) and not any(map(marking.answers.fit, same))


def _shown(score: object) -> str:
    return f"{score:g}" if isinstance(score, float | int) else "–"
