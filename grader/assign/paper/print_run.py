"""One printing of an assignment: lays the exams out, records their geometry, and writes the files."""

from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.assign.paper.answer_pages import pages_of
from gabarito.grader.assign.paper.boxes import exam_of
from gabarito.grader.assign.paper.page_codes import assignment_code
from gabarito.grader.assign.paper.printed import read_printed, write_printed
from gabarito.grader.assign.paper.printing import compile_all, joined, stack
from gabarito.grader.assign.paper.sources import answers_source, keys_source, preamble, questions_source
from gabarito.grader.assign.paper.spreadsheet import write_spreadsheet
from gabarito.grader.assign.paper.typesetting import with_maths
from gabarito.grader.assign.record import read_record, student_seed, write_record
from gabarito.grader.assign.sheet import issue
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.issued import spare_id
from gabarito.grader.kinds.question import Question
from gabarito.grader.kinds.store import ItemStore


class PrintRun:
    def __init__(self, course: Course, assignment: Assignment, sheets: dict[str, list[Question]], spares: int) -> None:
        self._course, self._assignment, self._named = course, assignment, len(sheets)
        self._record = record = read_record(course, assignment.name)
        self._printed = read_printed(course, assignment.name)
        sheets, store = dict(sheets), ItemStore(course.items_folder)
        for id in map(spare_id, range(1, spares + 1)):
            seed = student_seed(course, assignment.name, id)
            sheets[id] = issue(assignment, store, seed, record.students.setdefault(id, {}), record.editions)
        self._exams = [exam_of(course, assignment, id, each, record.students[id]) for id, each in sheets.items()]
        self._pages = [pages_of(exam) for exam in self._exams]
        self._code = assignment_code(course.secret, assignment.name)
        self._codes = [
            self._code._replace(exam=self._printed.add(course, exam, pages, record.students[exam.student.id]))
            for exam, pages in zip(self._exams, self._pages, strict=True)
        ]

    def write(self, trial: bool) -> list[Path]:
        course, name, named = self._course, self._assignment.name, self._exams[: self._named]
        try:
            own, spares, filled, (keys,) = self._compile(trial)
        except InputError as error:
            raise InputError(f"{self._assignment.path}: {error}") from None
        # The records come before any PDF, so that no paper can exist that cannot be read.
        write_record(course.record_path(name), self._record)
        write_printed(course, name, self._printed)
        handouts, solutions = course.handout_folder(name), course.solution_folder(name)
        printed = stack(own, map(len, self._pages))
        for exam, pdf in zip(named, printed.singles, strict=True):
            write_file(handouts / exam.student.id / f"{name}.pdf", pdf)
        files = {handouts / f"{name}-print.pdf": printed.two_sided, solutions / f"{name}-keys.pdf": keys}
        files[handouts / f"{name}-print-one-sided.pdf"] = printed.one_sided
        if spares:
            files[handouts / f"{name}-spares.pdf"] = stack(spares, map(len, self._pages[self._named :])).two_sided
        if filled:
            files[solutions / f"{name}-filled.pdf"] = joined(filled)
        for path, content in files.items():
            write_file(path, content)
        paths = [*files]
        return [*paths[:2], write_spreadsheet(course.collected_folder(name), self._assignment, named), *paths[2:]]

    def _compile(self, trial: bool) -> list[list[bytes]]:
        """The documents with the students' exams, the spares, the trial's pages and the keys."""
        count = len(self._exams)
        exams = [*on_all_cores(self._exam_source, range(count))]
        filled = [*on_all_cores(self._trial_source, range(self._named if trial else 0))]
        keys, *sources = with_maths([keys_source(self._assignment, self._exams), *exams, *filled])
        jobs = [sources[: self._named], sources[self._named : count], sources[count:], [keys]]
        return compile_all(preamble(self._assignment, self._code), jobs)

    def _exam_source(self, index: int) -> str:
        assignment, exam = self._assignment, self._exams[index]
        answers = answers_source(assignment, exam, self._pages[index], self._codes[index])
        return questions_source(assignment, exam) + answers

    def _trial_source(self, index: int) -> str:
        code = self._codes[index]._replace(is_trial=True)
        return answers_source(self._assignment, self._exams[index], self._pages[index], code)
