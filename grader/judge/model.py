"""The model solution is judged before any student. What it loses because of us, students would lose too."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from gabarito.grader.course.cache import cache_folder
from gabarito.grader.course.files import write_file
from gabarito.grader.course.master import MasterNotebook
from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.decode.written import Alignment, align
from gabarito.grader.execute.notebook_runner import Ran
from gabarito.grader.execute.refusals import NOTICE_PREFIX
from gabarito.grader.execute.sandbox import Sandbox
from gabarito.grader.judge.job import Plan
from gabarito.grader.judge.written import judge_written, run_written, runner_for

_ADVICE = {
    "refused_read": "List its folder in `readable_folders`, or put the file beside the source notebook.",
    "refused_import": "Add it to `libraries` in course.toml.",
    "refused_network": "Put the data beside the source notebook.",
}


class ModelCheck(msgspec.Struct):
    """Both are by a task's name or a cell's id."""

    faults: dict[str, str] = {}  # why the model solution fails here, though it is right
    doubts: dict[str, str] = {}  # how it fails by its own doing, which does not stop grading

    def note(self, name: str, item: ItemResult, because_of_us: bool, *details: str) -> None:
        told = [*details, *(each.text for each in item.notices)]
        told += [advice for id, advice in _ADVICE.items() if any(each.id == id for each in item.notices)]
        headline = f"the model solution scores {item.score:g} of {item.max_score:g}"
        (self.faults if because_of_us else self.doubts)[name] = " ".join(
            map(_sentence, filter(None, [headline, *told]))
        )


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def describe_doubts(doubts: dict[str, str]) -> list[str]:
    return [f"{name}: {cause} Check the solution and its test." for name, cause in doubts.items()]


def shows_our_doing(item: ItemResult) -> bool:
    stopped = item.verdict in ("timeout", "memory", "grader_fault")
    return stopped or any(each.id.startswith(NOTICE_PREFIX) or each.id == "disk" for each in item.notices)


def remembered_check(plan: Plan) -> ModelCheck | None:
    with suppress(OSError, msgspec.DecodeError):
        if path := _memo(plan):
            return msgspec.json.decode(path.read_bytes(), type=ModelCheck)
    return None


def remember_check(plan: Plan, check: ModelCheck) -> None:
    """A fault is not remembered, because it may be mended in ways that we cannot see."""
    with suppress(OSError):
        if not check.faults and (path := _memo(plan)):
            write_file(path, msgspec.json.encode(check))


def _memo(plan: Plan) -> Path | None:
    # Installing or removing a library changes the time of its folder.
    libraries = [
        (entry, os.stat(entry).st_mtime_ns)
        for entry in sys.path
        if entry.endswith("-packages") and os.path.isdir(entry)
    ]
    key = repr((plan.digest, plan.confined, platform.uname()[:3], sys.executable, libraries))
    folder = cache_folder("model-checks")
    return folder / hashlib.sha256(key.encode()).hexdigest()[:32] if folder else None


def check_written(plan: Plan, sandbox: Sandbox, check: ModelCheck) -> None:
    """Runs the source notebooks as if a student had handed them in."""
    sources = {master.name: plan.sources[master.name] for master in plan.written if master.name in plan.sources}
    alignments = {each.name: align(sources[each.name].cells, each) for each in plan.written if each.name in sources}
    files = plan.shipped | {f"{name}.ipynb": source.content for name, source in sources.items()}
    runner = runner_for(plan, sandbox, plan.workspace("model", files), alignments.values())
    absent = [folder for folder in plan.data_folders if not os.path.exists(folder)]
    for master in plan.written:
        if alignment := alignments.get(master.name):
            for item, ours, detail in _failures(plan, master, alignment, run_written(alignment, runner)):
                lacking = f"This machine has no {absent[0]}." if absent else ""
                check.note(item.id, item, ours or bool(absent), detail, lacking)


def _failures(
    plan: Plan, master: MasterNotebook, alignment: Alignment, ran: dict[int, Ran]
) -> Iterator[tuple[ItemResult, bool, str]]:
    """Each test that loses points, whether that is our doing, and the error that explains it best."""
    result = Result(assignment=plan.assignment.name, student="", variant_of="")
    judge_written(plan, master, alignment, ran, (), result)
    items, ours = {item.cell: item for item in result.items}, ""
    for index, aligned in enumerate(alignment.cells):
        outcome = ran.get(index)
        if outcome and outcome.reply.error == "NotImplementedError":
            return  # The source has a stub here, so there is no model solution for what follows.
        errors = (
            [each.text.splitlines()[-1] for each in outcome.reply.outputs if each.kind == "error"] if outcome else []
        )
        if outcome and outcome.reply.missing:
            ours = ours or f"The Python that Gabarito is installed in has no module '{outcome.reply.missing}'."
        elif outcome and outcome.stopped and not (aligned.master and aligned.master.is_test):
            ours = ours or f"The cell «{aligned.cell.source.strip()[:60]}» went past the {outcome.stopped} limit."
        if aligned.master and aligned.master.is_test and (item := items[aligned.master.name]).score < item.max_score:
            yield item, bool(ours) or shows_our_doing(item), ours or " ".join(errors[:1])
