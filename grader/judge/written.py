"""The grader of hand-written nbgrader notebooks."""

from collections.abc import Collection, Iterator

from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.course.result import ItemResult, Notice, Result, Verdict, notice
from gabarito.grader.decode.submission import TIMESTAMP_FILE
from gabarito.grader.decode.written import AlignedCell, Alignment, align
from gabarito.grader.execute.notebook_runner import Code, NotebookRunner, Ran
from gabarito.grader.execute.sandbox import CannotConfine
from gabarito.grader.judge.grader import Judging, NotebookGrader
from gabarito.grader.judge.model import ModelCheck, shows_our_doing
from gabarito.grader.judge.written_cells import judge_cells, unjudged_items
from gabarito.grader.judge.written_notebook import written_notebook

_NOT_WORK = (TIMESTAMP_FILE, "submission_secret.txt")


class WrittenGrader(NotebookGrader):
    @property
    def runs_code(self) -> bool:
        return any(cell.cell_type == "code" for master in self._plan.written for cell in master.cells)

    def check_model(self, check: ModelCheck) -> None:
        """Runs the source notebooks as if a student had handed them in."""
        plan = self._plan
        masters = [master for master in plan.written if master.name in plan.sources]
        alignments = [align(plan.sources[master.name].cells, master) for master in masters]
        files = plan.shipped | {f"{name}.ipynb": source.content for name, source in plan.sources.items()}
        runner = self._runner("model", files, alignments)
        for master, alignment in zip(masters, alignments, strict=True):
            for item, because_of_us, detail in self._model_failures(master, alignment, self._run(alignment, runner)):
                absent = next((f"This machine has no {folder}" for folder in plan.absent_folders()), "")
                check.note(item.id, item, because_of_us or bool(absent), detail, absent)

    def claim(self, judging: Judging) -> None:
        """Knows its notebooks by their names and then, if they were renamed, by their cells."""
        notebooks = judging.notebooks
        for by_name in (True, False):
            for master in (each for each in self._plan.written if each.name not in judging.claimed):
                expected = f"{master.name}.ipynb"
                names = [name for name in notebooks if (name == expected) == by_name and not notebooks[name].assignment]
                fits = {name: align(notebooks[name].cells, master) for name in names}
                best = max(fits, key=lambda name: fits[name].found, default=None)
                enough = min(1, len(master.cells)) if by_name else max(1, len(master.cells) / 2)
                if best and fits[best].found >= enough:
                    judging.claimed[master.name] = (fits[best], judging.job.files.contents[best])
                    judging.recognised = True
                    del notebooks[best]
                    if not by_name:
                        judging.result.notices.append(notice("renamed", self._language, file=best, expected=expected))

    def judge(self, judging: Judging) -> None:
        # A test may read its own notebook's file.
        files = judging.files | {f"{name}.ipynb": content for name, (_, content) in judging.claimed.items()}
        runner = self._runner(judging.job.student, files, [alignment for alignment, _ in judging.claimed.values()])
        for master in self._plan.written:
            if master.name in judging.claimed:
                self._judge_notebook(judging, master, judging.claimed[master.name][0], runner)
            else:
                self._note_absence(judging, master)

    def leave_unjudged(self, judging: Judging, verdict: Verdict) -> None:
        for master in self._plan.written:
            _leave_unjudged(judging, master, verdict)

    def _runner(self, student: str, files: dict[str, bytes], alignments: Collection[Alignment]) -> NotebookRunner:
        code = [aligned.cell.source for alignment in alignments for aligned in alignment.cells]
        code += [content.decode(errors="replace") for file, content in files.items() if file.endswith(".py")]
        workspace = self._plan.workspace(student, files)
        return NotebookRunner(self._sandbox, self._plan.cell_limits, workspace, "\n".join(code), len(alignments))

    def _run(self, alignment: Alignment, runner: NotebookRunner) -> dict[int, Ran]:
        try:
            return _run_cells(alignment, runner)
        except CannotConfine:
            if self.runs_code:
                raise
            return {}  # No score depends on code, so whatever code there is can stay unrun.

    def _judge_notebook(
        self, judging: Judging, master: MasterNotebook, alignment: Alignment, runner: NotebookRunner
    ) -> None:
        result, ran = judging.result, self._run(alignment, runner)
        items = judge_cells(self._plan, master, alignment, ran, judging.files, result)
        if alignment.untouched and not self._has_own_files(judging):
            result.notices += _take_back_points(items, self._language)
        for item in items:
            if cause := judging.faults.get(item.id):
                item.score, item.verdict = 0, "grader_fault"
                item.notices = [notice("grader_fault", self._language, item=item.id, cause=cause)]
        result.items += items
        judging.autograded[f"{master.name}.ipynb"] = written_notebook(master, alignment.cells, ran)

    def _has_own_files(self, judging: Judging) -> bool:
        """Whether the answers may be in a module or another file beside the notebook."""
        names = (name for name in judging.files if name not in _NOT_WORK and not name.startswith("."))
        return any(judging.files[name] != self._plan.shipped.get(name) for name in names)

    def _note_absence(self, judging: Judging, master: MasterNotebook) -> None:
        """One of several notebooks left out is a plain zero, as in nbgrader. A broken one needs a person."""
        name, result, unreadable = f"{master.name}.ipynb", judging.result, judging.unreadable
        why = notice(
            "other_assignment" if name in judging.notebooks else "no_notebook", self._language, file=name, other=""
        )
        result.notices.append(unreadable.get(name, why))
        if name in unreadable or name in judging.notebooks or not judging.recognised:
            result.readable = False
            result.notices += unreadable.values()
            _leave_unjudged(judging, master, "error")
        else:
            result.items += unjudged_items(master, "blank")

    def _model_failures(
        self, master: MasterNotebook, alignment: Alignment, ran: dict[int, Ran]
    ) -> Iterator[tuple[ItemResult, bool, str]]:
        """Each test that loses points, whether that is our doing, and the error that explains it best."""
        unused = Result(assignment=self._plan.assignment.name, student="", variant_of="")
        items = {item.cell: item for item in judge_cells(self._plan, master, alignment, ran, (), unused)}
        our_doing = ""
        for index, outcome in ran.items():
            cell, given = alignment.cells[index].cell, alignment.cells[index].master
            if outcome.reply.error == "NotImplementedError":
                return  # The source has a stub here, so there is no model solution for what follows.
            if outcome.reply.missing:
                our_doing = our_doing or f"The Python that Gabarito runs in has no module '{outcome.reply.missing}'"
            elif outcome.stopped and not (given and given.is_test):
                our_doing = our_doing or f"The cell «{cell.source.strip()[:60]}» went past the {outcome.stopped} limit"
            if given and given.is_test and (item := items[given.name]).score < item.max_score:
                errors = (each.text.splitlines()[-1] for each in outcome.reply.outputs if each.kind == "error")
                yield item, bool(our_doing) or shows_our_doing(item), our_doing or next(errors, "")


def _run_cells(alignment: Alignment, runner: NotebookRunner) -> dict[int, Ran]:
    """How each cell that is to be run fared, by its position."""
    code = {
        index: Code(each.cell.source, each.defined_elsewhere, not each.master, _is_instructors(each))
        for index, each in enumerate(alignment.cells)
        if each.cell.type == "code" and each.cell.source.strip() and not each.cell.skipped
    }
    return dict(zip(code, runner.run(list(code.values())), strict=True))


def _is_instructors(aligned: AlignedCell) -> bool:
    return bool(aligned.master and aligned.master.source == aligned.cell.source)


def _leave_unjudged(judging: Judging, master: MasterNotebook, verdict: Verdict) -> None:
    judging.result.items += unjudged_items(master, verdict)
    judging.autograded[f"{master.name}.ipynb"] = written_notebook(master, align([], master).cells, {})


def _take_back_points(items: list[ItemResult], language: str) -> list[Notice]:
    """A handout that comes back untouched earns nothing, even from tests that need no answer."""
    earning = [item for item in items if item.score]
    for item in earning:
        item.score, item.verdict, item.notices = 0, "blank", []
    return [notice("unlike_nbgrader_untouched", language, file=f"{earning[0].notebook}.ipynb")] if earning else []
