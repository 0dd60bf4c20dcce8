"""`gabarito grade`: judges what changed, and is the gradebook's one writer.

A student's notebooks are written first, then `result.json`, then the gradebook. Every run brings the gradebook into
line with the stored results, so one that was cut short at any point is finished by the next.
"""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from gabarito.exercises.errors import InputError, nearest
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import cores
from gabarito.grader.course.course import Course
from gabarito.grader.course.data_folders import hidden_paths
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.result import Result, notice, read_result
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.submission import Judge, working_files
from gabarito.grader.keep.books import Books
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.folder import encode_result, write_notebooks, write_result
from gabarito.grader.keep.marks import clear_scores, save_results
from gabarito.grader.keep.standings import Standing, standing
from gabarito.grader.keep.structure import save_students
from gabarito.grader.run.changes import Change, Snapshot, answer_changed, compare, snapshot
from gabarito.grader.run.local import judge_locally
from gabarito.grader.run.plan import Jobs, make_plan

_SECONDS_BETWEEN_WRITES = 2


@dataclass
class Run:
    standings: list[Standing] = field(default_factory=list)
    judged: int = 0  # submissions, not counting those that had not changed
    changes: list[Change] = field(default_factory=list)
    left_to_nbgrader: list[str] = field(default_factory=list)  # students whom `nbgrader autograde` has graded


def grade_class(
    course: Course,
    assignment: Assignment,
    *,
    students: Collection[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    confined: bool = True,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    with exclusive(course.root):
        if assignment.slots:
            _update_structure(course, assignment)
        grading = _Grading(Books(course, assignment), confined)
        return grading.run(students, jobs or cores(), scheduler, force, progress)


def _update_structure(course: Course, assignment: Assignment) -> None:
    # Imported late, like all that a plain nbgrader course can do without.
    from gabarito.grader.assign.library import Library
    from gabarito.grader.assign.master import register

    if not course.record_path(assignment.name).exists():
        raise InputError(
            f"{course.record_path(assignment.name)}: there is no record of what was handed out. "
            f"Restore it, or run `gabarito generate {assignment.name}` if nothing was."
        )
    library = Library(course.items_folder)
    library.check(assignment)
    register(course, assignment, library)


class _Grading:
    def __init__(self, books: Books, confined: bool) -> None:
        self._books = books
        self._plan: Plan = make_plan(books, confined)
        self._jobs = Jobs(books, self._plan)
        self._folder = partial(books.course.layout.folder, "autograded", books.assignment.name)
        self._results: dict[str, Result] = {}
        self._unsaved: list[Result] = []

    def run(
        self, only: Collection[str], jobs: int, scheduler: str | None, force: bool, progress: Callable[[int, int], None]
    ) -> Run:
        books, run = self._books, Run()
        if unknown := [id for id in only if id not in books.students]:
            raise InputError(f"there is no student '{unknown[0]}'. {nearest(unknown[0], books.students)}")
        chosen = [id for id in books.students if not only or id in only]
        before: dict[str, Snapshot] = {}
        pending = []
        for student in chosen:
            stored = read_result(self._folder(student))
            if stored:
                before[student] = snapshot(stored)
            if student not in books.submissions:
                if books.withdrawn(student):
                    self._withdraw(student, stored, run)
                elif stored:
                    self._results[student] = stored
            elif stored and not force and self._is_current(stored):
                self._keep(stored, written=encode_result(stored))
            elif not stored and not force and self._graded_by_nbgrader(student):
                run.left_to_nbgrader.append(student)
            else:
                pending.append(student)
        try:
            if pending:
                progress(0, len(pending))
                with closing(self._judge(pending, jobs, scheduler)) as results:  # type: ignore[type-var]
                    saved_at = time.monotonic()
                    for run.judged, result in enumerate(results, 1):
                        self._note_stale_marks(result, before.get(result.student))
                        self._keep(result)
                        progress(run.judged, len(pending))
                        if time.monotonic() - saved_at > _SECONDS_BETWEEN_WRITES:
                            self._save()
                            saved_at = time.monotonic()
        finally:
            self._save()
        graded = [id for id in chosen if id not in run.left_to_nbgrader]
        run.standings = [standing(books, books.students[id], self._results.get(id)) for id in graded]
        run.changes += [
            change for id, result in self._results.items() if id in before and (change := compare(before[id], result))
        ]
        return run

    def _withdraw(self, student: str, stored: Result | None, run: Run) -> None:
        """Takes back a grade for work that is no longer the student's, and sets its files aside."""
        books = self._books
        if student in books.marks:
            with transaction(books.course.layout, write=True) as database:
                clear_scores(database, books.marks[student])
        if stored:
            aside = books.course.collected_folder(books.assignment.name) / "replaced" / f"{student}-{time.time_ns()}"
            aside.mkdir(parents=True)
            shutil.move(self._folder(student), aside / "autograded")
            run.changes.append(Change(student, stored.score, 0, ["no submission any more"]))

    def _note_stale_marks(self, result: Result, before: Snapshot | None) -> None:
        for item in result.items:
            if before and answer_changed(before, item) and self._books.marker_work(result.student, item)[0] is not None:
                result.notices.append(notice("marked_earlier", self._books.assignment.language, item=item.id))

    def _is_current(self, stored: Result) -> bool:
        student = stored.student
        if stored.faulty or stored.engine != self._jobs.engine_digest(student):
            return False
        files = self._books.submissions[student].read(self._books.course.layout.ignore)
        notebooks = {item.notebook for item in stored.items if item.verdict != "blank"}
        whole = all((self._folder(student) / f"{name}.ipynb").exists() for name in notebooks)
        return whole and stored.inputs == self._books.inputs_digest(student, files)

    def _graded_by_nbgrader(self, student: str) -> bool:
        """Whether nbgrader would skip the student: it has graded them, and they have handed in nothing newer."""
        books = self._books
        marks, submitted_at = books.marks.get(student), books.submissions[student].submitted_at
        if books.assignment.slots or not marks or not any(self._folder(student).glob("*.ipynb")):
            return False
        scored = any(grade.auto is not None for grade in marks.grades.values())
        return scored and not (submitted_at and marks.times[0] and submitted_at > marks.times[0])

    def _judge(self, students: list[str], jobs: int, scheduler: str | None) -> Iterator[Result]:
        if scheduler:
            from gabarito.grader.run.cluster import judge_on_cluster

            for job, judged in judge_on_cluster(scheduler, students, self._plan, self._books.own_items, self._job):
                yield self._write(job, judged)
            return

        def work(judge: Judge, student: str) -> Result:
            job = self._job(student)
            return self._write(job, judge.judge(job))

        course = self._books.course
        yield from judge_locally(
            students, partial(Judge, self._plan, course.items_folder, hidden_paths(course)), work, jobs
        )

    def _job(self, student: str) -> Job:
        return self._jobs.make(student, self._books.submissions[student].read(self._books.course.layout.ignore))

    def _write(self, job: Job, judged: Judged) -> Result:
        write_notebooks(self._folder(job.student), working_files(self._plan, job) | judged.notebooks)
        judged.result.inputs = self._books.inputs_digest(job.student, job.files)
        judged.result.engine = self._jobs.engine_digest(job.student)
        return judged.result

    def _keep(self, result: Result, written: bytes = b"") -> None:
        result.submitted_at = self._books.submissions[result.student].submitted_at
        self._books.apply_policy(result)
        if not written or encode_result(result) != written:
            write_result(self._folder(result.student), result)
        self._results[result.student] = result
        self._unsaved.append(result)

    def _save(self) -> None:
        books, assignment = self._books, self._books.assignment
        results, self._unsaved = self._unsaved, []
        if not results:
            return
        extensions = {}
        if assignment.slots and assignment.due:
            extensions = {
                r.student: ((books.policy.due(r.student) or assignment.due) - assignment.due) or None for r in results
            }
        with transaction(books.course.layout, write=True) as database:
            save_students(database, [books.students[result.student] for result in results])
            save_results(database, assignment.name, results, books.marks, extensions)
