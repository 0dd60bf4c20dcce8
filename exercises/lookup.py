"""Finds items by id, in the shipped catalogue and in a course's own folder. Nothing is registered.

An item is a table in `<name>.toml` and, unless it is an essay, the function of the same name in `<name>.py`.
"""

import importlib
import re
import traceback
from functools import cached_property
from pathlib import Path
from typing import Any

from gabarito.exercises.errors import InputError, convert, nearest, read_toml
from gabarito.exercises.text import Entry, Essay, Item

SHIPPED = Path(__file__).parent / "catalogue"
STATEMENTS_SUFFIX = ".statements.toml"
_TABLE_HEADER = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*\[([A-Za-z_]\w*)(?:\.[\w.\"-]+)?\][ \t]*(?:#.*)?\r?$", re.MULTILINE
)


class Catalogue:
    def __init__(self, own_folder: Path | None = None) -> None:
        self._own_folder = own_folder
        self._loaded: dict[Path, dict[str, Item]] = {}

    def __contains__(self, id: str) -> bool:
        return id in self._candidates

    def get(self, id: str) -> Item:
        """The item of that id. A course's own takes the place of a shipped one."""
        for path in self._candidates.get(id, []):
            if item := self._load(path).get(id):
                return item
        for path in self._own_folder.glob("*.py") if self._own_folder else []:
            if f"def {id}(".encode() in path.read_bytes():
                raise InputError(f"{path}: '{id}' has no text. Add a table [{id}.en] to {path.stem}.toml.")
        raise InputError(f"there is no item '{id}'. {nearest(id, [*self._candidates, 'true_false'])}")

    def items(self) -> list[Item]:
        return list({id: item for path in self._files for id, item in self._load(path).items()}.values())

    @cached_property
    def _files(self) -> list[Path]:
        own = sorted(self._own_folder.glob("*.toml")) if self._own_folder else []
        return [*sorted(SHIPPED.rglob("*.toml")), *(path for path in own if not path.name.endswith(STATEMENTS_SUFFIX))]

    @cached_property
    def _candidates(self) -> dict[str, list[Path]]:
        # Parsing every file to grade one assignment would be most of the start-up time.
        found: dict[str, list[Path]] = {}
        for path in reversed(self._files):
            for id in set(_TABLE_HEADER.findall(path.read_bytes())):
                found.setdefault(id.decode(), []).append(path)
        return found

    def _load(self, path: Path) -> dict[str, Item]:
        if path not in self._loaded:
            tables = read_toml(path, dict[str, Any])
            defined = _definitions(path.with_suffix(".py"))
            self._loaded[path] = {id: _attach(id, table, defined.get(id), path) for id, table in tables.items()}
            for item in self._loaded[path].values():
                # A prerequisite's text may be in another file.
                for need in getattr(item, "needs", ()):
                    if not hasattr(need, "entry"):
                        need.entry = self.get(need.id).entry
        return self._loaded[path]


def _attach(id: str, table: Any, item: Any, path: Path) -> Item:
    entry = convert(table, Entry, Path(f"{path} [{id}]"))
    entry.topic = entry.topic or path.stem
    if not isinstance(item, Item):
        if not any(text and text.rubric for text in (entry.en, entry.pt_br)):
            raise InputError(f"{path}: '{id}' needs an @exercise or @task of that name in {path.stem}.py, or a rubric.")
        item = Essay(id)
    item.entry = entry
    item.private = not path.is_relative_to(SHIPPED)
    assert isinstance(item, Item)
    return item


def _definitions(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    if path.is_relative_to(SHIPPED):
        name = ".".join(("gabarito.exercises.catalogue", *path.relative_to(SHIPPED).with_suffix("").parts))
        return vars(importlib.import_module(name))
    names: dict[str, Any] = {"__name__": "builtins", "__file__": str(path)}
    try:
        exec(compile(path.read_bytes(), path, "exec"), names)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{path}{where}: {type(error).__name__}: {error}") from None
    return names
