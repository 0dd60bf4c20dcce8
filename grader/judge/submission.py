"""The one engine: a job goes in and a result comes out, here or on any other machine."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gabarito.grader.course.result import ItemResult, Notice, Result, notice
from gabarito.grader.decode.notebook import NotANotebook, Notebook, read_notebook
from gabarito.grader.decode.submission import MOST_BYTES, MOST_FILES, TIMESTAMP_FILE
from gabarito.grader.decode.written import Alignment, align
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.sandbox import CannotConfine, Sandbox
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.model import ModelCheck, check_written, remember_check, remembered_check
from gabarito.grader.judge.written import judge_written, run_written, runner_for, unjudged_items
from gabarito.grader.judge.written_notebook import written_notebook

if TYPE_CHECKING:
    from gabarito.grader.assign.item_store import ItemStore

_MOST_CANDIDATES = 20
_NOT_WORK = (TIMESTAMP_FILE, "submission_secret.txt")
_NOTEBOOK_LIKE = (".ipynb", ".pdf", ".json", ".txt", "")  # browsers and platforms add or drop suffixes


class Judge:
    def __init__(self, plan: Plan, own_items: Path | None, hidden: Sequence[Path]) -> None:
        self._plan = plan
        access = Access(plan.assignment.course_settings.libraries, hidden, plan.course_folder, plan.data_folders)
        self._sandbox = Sandbox(access, confined=plan.confined, modules=plan.modules)
        self._store: ItemStore | None = None
        if plan.assignment.slots:
            # Imported late: a plain nbgrader course needs neither NumPy nor the catalogue on this side.
            from gabarito.grader.assign import item_store

            self._store = item_store.ItemStore(own_items)
        uses = (use for slot in plan.assignment.slots for use in slot.uses)
        if plan.written or (self._store and any(map(self._store.is_task, uses))):
            self._sandbox.warm_up()

    def close(self) -> None:
        self._sandbox.close()

    @cached_property
    def model_check(self) -> ModelCheck:
        """How the model solution fares on this machine. It is run again only when something has changed."""
        if check := remembered_check(self._plan):
            return check
        check = ModelCheck()
        if self._store:
            from gabarito.grader.judge.model_tasks import check_tasks

            check_tasks(self._plan, self._store, self._sandbox, check)
        check_written(self._plan, self._sandbox, check)
        remember_check(self._plan, check)
        return check

    def judge(self, job: Job) -> Judged:
        try:
            return self._judge(job)
        except (CannotConfine, OSError):  # the machine's trouble, which stops the run
            raise
        except Exception as error:
            return self._fault(job, f"{type(error).__name__}: {error}"[:500])

    def _fault(self, job: Job, cause: str) -> Judged:
        """Whatever one submission does to us, it gets a result and the class goes on."""
        plan, name = self._plan, self._plan.assignment.name
        result, notebooks = Result(assignment=name, student=job.student, variant_of=job.student), {}
        if self._store:
            from gabarito.grader.judge.generated import unjudged_generated

            notebooks[f"{name}.ipynb"] = unjudged_generated(plan, self._store, job, result, "grader_fault")
        for master in plan.written:
            result.items += unjudged_items(master, "grader_fault")
            notebooks[f"{master.name}.ipynb"] = written_notebook(master, align([], master).cells, {})
        for item in result.items:
            item.notices = [notice("grader_fault", plan.assignment.language, item=name, cause=cause)]
        return Judged(result, notebooks)

    def _judge(self, job: Job) -> Judged:
        plan, language = self._plan, self._plan.assignment.language
        result = Result(
            assignment=plan.assignment.name, student=job.student, variant_of=job.student, notices=[*job.notices]
        )
        if job.files.too_large:
            result.notices.append(notice("too_large", language, files=MOST_FILES, megabytes=MOST_BYTES // 2**20))
        if job.files.skipped:
            result.notices.append(notice("skipped_files", language, files=job.files.skipped[:10]))
        notebooks, unreadable = self._notebooks(job)
        alignments, handed_in = self._align(notebooks, job, result)
        files = working_files(plan, job)
        autograded = {}
        faults = self.model_check.faults if job.paper_marks is None else {}
        if self._store:
            from gabarito.grader.judge.generated import judge_generated

            name, workspace = f"{plan.assignment.name}.ipynb", plan.workspace(job.student, files)
            autograded[name] = judge_generated(
                plan, self._store, self._sandbox, job, notebooks, workspace, result, faults
            )
            if not result.readable and not notebooks:
                result.notices += [*unreadable.values()] or [notice("no_notebook", language, file=name)]
        runner = runner_for(plan, self._sandbox, plan.workspace(job.student, files | handed_in), alignments.values())
        own_files = any(plan.shipped.get(name) != content for name, content in files.items() if name not in _NOT_WORK)
        for master in plan.written:
            name = f"{master.name}.ipynb"
            if alignment := alignments.get(master.name):
                autograded[name] = judge_written(plan, master, alignment, run_written(alignment, runner), files, result)
                items = [item for item in result.items if item.notebook == master.name]
                if alignment.untouched and not own_files:
                    result.notices += _take_back_points(items, language)
                _mark_faults(items, faults, language)
                continue
            # One of several notebooks left out is a plain zero, as in nbgrader. A broken one needs a person.
            broken = name in unreadable or name in notebooks or not (alignments or (self._store and result.readable))
            result.readable &= not broken
            result.items += unjudged_items(master, "error" if broken else "blank")
            other = notice("other_assignment" if name in notebooks else "no_notebook", language, file=name, other="")
            result.notices += [unreadable.get(name, other), *(unreadable.values() if broken else ())]
            if broken:
                autograded[name] = written_notebook(master, align([], master).cells, {})
        result.notices = list(dict.fromkeys(result.notices))
        return Judged(result, autograded, self.model_check.doubts if job.paper_marks is None else {})

    def _notebooks(self, job: Job) -> tuple[dict[str, Notebook], dict[str, Notice]]:
        """The files that are notebooks, and why the others that should be are not."""
        plan = self._plan
        expected = {f"{name}.ipynb" for name in (plan.assignment.name, *(master.name for master in plan.written))}
        names = [
            name
            for name in job.files.contents
            if Path(name).suffix.lower() in _NOTEBOOK_LIKE and name not in plan.shipped
        ]
        names.sort(key=lambda name: (name not in expected, ".ipynb" not in name.lower()))
        notebooks, unreadable = dict[str, Notebook](), dict[str, Notice]()
        for name in names[: _MOST_CANDIDATES + len(expected)]:
            content, claims = job.files.contents[name], name.lower().endswith((".ipynb", ".pdf"))
            try:
                if claims or b'"cell_type"' in content:
                    notebooks[name] = read_notebook(content)
            except NotANotebook as reason:
                unreadable |= {name: notice(str(reason), plan.assignment.language, file=name)} if claims else {}
        return notebooks, unreadable

    def _align(
        self, notebooks: dict[str, Notebook], job: Job, result: Result
    ) -> tuple[dict[str, Alignment], dict[str, bytes]]:
        """Takes the hand-written notebooks out of `notebooks`: by their names and then, if renamed, by their cells.

        Also returns their files under the expected names, for tests that read their own notebook.
        """
        alignments, files = {}, {}
        for by_name in (True, False):
            for master in self._plan.written:
                expected = f"{master.name}.ipynb"
                names = [name for name in notebooks if (name == expected) == by_name and master.name not in alignments]
                fits = {name: align(notebooks[name].cells, master) for name in names if not notebooks[name].assignment}
                best = max(fits, key=lambda name: fits[name].found, default=None)
                if best and fits[best].found >= (
                    min(1, len(master.cells)) if by_name else max(1, len(master.cells) / 2)
                ):
                    alignments[master.name], files[expected] = fits[best], job.files.contents[best]
                    del notebooks[best]
                    if not by_name:
                        result.notices.append(
                            notice("renamed", self._plan.assignment.language, file=best, expected=expected)
                        )
        return alignments, files


def _take_back_points(items: list[ItemResult], language: str) -> list[Notice]:
    """A handout that comes back untouched earns nothing, even from tests that need no answer."""
    earning = [item for item in items if item.score]
    for item in earning:
        item.score, item.verdict, item.notices = 0, "blank", []
    return [notice("unlike_nbgrader_untouched", language, file=f"{earning[0].notebook}.ipynb")] if earning else []


def _mark_faults(items: list[ItemResult], faults: dict[str, str], language: str) -> None:
    for item in items:
        if item.id in faults:
            item.score, item.verdict = 0, "grader_fault"
            item.notices = [notice("grader_fault", language, item=item.id, cause=faults[item.id])]


def working_files(plan: Plan, job: Job) -> dict[str, bytes]:
    """The data files beside the notebook. The instructor's replace the student's of the same name."""
    own = {name: data for name, data in job.files.contents.items() if not name.endswith(".ipynb")}
    shipped = {name: data for name, data in plan.shipped.items() if name not in plan.students_keep}
    return shipped | {name: data for name, data in own.items() if name not in shipped}
