"""`gabarito grade`: judges what changed, and stores the results and the gradebook's automatic scores.

A student's notebooks are written first, then `result.json`, then the gradebook. Every run brings the gradebook into
line with the stored results, so one that was cut short at any point is finished by the next.
"""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import asdict, replace

from gabarito.errors import InputError
from gabarito.grader.collect.scans.pile import has_pile
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import cores
from gabarito.grader.course.course import Course
from gabarito.grader.course.data_folders import hidden_paths
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.issued import spare_number
from gabarito.grader.course.result import StoredResult
from gabarito.grader.decode.submission import Files
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.model import describe_doubts
from gabarito.grader.judge.submission import Judge, working_files
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.folder import write_notebooks, write_result
from gabarito.grader.keep.holds import unsettled
from gabarito.grader.keep.saving import clear_scores, save_results
from gabarito.grader.keep.sheet_marks import take_in_sheet_marks
from gabarito.grader.keep.snapshot import AssignmentSnapshot
from gabarito.grader.keep.standings import Standing, standing_with
from gabarito.grader.keep.structure import save_students
from gabarito.grader.keep.total import Breakdown, add_up
from gabarito.grader.run.changes import Change, Earlier
from gabarito.grader.run.local import judge_locally
from gabarito.grader.run.plan import Jobs, make_plan, stale_tests

_SECONDS_BETWEEN_WRITES = 0.5  # No core judges during the last write, so that should have little to do.
_Written = tuple[StoredResult, dict[str, str]]  # with the doubts about the model solution


@dataclass
class Run:
    standings: list[Standing] = field(default_factory=list)
    judged: int = 0  # submissions, not counting those that had not changed
    changes: list[Change] = field(default_factory=list)
    left_to_nbgrader: list[str] = field(default_factory=list)  # students whom `nbgrader autograde` has graded
    warnings: list[str] = field(default_factory=list)  # about the assignment itself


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
    """Judges the submissions that are new or have changed, and brings the gradebook up to date.

    Args:
        course: The course.
        assignment: One of its assignments.
        students: Grade only the students with these ids. By default, everybody.
        jobs: How many submissions to judge at a time. By default, one for each core.
        scheduler: The address of a Dask scheduler, to judge on its cluster.
        force: Also judge what has not changed.
        confined: If this machine cannot confine students' code, `CannotConfine` is raised. False runs the code with
            all your rights, so use it only for code that you trust.
        progress: Called with how many submissions have been judged, and how many there are to judge.

    Example:
        run = grade_class(course, assignment, jobs=2)
        print(run.judged, [change.student for change in run.changes])
    """
    with exclusive(course.root):
        if assignment.is_generated:
            update_structure(course, assignment)
            _take_in_readings(course, assignment, students)
        snapshot = AssignmentSnapshot(course, assignment, students)
        plan = make_plan(snapshot, confined)
        grading = Grading(snapshot, plan, Jobs(snapshot, plan))
        return grading.run(jobs or cores(), scheduler, force, progress)


def update_structure(course: Course, assignment: Assignment) -> None:
    # These are imported here because they are slow to load, and a plain nbgrader course does not need them.
    from gabarito.grader.assign.master import register
    from gabarito.grader.kinds.store import ItemStore

    if not course.record_path(assignment.name).exists():
        raise InputError(
            f"{course.record_path(assignment.name)}: there is no record of what was handed out. "
            f"Restore it, or run `gabarito generate {assignment.name}` if nothing was."
        )
    store = ItemStore(course.items_folder)
    store.check(assignment)
    register(course, assignment, store)


def _take_in_readings(course: Course, assignment: Assignment, students: Collection[str]) -> None:
    """Markers may have read scans since they were collected, here or on another branch."""
    if has_pile(course, assignment):
        from gabarito.grader.collect.scans.applying import apply_scans

        apply_scans(course, assignment, [students] if isinstance(students, str) else students)


class Grading:
    """`run` and `keep` write, so their caller holds the course's lock from before it took the snapshot."""

    def __init__(self, snapshot: AssignmentSnapshot, plan: Plan, jobs: Jobs) -> None:
        self._snapshot, self._plan, self._jobs = snapshot, plan, jobs
        self._folder = snapshot.autograded_folder
        self._standings: dict[str, Standing] = {}
        self._unsaved: list[tuple[StoredResult, Breakdown]] = []

    def run(self, jobs: int, scheduler: str | None, force: bool, progress: Callable[[int, int], None]) -> Run:
        snapshot, run = self._snapshot, Run()
        earlier = {id: stored for id in snapshot.students if (stored := snapshot.stored_result(id))}
        # Marks are matched to the answers in `autograded/`, so this comes before judging replaces those.
        before = [Earlier(snapshot, stored) for stored in earlier.values()]
        for student in snapshot.students.keys() & snapshot.collected.paper_marks:
            take_in_sheet_marks(snapshot, student, earlier.get(student))
        pending, doubts = [], dict[str, str]()
        for student in snapshot.students:
            stored = earlier.get(student)
            if student not in snapshot.submissions:
                if (stored or student in snapshot.rows) and snapshot.withdrawn(student):
                    self._withdraw(student, stored)
                    stored = None
                self._standings[student] = standing_with(snapshot, student, stored)
            elif stored and not force and self.is_current(stored):
                self._keep(stored, on_disk=True)
            elif not stored and not force and self._graded_by_nbgrader(student):
                run.left_to_nbgrader.append(student)
            else:
                pending.append(student)
        try:
            if pending:
                progress(0, len(pending))
                with closing(self._judge(pending, jobs, scheduler)) as results:  # type: ignore[type-var]
                    saved_at = time.monotonic()
                    for run.judged, (result, doubted) in enumerate(results, 1):
                        doubts |= doubted
                        self._keep(result, on_disk=False)
                        progress(run.judged, len(pending))
                        if time.monotonic() - saved_at > _SECONDS_BETWEEN_WRITES:
                            self._save()
                            saved_at = time.monotonic()
        finally:
            self._save()
        run.standings = [self._standings[id] for id in snapshot.students if id in self._standings]
        changes = (each.change_to(self._standings[each.result.student]) for each in before)
        run.changes = [change for change in changes if change]
        run.warnings = [*stale_tests(snapshot.course, snapshot.assignment, snapshot.written), *describe_doubts(doubts)]
        return run

    def keep(self, judged: Collection[tuple[Job, Judged]]) -> None:
        """Stores what was judged elsewhere."""
        for each in judged:
            self._keep(self._write(*each)[0], on_disk=False)
        self._save()

    def _withdraw(self, student: str, stored: StoredResult | None) -> None:
        """Takes back a grade for work that is no longer the student's, and sets its files aside."""
        snapshot = self._snapshot
        if student in snapshot.rows:
            with transaction(snapshot.course.layout, write=True) as database:
                clear_scores(database, snapshot.rows[student])
        if stored:
            aside = (
                snapshot.course.collected_folder(snapshot.assignment.name) / "replaced" / f"{student}-{time.time_ns()}"
            )
            aside.mkdir(parents=True)
            shutil.move(self._folder(student), aside / "autograded")

    def is_current(self, stored: StoredResult) -> bool:
        student = stored.student
        if stored.faulty or stored.engine != self._jobs.engine_digest(student):
            return False
        notebooks = {item.notebook for item in stored.items if item.verdict != "blank"}
        whole = all((self._folder(student) / f"{name}.ipynb").exists() for name in notebooks)
        return whole and self._snapshot.is_unchanged(stored)

    def _graded_by_nbgrader(self, student: str) -> bool:
        """Whether nbgrader would skip the student: it has graded them, and they have handed in nothing newer."""
        snapshot = self._snapshot
        rows, submitted_at = snapshot.rows.get(student), snapshot.submissions[student].submitted_at
        if not rows or not snapshot.is_in_nbgraders_hands(student):
            return False
        scored = any(grade.auto is not None for grade in rows.grades.values())
        return scored and not (submitted_at and rows.submitted_at and submitted_at > rows.submitted_at)

    def _judge(self, students: list[str], jobs: int, scheduler: str | None) -> Iterator[_Written]:
        if scheduler:
            from gabarito.grader.run.cluster import judge_on_cluster

            for job, judged in judge_on_cluster(scheduler, students, self._plan, self._snapshot.own_items, self.job):
                yield self._write(job, judged)
            return

        def work(judge: Judge, student: str) -> _Written:
            job = self.job(student)
            return self._write(job, judge.judge(job))

        course = self._snapshot.course
        new_judge = partial(Judge, self._plan, course.items_folder, hidden_paths(course))
        yield from judge_locally(students, new_judge, work, jobs)

    def job(self, student: str, files: Files | None = None) -> Job:
        """By default, for the files that are in `submitted/`."""
        course = self._snapshot.course
        job = self._jobs.make(student, files or self._snapshot.submissions[student].read(course.layout.ignore))
        # A notebook that was handed out before a student was renamed still has their former id in it.
        former = {old: variant for id, variant in job.variants.items() for old in course.former_ids.get(id, ())}
        job.variants = former | job.variants
        return job

    def _write(self, job: Job, judged: Judged) -> _Written:
        write_notebooks(self._folder(job.student), working_files(self._plan, job) | judged.notebooks)
        return self.to_store(job, judged), judged.doubts

    def to_store(self, job: Job, judged: Judged) -> StoredResult:
        snapshot, result = self._snapshot, judged.result
        inputs, engine = snapshot.inputs(job.student, job.files), self._jobs.engine_digest(job.student)
        if result.variant_of not in (group := snapshot.group_of(job.student)) and not spare_number(result.variant_of):
            result.variant_of = next(id for id in group if result.variant_of in snapshot.course.former_ids.get(id, ()))
        return StoredResult(**asdict(result), inputs=inputs, engine=engine)

    def _keep(self, result: StoredResult, *, on_disk: bool) -> None:
        """Stores the result with today's rulings beside it, and queues it for the gradebook."""
        student = result.student
        noted = replace(result, submitted_at=self._snapshot.submissions[student].submitted_at)
        standing = self._standings[student] = standing_with(self._snapshot, student, noted)
        noted.rulings, noted.max_score = standing.breakdown.rulings, standing.max_score
        noted.unsettled = unsettled(self._snapshot, noted)
        noted.score = add_up(noted, {}, noted.rulings).so_far
        if not on_disk or noted != result:
            write_result(self._folder(student), noted)
        self._unsaved.append((noted, standing.breakdown))

    def _save(self) -> None:
        snapshot = self._snapshot
        results, self._unsaved = self._unsaved, []
        if results:
            with transaction(snapshot.course.layout, write=True) as database:
                save_students(database, [snapshot.students[result.student] for result, _ in results])
                save_results(database, snapshot, results)
        for result, _ in results:
            # Saving may have found marks that were only in the gradebook.
            if any(map(snapshot.mark_files.of, snapshot.group_of(result.student))):
                self._standings[result.student] = standing_with(snapshot, result.student, result)
