"""`gabarito new`: writes an item from its kind's skeleton.

A skeleton is `new_items/<kind>.in`. Its first line describes the kind, and each `--- FILE` line starts a file of
`items/`. NAME stands for the item's id and LANGUAGE for the course's language.
"""

import builtins
import keyword
import re
from pathlib import Path
from typing import TYPE_CHECKING

from gabarito.errors import InputError
from gabarito.grader.course.files import write_file
from gabarito.templates.causes import nearest

if TYPE_CHECKING:
    from gabarito.grader.course.course import Course

_SKELETONS = Path(__file__).parent / "new_items"
_FILE_START = re.compile(r"^--- (\S+)\n", re.MULTILINE)
_IMPORTS = re.compile(r"^(?:from \S+ )?import (.*)", re.MULTILINE)


def item_kinds() -> dict[str, str]:
    """The kinds that `new_item` can write, each with a line about it.

    Example:
        print(list(item_kinds()))
    """
    return {path.stem: path.read_text("utf-8").partition("\n")[0] for path in sorted(_SKELETONS.glob("*.in"))}


def write_item(course: "Course", kind: str, name: str) -> list[Path]:
    if kind not in (kinds := item_kinds()):
        raise InputError(f"there is no kind of item '{kind}'. {nearest(kind, kinds)}")
    if course.plain:
        raise InputError(f"{course.root}: a plain nbgrader course has no items. Run `gabarito init .` in it first.")
    skeleton = (_SKELETONS / f"{kind}.in").read_text("utf-8")
    _check_name(name, skeleton)
    values = {"NAME": name, "LANGUAGE": course.settings.language}
    _, *pieces = _FILE_START.split(re.sub("NAME|LANGUAGE", lambda found: values[found[0]], skeleton))
    files = {course.items_folder / file: text for file, text in zip(pieces[::2], pieces[1::2], strict=True)}
    if taken := [path for path in files if path.exists()]:
        raise InputError(f"{taken[0]}: this file exists already. Choose another name.")
    for path, text in files.items():
        write_file(path, text.strip() + "\n")
    return list(files)


def _check_name(name: str, skeleton: str) -> None:
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]{0,39}", name):
        raise InputError(f"'{name}' cannot name an item. Use a letter, then up to 39 of a-z, A-Z, 0-9 and '_'.")
    imported = re.findall(r"\w+", " ".join(_IMPORTS.findall(skeleton)))
    if "--- NAME.py" in skeleton and (keyword.iskeyword(name) or name in (*imported, *dir(builtins))):
        raise InputError(f"'{name}' already means something in Python. Choose another name.")
