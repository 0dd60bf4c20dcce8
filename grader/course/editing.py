"""Changes a file that the instructor also edits by hand. Its comments stay, and nobody's edit is overwritten."""

import hashlib
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct
from tomlkit.items import AoT, Comment

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.exercises.places import Key
from gabarito.grader.course.files import write_file
from gabarito.templates.causes import cause

# New values, by the keys that lead to each. None removes one, and the position after a list's end adds to the list.
Changes = Mapping[tuple[Key, ...], Any]
_BOM = "\ufeff"


class Edit(Struct):
    """A file's new content, which has yet to be saved."""

    file: str  # from the course's folder
    version: str  # of the content that it was made from
    content: bytes

    def check_current(self, root: Path) -> None:
        _check_version(root / self.file, self.version)

    def changes_nothing(self) -> bool:
        return _digest(self.content) == self.version

    def save(self, root: Path) -> None:
        path = (root / self.file).resolve()
        self.check_current(root)
        write_file(ready := path.with_name(f".{path.name}.new"), self.content)
        if path.exists():
            shutil.copymode(path, ready)
        ready.replace(path)


def version_of(path: Path) -> str:
    return _digest(path.read_bytes()) if path.exists() else ""


def with_text(root: Path, path: Path, version: str, text: str) -> Edit:
    """Keeps the file's line endings and byte order mark."""
    _check_version(path, version)
    old, text = path.read_bytes(), text.removeprefix(_BOM).replace("\r\n", "\n")
    text = _BOM * old.startswith(_BOM.encode()) + text.replace("\n", "\r\n" if b"\r\n" in old else "\n")
    return Edit(path.relative_to(root).as_posix(), version, text.encode())


def with_changes(root: Path, path: Path, version: str, changes: Changes) -> Edit:
    _check_version(path, version)
    if not changes:
        return Edit(path.relative_to(root).as_posix(), version, path.read_bytes())
    expected = read_toml(path, dict[str, Any])
    new = [keys[0] for keys, value in changes.items() if not keys[1:] and keys[0] not in expected and value is not None]
    document = tomlkit.parse(_with_room_for(new, path.read_text("utf-8-sig")))
    for keys, value in changes.items():
        _put(expected, keys, value)
        _put(document, keys, value)
    text = tomlkit.dumps(document)
    if not _reads_as(text, expected):
        raise InputError(f"{path}: the way that this file is laid out does not allow that change. Edit its text.")
    return with_text(root, path, version, text)


def _with_room_for(settings: list[Key], text: str) -> str:
    """Adds them above the comments that lead into the first [heading]. tomlkit would put them below those."""
    lines = text.removesuffix("\n").split("\n")
    headings = (n for n, line in enumerate(lines) if line.lstrip().startswith("["))
    # A line of a long text or list may look like a heading too.
    end = next((n for n in headings if _parsed("\n".join(lines[:n])) is not None), len(lines))
    while end and lines[end - 1].strip()[:1] in ("", "#") and _parsed("\n".join(lines[: end - 1])) is not None:
        end -= 1
    return "\n".join([*lines[:end], *(f"{name} = 0" for name in settings), *lines[end:], ""])


def _put(document: Any, keys: tuple[Key, ...], value: Any) -> None:
    key: Any
    key, *rest = keys
    if value is None:
        _remove(document, keys)
    elif isinstance(document, list) and key == len(document):
        document.append(value)
    elif not rest:
        document[key] = value
    elif isinstance(document, list) or key in document:
        _put(document[key], tuple(rest), value)
    elif isinstance(rest[0], int):
        document[key] = [value]
    else:
        # Only a table of the whole file gets a [heading].
        table: Any = {} if type(document) in (dict, tomlkit.TOMLDocument) else tomlkit.inline_table()
        _put(table, tuple(rest), value)
        document[key] = table


def _remove(document: Any, keys: tuple[Key, ...]) -> None:
    path = [document]
    for key in keys:
        if key not in (range(len(path[-1])) if isinstance(path[-1], list) else path[-1]):
            return
        path.append(path[-1][key])
    *outer, holder, removed = path
    del holder[keys[-1]]
    if isinstance(holder, AoT):
        if not holder:
            del outer[-1][keys[-2]]
        for _, item in removed.value.body:  # They may be about whatever came next.
            if isinstance(item, Comment):
                document.add(item)


def _reads_as(text: str, expected: dict[str, Any]) -> bool:
    def filled(table: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if value not in ([], {})}

    return (found := _parsed(text)) is not None and filled(found) == filled(expected)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _check_version(path: Path, version: str) -> None:
    if version_of(path) != version:
        raise InputError(cause("faults.changed_meanwhile", path=path))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
