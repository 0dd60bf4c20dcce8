"""Keeps `marks/` and the gradebook in step. The files decide, and the gradebook is formgrader's view of them."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gabarito.grader.course.identity import login_name
from gabarito.grader.course.result import StoredResult
from gabarito.grader.keep.answers import Answers
from gabarito.grader.keep.database import Database
from gabarito.grader.keep.mark_files import Given, new_entry
from gabarito.grader.keep.marks import ItemMarks, result_points
from gabarito.grader.keep.penalties import nbgrader_penalties
from gabarito.grader.keep.rows import read_rows
from gabarito.grader.keep.shown import Shown, read_shown, write_shown

if TYPE_CHECKING:
    from gabarito.grader.keep.snapshot import AssignmentSnapshot


def out_of_step(snapshot: "AssignmentSnapshot") -> list[str]:
    """The students whose marks have changed in formgrader or in the files since the two last agreed."""
    nothing = Shown()
    return [
        id
        for id, rows in snapshot.rows.items()
        if rows.manual_values() != (shown := snapshot.shown.get(id, nothing)).values
        or snapshot.mark_files.of(id) != shown.entries
        or snapshot.mark_files.lines_of(id) != shown.lines
    ]


class MarkSync:
    """Use it inside a writing transaction, which also keeps other writers of `marks/` waiting.

    Making one takes formgrader's marks into the files. `show` then brings the gradebook into line with the files.
    """

    def __init__(self, database: Database, snapshot: "AssignmentSnapshot", students: Collection[str]) -> None:
        self._database, self._snapshot, self._files = database, snapshot, snapshot.mark_files
        everybody = {member for id in students for member in snapshot.group_of(id)}
        rows = read_rows(database, snapshot.assignment.name, everybody)
        snapshot.rows |= rows
        snapshot.shown |= read_shown(database, snapshot.assignment.name, everybody)
        self._files.rubrics.read_again()
        for id in everybody:
            self._files.read_again(id)
        self._results = {id: snapshot.stored_result(id) for id in rows}
        self._students = [id for id in rows if self._take_in(id)]

    def show(self) -> None:
        snapshot, changed = self._snapshot, []
        for id in self._students:
            shown, rows = snapshot.shown.get(id, Shown()), snapshot.rows[id]
            # Without a result of ours, the rows are nbgrader's own, and we only copy marks out of them.
            if result := self._results[id]:
                if any(map(self._files.of, snapshot.group_of(id))):
                    self._show_marks(result)
                    self._show_penalties(result)
                shown = snapshot.to_be_shown(result)
            shown = replace(
                shown, values=rows.manual_values(), entries=self._files.of(id), lines=self._files.lines_of(id)
            )
            if shown != snapshot.shown.get(id):
                snapshot.shown[id] = shown
                changed.append((rows, shown))
        write_shown(self._database, changed)

    def _take_in(self, student: str) -> bool:
        """Returns False, having done nothing, when there is no telling yet what the gradebook's marks were for."""
        snapshot, result = self._snapshot, self._results[student]
        shown, present = snapshot.shown.get(student, Shown()), {entry.id for entry in self._files.of(student)}
        self._files.rubrics.add(shown.lines)
        for entry in shown.entries:
            if entry.id not in present:
                self._files.add(student, entry)
        typed = [each for each in snapshot.rows[student].manual_fields() if each.value != shown.values.get(each.key)]
        if not typed:
            return True
        if (answers := self._seen_by_marker(student, shown)) is None:
            return False
        points = snapshot.points | (result_points(result) if result else {}) | shown.points
        for each in typed:
            item = snapshot.item_at(each.cell)
            seen = ItemMarks(shown.entries, item, answers, points.get(item, 0), self._files.rubrics).fitting(each.field)
            by, given = f"{login_name()} (formgrader)", Given(each.field, each.value)
            self.record(student, answers, item, given, points.get(item, 0), by, [e.id for e in seen])
        return True

    def record(
        self, student: str, answers: Answers, item: str, given: Given, points: float, by: str, replaces: Collection[str]
    ) -> None:
        """Adds an entry, unless the files say the same already."""
        marks = ItemMarks(self._files.of(student), item, answers, points, self._files.rubrics)
        if not (latest := marks.latest(given.field)) or not all(marks.says(entry, given) for entry in latest):
            about = {"submission": answers.submission, "answer": answers.digest(item), "replaces": tuple(replaces)}
            self._files.add(student, new_entry(item=item, out_of=points, by=by, **given._asdict(), **about))

    def _seen_by_marker(self, student: str, shown: Shown) -> Answers | None:
        """The answers that formgrader was showing. Grading may have replaced them since."""
        snapshot, result = self._snapshot, self._results[student]
        answers = snapshot.answers(student, result)
        if result and shown.submission in ("", answers.submission):
            return answers
        if not result and snapshot.is_in_nbgraders_hands(student):
            return answers
        return Answers(shown.submission) if shown.submission else None

    def _show_marks(self, result: StoredResult) -> None:
        snapshot, rows = self._snapshot, self._snapshot.rows[result.student]
        answers, points = snapshot.answers(result.student, result), result_points(result)
        marks, entries = snapshot.marks(result), self._files.of(result.student)

        def own(item: str) -> ItemMarks:
            return ItemMarks(entries, item, answers, points.get(item, 0), self._files.rubrics)

        for cell, grade in rows.grades.items():
            item = own(id := snapshot.item_at(cell))
            score, extra = item.value("score"), item.value("extra_credit")
            waits = score is None and (grade.auto is None or (id in marks and bool(marks[id].held)))
            if (score, extra or 0, waits) != (grade.manual, grade.extra_credit, grade.needs_marker):
                columns = {"manual_score": score, "extra_credit": extra, "needs_manual_grade": waits}
                self._database.update("grade", [{"id": grade.id, **columns}])
                grade.manual, grade.extra_credit = None if score is None else float(score), float(extra or 0)
                grade.needs_marker = waits
        for cell, comment in rows.comments.items():
            text = own(snapshot.item_at(cell)).value("comment")
            if text != (comment.manual or None):
                self._database.update("comment", [{"id": comment.id, "manual_comment": text}])
                comment.manual = None if text is None else str(text)

    def _show_penalties(self, result: StoredResult) -> None:
        """The penalty that nbgrader subtracts may depend on the marks."""
        rows = self._snapshot.rows[result.student]
        penalties = nbgrader_penalties(self._snapshot.add_up(result), rows)
        rows.notebooks = {name: (id, penalties.get(name)) for name, (id, _) in rows.notebooks.items()}
        changes = [{"id": id, "late_submission_penalty": penalty} for id, penalty in rows.notebooks.values()]
        self._database.update("submitted_notebook", changes)
