"""The grader of generated notebooks. It finds the notebook and its answers, and each question judges itself."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from gabarito.exercises.faults import describe
from gabarito.grader.assign.sheet import rebuild
from gabarito.grader.course.cells import edition_name
from gabarito.grader.course.result import ItemResult, Notice, Verdict, notice
from gabarito.grader.course.scanned import SCAN_TRIAL, SCAN_UNREAD, Scanned, scanned_in
from gabarito.grader.decode.answers import Answers, code_cells, find_answers
from gabarito.grader.decode.notebook import Notebook
from gabarito.grader.decode.pictures import missing_pictures
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.program import Program
from gabarito.grader.execute.sandbox import CannotConfine, Sandbox
from gabarito.grader.judge.generated_notebook import Autograded
from gabarito.grader.judge.grader import Judging, NotebookGrader
from gabarito.grader.judge.job import Job, Plan
from gabarito.grader.judge.model import ModelCheck, shows_our_doing
from gabarito.grader.kinds.question import Changed, Origin, Question
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.kinds.work import MissingLibrary, Work

_SETTLED = ("correct", "manual", "grader_fault")  # verdicts that hold whichever handout was answered
_TOLD_TO_INSTRUCTOR = ("needs_reading", "no_such_function", "older_handout", "missing_picture")


class _Reading(NamedTuple):
    file: str
    notebook: Notebook
    owner: str  # whose variant it is graded on
    questions: list[Question]
    answers: Answers

    def effort(self) -> tuple[int, bool]:
        return sum(question.effort(self.answers) for question in self.questions), bool(self.notebook.assignment)


class GeneratedGrader(NotebookGrader):
    def __init__(self, plan: Plan, sandbox: Sandbox, own_items: Path | None) -> None:
        super().__init__(plan, sandbox)
        self._store = ItemStore(own_items)
        self._file = f"{plan.assignment.name}.ipynb"
        slots = plan.assignment.slots
        self._running = {use: slot for slot in slots for use in slot.uses if self._store.kind_of(use).runs_code}

    @property
    def runs_code(self) -> bool:
        return bool(self._running)

    def check_model(self, check: ModelCheck) -> None:
        plan = self._plan
        # A model solution may call a library that students may not, as the reference does.
        assignment = replace(plan.assignment, allow_library_shortcuts=True)
        for use, slot in self._running.items():
            question = self._store.kind_of(use).draw(Origin(assignment, self._store, slot, b"model"), use, [])
            if cells := question.model_cells():
                with closing(self._program([question], cells, plan.workspace("model", plan.shipped))) as program:
                    item = _guarded(question, partial(question.judge, Work(Answers([], True), program.loaded)))
                if not question.accepts_model(item):
                    because_of_us = shows_our_doing(item) or question.model_passes_unconfined()
                    check.note(use, item, because_of_us, (item.task and item.task.raised) or "")

    def judge(self, judging: Judging) -> None:
        result, reading = judging.result, self._choose_notebook(judging)
        if not reading:
            result.readable = False
            self.leave_unjudged(judging, "error")
            return
        judging.recognised, result.variant_of = True, reading.owner
        result.notices += [notice(id, self._language, item=item) for item, id in reading.answers.chosen.items()]
        autograded = Autograded(self._plan.assignment, reading.questions, reading.answers)
        judged = self._judge_questions(judging, reading, autograded)
        if judging.job.on_paper:
            judged |= self._as_scanned(scanned_in(judging.job.files.contents), reading.questions)
        for question in reading.questions:
            result.items.append(item := self._amended(judged[question.id], question, reading, judging))
            result.notices += [each for each in item.notices if each.id in _TOLD_TO_INSTRUCTOR]
            # A block with one blank has the verdict "blank", though it was answered.
            if item.verdict == "blank" and not item.costly_blanks:
                result.unanswered.append((item.notebook, item.id))
        judging.autograded[self._file] = autograded.notebook(result)

    def leave_unjudged(self, judging: Judging, verdict: Verdict) -> None:
        assignment, job = self._plan.assignment, judging.job
        questions = rebuild(assignment, self._store, *job.variants[job.student])
        judging.result.items += [self._annulled(each) or each.result(0, verdict) for each in questions]
        judging.autograded[self._file] = Autograded(assignment, questions, Answers([], False)).notebook(judging.result)

    def _choose_notebook(self, judging: Judging) -> _Reading | None:
        """The notebook that was worked in, when a blank copy or a scratch one was handed in beside it."""
        name, tell = self._plan.assignment.name, partial(self._tell, judging.result.notices)
        readings = [self._read(judging.job, file, notebook) for file, notebook in judging.notebooks.items()]
        # Assignments share items, so a notebook that names another is refused however well it fits.
        ours = [
            r for r in readings if r.notebook.assignment == name or (not r.notebook.assignment and r.answers.recognised)
        ]
        if not ours:
            for each in readings:
                tell("other_assignment", file=each.file, other=each.notebook.assignment)
            if not readings:
                judging.result.notices += [*judging.unreadable.values()] or [
                    notice("no_notebook", self._language, file=self._file)
                ]
            return None
        reading = max(ours, key=lambda r: (r.effort(), r.file == self._file)) if len(ours) > 1 else ours[0]
        if len(ours) > 1:
            tell("several_notebooks", file=reading.file)
        elif reading.file != self._file:
            tell("renamed", file=reading.file, expected=self._file)
        if judging.job.on_paper and scanned_in(judging.job.files.contents).is_trial:
            tell(SCAN_TRIAL)
        if (named := reading.notebook.student) and named.casefold() != reading.owner.casefold():
            tell("other_student", other=named, student=judging.job.student)
        return reading

    def _tell(self, notices: list[Notice], id: str, **values: object) -> None:
        notices.append(notice(id, self._language, **values))

    def _read(self, job: Job, file: str, notebook: Notebook) -> _Reading:
        named = (notebook.student or "").casefold()
        owner = next((id for id in job.variants if id.casefold() == named), job.sender or job.student)
        questions = rebuild(self._plan.assignment, self._store, *job.variants[owner])
        return _Reading(file, notebook, owner, questions, find_answers(notebook, [each.asked() for each in questions]))

    def _judge_questions(self, judging: Judging, reading: _Reading, autograded: Autograded) -> dict[str, ItemResult]:
        job, judged = judging.job, {}
        running = [question for question in reading.questions if question.runs_code]
        with ExitStack() as started:

            @cache
            def program() -> Program:
                cells = code_cells(reading.answers, [question.asked() for question in running])
                made = self._program(running, cells, self._plan.workspace(job.student, judging.files))
                started.callback(lambda: judging.result.notices.extend(made.notices(self._language)))
                return started.enter_context(closing(made))

            work = Work(reading.answers, lambda: program().loaded(), autograded.added, outputs=autograded.outputs)
            # Sorting by the number of prerequisites puts each question after the ones that it needs.
            for question in sorted(reading.questions, key=lambda each: len(each.prerequisites())):
                judge = question.judge_paper if job.on_paper else question.judge
                judged[question.id] = _guarded(question, partial(judge, work))
                if judged[question.id].verdict != "correct":
                    work.missed.add(question.use)
        return judged

    def _as_scanned(self, scanned: Scanned, questions: list[Question]) -> dict[str, ItemResult]:
        """The items that the scan says more about than the notebook can."""
        items = {each.id: each.result(0, "blank") for each in questions if each.id in scanned.blank}
        for reason, ids in ((SCAN_UNREAD, scanned.unread), ("older_handout", scanned.outdated)):
            for question in (each for each in questions if each.id in ids):
                items[question.id] = question.result(0)
                items[question.id].hold(reason, self._language)
        return items

    def _program(self, questions: list[Question], cells: list[str], workspace: Workspace) -> Program:
        names = [name for question in questions if (name := question.asked().function)]
        most_memory = max(question.slot.limits.memory_mb for question in questions)
        workspace = workspace._replace(files=workspace.files | self._store.files(self._plan.assignment))
        return Program(
            self._sandbox, cells, workspace, names, self._plan.assignment.course_settings.limits, most_memory
        )

    def _annulled(self, question: Question) -> ItemResult | None:
        """An annulled item has its full points whatever was handed in, even if that cannot be read."""
        if not question.slot.settings.annul:
            return None
        item = question.result(1)
        self._tell(item.notices, "annulled")
        return item

    def _amended(self, item: ItemResult, question: Question, reading: _Reading, judging: Judging) -> ItemResult:
        """Applies the rules that hold for every kind of item."""
        if annulled := self._annulled(question):
            return annulled
        if question.use in judging.faults:
            return _fault(question, judging.faults[question.use])
        editions = reading.notebook.editions
        if editions and edition_name(item.id, question.edition) not in editions and item.verdict not in _SETTLED:
            item = question.result(0)
            item.hold("older_handout", self._language)
        if lost := missing_pictures(reading.answers.own(question.id), judging.files):
            self._tell(item.notices, "missing_picture", item=item.id, files=lost)
        return item


def _guarded(question: Question, judge: Callable[[], ItemResult]) -> ItemResult:
    """Turns a failure of ours into that one question's `grader_fault`."""
    try:
        return judge()
    except (CannotConfine, OSError):  # The machine is in trouble, which stops the run.
        raise
    except (MissingLibrary, Changed) as error:
        return _fault(question, str(error))
    except Exception as error:
        return _fault(question, describe(error))


def _fault(question: Question, cause: str) -> ItemResult:
    result = question.result(0, "grader_fault")
    result.notices = [notice("grader_fault", question.language, item=question.id, cause=cause[:1000])]
    return result
