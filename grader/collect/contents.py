"""Looks inside an upload: which file is the notebook, whether it is whole, and whose it says it is."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from gabarito.errors import InputError
from gabarito.grader.collect.download import is_called, unzipped
from gabarito.grader.collect.ledger import NOT_CHOSEN
from gabarito.grader.collect.uploads import UploadedFile
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.roster import id_problem
from gabarito.grader.decode.notebook import NotANotebook, Notebook, read_notebook
from gabarito.grader.decode.submission import MOST_BYTES, MOST_FILES, TIMESTAMP_FILE

_COPY_SUFFIX = re.compile(r"(-\d+| ?\(\d+\))$")  # what Canvas and browsers add to a second file of the same name
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\\]')
_LONGEST_NAME = 200  # bytes; file systems stop at 255


@dataclass
class Contents:
    files: dict[str, bytes] = field(default_factory=dict)  # as they are to lie in `submitted/`
    origins: dict[str, UploadedFile] = field(default_factory=dict)  # by the same names
    readable: int = 0  # how many of the assignment's notebooks are there and can be read
    main: UploadedFile | None = None
    notebook: Notebook | None = None  # of `main`
    passed_over: list[str] = field(default_factory=list)  # other files that could have been the notebook


@dataclass(eq=False)
class _Opened:
    file: UploadedFile
    content: bytes
    notebook: Notebook | None


class Inspector:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course = course
        self.assignment = assignment
        written = sorted(path.name for path in course.layout.folder("source", assignment.name).glob("*.ipynb"))
        own = [f"{assignment.name}.ipynb"] if assignment.slots or not written else []
        self.expected = list(dict.fromkeys([*own, *written]))
        # The one notebook that may arrive under any name.
        self._renamed = self.expected[0] if own or len(written) == 1 else None

    def inspect(
        self, files: list[UploadedFile], preferred: str, warn: Callable[[str], None], *, alone: bool = False
    ) -> Contents:
        """`preferred` names the notebook that the instructor chose, if any. With `alone`, its rivals cannot be graded.

        Otherwise the judge still takes the one with the most answers.
        """
        opened = [_open(file) for file in _unpacked(files, warn)]
        left = [each for each in opened if each.notebook or each.file.name.lower().endswith(".ipynb")]
        contents, picked, rejected = Contents(), {}, []
        for name in sorted(self.expected, key=lambda name: name == self._renamed):
            stem = _stem(name)
            fitting = [
                each
                for each in left
                if name == self._renamed or stem in (_stem(each.file.name), _COPY_SUFFIX.sub("", _stem(each.file.name)))
            ]
            if not fitting:
                continue
            best = fitting[0] if len(fitting) == 1 else max(fitting, key=lambda each: self._rank(each, name, preferred))
            picked[name] = best
            left.remove(best)
            rejected += fitting if alone and is_called(best.file.entry.path, preferred) else []
            contents.readable += self._fits(best.notebook)
            contents.passed_over += [each.file.entry.path for each in fitting if each.content != best.content]
        if main := next((picked[name] for name in self.expected if name in picked), None):
            contents.main, contents.notebook = main.file, main.notebook
        placed = _laid_out(picked, [each for each in opened if each not in picked.values()], rejected)
        contents.files = {name: each.content for name, each in placed.items()}
        contents.origins = {name: each.file for name, each in placed.items()}
        return contents

    def _fits(self, notebook: Notebook | None) -> bool:
        return notebook is not None and notebook.assignment in (None, self.assignment.name)

    def _rank(self, opened: _Opened, name: str, preferred: str) -> tuple[object, ...]:
        file, notebook = opened.file, opened.notebook
        marked = bool(notebook and notebook.assignment)
        worked = bool(notebook and not self._untouched(notebook, name))
        latest = (file.attachment, file.entry.modified, file.name == name, len(file.name), file.name)
        return (is_called(file.entry.path, preferred), self._fits(notebook), marked, worked, *latest)

    def _untouched(self, notebook: Notebook, name: str) -> bool:
        """Students attach the blank handout beside their work."""
        if notebook.student and not id_problem(notebook.student):
            with suppress(OSError, NotANotebook):
                path = self.course.handout_folder(self.assignment.name, notebook.student) / name
                handout = read_notebook(path.read_bytes())
                return [cell.source for cell in handout.cells] == [cell.source for cell in notebook.cells]
        return False


def too_large(files: list[UploadedFile]) -> bool:
    return len(files) >= MOST_FILES or sum(file.entry.size for file in files) > MOST_BYTES


def _unpacked(files: list[UploadedFile], warn: Callable[[str], None]) -> list[UploadedFile]:
    """A zip stands for its files when no notebook comes beside it; otherwise it is the student's data."""
    if any(file.name.lower().endswith(".ipynb") for file in files):
        return files
    for packed in [file for file in files if file.name.lower().endswith(".zip")]:
        try:
            inside = [
                replace(packed, name=entry.path, entry=replace(entry, path=f"{packed.entry.path}/{entry.path}"))
                for entry in unzipped(packed.entry)
            ]
            opened = [*(file for file in files if file is not packed), *inside]
            if too_large(opened):
                raise InputError(f"{packed.entry.path}: too large once unpacked.")
            for file in inside:
                file.entry.read()  # one student's damaged zip must not stop the class
            files = opened if inside else files
        except InputError as error:
            warn(f"{error} It was left packed.")
    return files


def _open(file: UploadedFile) -> _Opened:
    content = file.entry.read()
    # Browsers and mail programs add `.txt` or `.json` to a notebook's name.
    if file.name.lower().endswith(".ipynb") or b'"cell_type"' in content[:100_000]:
        with suppress(NotANotebook):
            return _Opened(file, content, read_notebook(content))
    return _Opened(file, content, None)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem.casefold()


def _laid_out(picked: Mapping[str, _Opened], others: list[_Opened], rejected: list[_Opened]) -> dict[str, _Opened]:
    """The notebooks at the top, and the rest where they lay in relation to them, under names that cannot clash."""
    files = dict(picked)
    home = next((each.file.name[: each.file.name.rfind("/") + 1] for each in picked.values()), "")
    # The time of a submission is the platform's word, never the student's.
    taken = {name.casefold() for name in (*files, TIMESTAMP_FILE)}
    folders: set[str] = set()
    for each in sorted(others, key=lambda each: (-each.file.attachment, each.file.name)):
        path = ""
        *parents, name = map(_safe, each.file.name.removeprefix(home).split("/"))
        for parent in parents:
            while (path + parent).casefold() in taken:
                parent = f"_{parent}"
            folders.add((path + parent).casefold())
            path += f"{parent}/"
        name += NOT_CHOSEN if each in rejected else ""
        copy, free = 1, name
        while (path + free).casefold() in taken or (path + free).casefold() in folders:
            copy += 1
            free = f"{copy}-{name}"
        taken.add((path + free).casefold())
        files[path + free] = each
    return dict(sorted(files.items()))


def _safe(name: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", name).encode()[-_LONGEST_NAME:].decode(errors="ignore")
    return name if name.strip(". ") else "_"
