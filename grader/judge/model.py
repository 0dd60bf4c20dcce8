"""The model solution is judged before any student. What it loses because of us, students would lose too."""

import hashlib
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from gabarito.grader.course.cache import cache_folder
from gabarito.grader.course.files import write_file
from gabarito.grader.course.result import ItemResult
from gabarito.grader.execute.refusals import NOTICE_PREFIX
from gabarito.grader.judge.job import Plan

_ADVICE = {
    "refused_read": (
        'Put the file beside the source notebook, or list its folder: `readable_folders = ["FOLDER"]` in course.toml, '
        'or `c.Gabarito.readable_folders = ["FOLDER"]` in nbgrader_config.py, with the path from the course\'s folder.'
    ),
    "cpu": "Raise `cpu_seconds`.",
    "wall": "Raise `wall_seconds`.",
    "memory": "Raise `memory_mb`.",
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
    key = repr((plan.digest, plan.confined, platform.node(), platform.release(), sys.executable, libraries))
    folder = cache_folder("model-checks")
    return folder / hashlib.sha256(key.encode()).hexdigest()[:32] if folder else None
