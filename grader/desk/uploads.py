"""Refuses the wrong file at once, so that it costs no attempt and replaces no work."""

import re
from collections.abc import Sequence

from gabarito.grader.course.result import notice
from gabarito.grader.decode.answers import find_answers
from gabarito.grader.decode.notebook import NotANotebook, Notebook, read_notebook
from gabarito.grader.decode.submission import TIMESTAMP_FILE
from gabarito.grader.desk.rules import Refused
from gabarito.grader.desk.view import Offered

MOST_MEGABYTES = 20
MOST_FILES = 20
_LONGEST_NAME = 60  # characters, each of up to four bytes


def checked_files(offered: Offered, student: str, uploads: Sequence[tuple[str, bytes]]) -> dict[str, bytes]:
    """The uploads under names that are safe to store. Raises `Refused` unless they hold the assignment's notebooks."""
    if not uploads:
        raise Refused("no_file")
    files = {_safe_name(name): content for name, content in uploads}
    if len(files) < len(uploads) or TIMESTAMP_FILE in map(str.casefold, files):
        raise Refused("file_names")
    expected, language = offered.notebooks(), offered.assignment.language
    if len(files) == len(expected) == 1 and not next(iter(files)).endswith(".ipynb"):
        # Browsers add or drop suffixes, and curl calls a pipe "-".
        ((name, content),) = files.items()
        _notebook(name, content, language)
        files = {expected[0]: content}
    notebooks = {name: _notebook(name, data, language) for name, data in files.items() if name.endswith(".ipynb")}
    foreign = {name: each for name, each in notebooks.items() if not _may_belong(each, offered, student)}
    if len(notebooks) - len(foreign) < len(expected):
        for name, each in foreign.items():
            raise Refused("wrong_file", why=notice("other_assignment", language, file=name, other=each.assignment).text)
        raise Refused("missing_notebook", files=expected)
    return files


def _notebook(name: str, content: bytes, language: str) -> Notebook:
    try:
        return read_notebook(content)
    except NotANotebook as reason:
        raise Refused("wrong_file", why=notice(str(reason), language, file=name).text) from None


def _may_belong(notebook: Notebook, offered: Offered, student: str) -> bool:
    if notebook.assignment:
        return notebook.assignment == offered.name
    # Only the judge can match a hand-written notebook to its master.
    if not offered.assignment.is_generated or len(offered.notebooks()) > 1:
        return True
    return find_answers(notebook, [each.asked() for each in offered.questions(student)]).recognised


def _safe_name(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w .()+-]", "_", last)[-_LONGEST_NAME:].strip(". ") or "file"
