"""The one engine: a job goes in and a result comes out, here or on any other machine."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from gabarito.grader.course.result import Result, notice
from gabarito.grader.decode.notebook import NotANotebook, read_notebook
from gabarito.grader.decode.submission import MOST_BYTES, MOST_FILES
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.sandbox import CannotConfine, Sandbox
from gabarito.grader.judge.grader import Judging, NotebookGrader
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.model import ModelCheck, remember_check, remembered_check
from gabarito.grader.judge.written import WrittenGrader

_MOST_CANDIDATES = 20
_NOTEBOOK_LIKE = (".ipynb", ".pdf", ".json", ".txt", "")  # Browsers and platforms add or drop suffixes.


class Judge:
    def __init__(self, plan: Plan, own_items: Path | None, hidden: Sequence[Path]) -> None:
        self._plan = plan
        access = Access(plan.assignment.course_settings.libraries, hidden, plan.course_folder, plan.data_folders)
        self._sandbox = Sandbox(access, confined=plan.confined, modules=plan.modules)
        self._graders = _graders_for(plan, self._sandbox, own_items)
        if not plan.only_paper and any(grader.runs_code for grader in self._graders):
            self._sandbox.warm_up()

    def close(self) -> None:
        self._sandbox.close()

    @cached_property
    def model_check(self) -> ModelCheck:
        """How the model solutions fare on this machine. They are run again only when something has changed."""
        if check := remembered_check(self._plan):
            return check
        check = ModelCheck()
        for grader in self._graders:
            grader.check_model(check)
        remember_check(self._plan, check)
        return check

    def judge(self, job: Job) -> Judged:
        try:
            return self._judge(job)
        except (CannotConfine, OSError):  # The machine is in trouble, which stops the run.
            raise
        except Exception as error:
            return self._fault(job, f"{type(error).__name__}: {error}"[:500])

    def _judge(self, job: Job) -> Judged:
        judging, language = self._begin(job), self._plan.assignment.language
        check = ModelCheck() if job.on_paper else self.model_check  # No code is run for a paper exam.
        judging.files, judging.faults, result = working_files(self._plan, job), check.faults, judging.result
        result.notices += job.notices
        if job.files.too_large:
            result.notices.append(notice("too_large", language, files=MOST_FILES, megabytes=MOST_BYTES // 2**20))
        if job.files.skipped:
            result.notices.append(notice("skipped_files", language, files=job.files.skipped[:10]))
        self._read_notebooks(judging)
        for grader in self._graders:
            grader.claim(judging)
        for grader in self._graders:
            grader.judge(judging)
        result.notices = list(dict.fromkeys(result.notices))
        return Judged(result, judging.autograded, check.doubts)

    def _fault(self, job: Job, cause: str) -> Judged:
        """Whatever one submission does to us, it gets a result and the class goes on."""
        judging, assignment = self._begin(job), self._plan.assignment
        for grader in self._graders:
            grader.leave_unjudged(judging, "grader_fault")
        for item in (each for each in judging.result.items if not each.annulled):
            item.notices = [notice("grader_fault", assignment.language, item=assignment.name, cause=cause)]
        return Judged(judging.result, judging.autograded)

    def _begin(self, job: Job) -> Judging:
        return Judging(job, Result(assignment=self._plan.assignment.name, student=job.student, variant_of=job.student))

    def _read_notebooks(self, judging: Judging) -> None:
        plan, contents = self._plan, judging.job.files.contents
        expected = {f"{name}.ipynb" for name in (plan.assignment.name, *(master.name for master in plan.written))}
        names = [name for name in contents if Path(name).suffix.lower() in _NOTEBOOK_LIKE and name not in plan.shipped]
        names.sort(key=lambda name: (name not in expected, ".ipynb" not in name.lower()))
        for name in names[: _MOST_CANDIDATES + len(expected)]:
            claims_to_be_one = name.lower().endswith((".ipynb", ".pdf"))
            try:
                if claims_to_be_one or b'"cell_type"' in contents[name]:
                    judging.notebooks[name] = read_notebook(contents[name])
            except NotANotebook as reason:
                if claims_to_be_one:
                    judging.unreadable[name] = notice(str(reason), plan.assignment.language, file=name)


def _graders_for(plan: Plan, sandbox: Sandbox, own_items: Path | None) -> list[NotebookGrader]:
    graders: list[NotebookGrader] = [WrittenGrader(plan, sandbox)] if plan.written else []
    if plan.assignment.is_generated:
        # It is imported here because a plain nbgrader course needs neither NumPy nor the catalogue on this side.
        from gabarito.grader.judge.generated import GeneratedGrader

        graders.insert(0, GeneratedGrader(plan, sandbox, own_items))
    return graders


def working_files(plan: Plan, job: Job) -> dict[str, bytes]:
    """The data files beside the notebook. The instructor's replace the student's of the same name."""
    own = {name: data for name, data in job.files.contents.items() if not name.endswith(".ipynb")}
    shipped = {name: data for name, data in plan.shipped.items() if name not in plan.students_keep}
    return shipped | {name: data for name, data in own.items() if name not in shipped}
