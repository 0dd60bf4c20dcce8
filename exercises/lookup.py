"""Finds items by id, in the shipped catalogue and in a course's own folder. Nothing is registered.

An item is a table in `<name>.toml` and, unless it is an essay, the function of the same name in `<name>.py`.
"""

import importlib
import traceback
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from gabarito.errors import InputError, nearest
from gabarito.exercises.code_item import CodeItem
from gabarito.exercises.errors import convert, read_toml
from gabarito.exercises.text import Entry, Essay, Item, Text
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES

SHIPPED = Path(__file__).parent / "catalogue"
STATEMENTS_SUFFIX = ".statements.toml"
_LANGUAGE_FIELDS = {f"text_{number}": language for number, language in enumerate(LANGUAGES)}
# An item's table has `topic`, `code` and a table for each language.
_ItemTable: type[Any] = msgspec.defstruct(
    "_ItemTable",
    [("topic", str, ""), ("code", str, ""), *((name, Text | None, None) for name in _LANGUAGE_FIELDS)],
    rename=_LANGUAGE_FIELDS,
    forbid_unknown_fields=True,
)


class Catalogue:
    def __init__(self, own_folder: Path | None = None) -> None:
        self._own_folder = own_folder
        self._loaded: dict[Path, dict[str, Item]] = {}

    def __contains__(self, id: str) -> bool:
        return any(self._files_with(id))

    def get(self, id: str) -> Item:
        """The item of that id. A course's own takes the place of a shipped one."""
        if path := next(self._files_with(id), None):
            return self._load(path)[id]
        ids = [name for path in self._files for name in self._tables_of(path)]
        for path in self._own_folder.glob("*.py") if self._own_folder else []:
            if f"def {id}(".encode() in path.read_bytes():
                raise InputError(
                    f"{path}: '{id}' has no text. Add a table [{id}.{DEFAULT_LANGUAGE}] to {path.stem}.toml."
                )
        raise InputError(f"there is no item '{id}'. {nearest(id, [*ids, 'true_false'])}")

    def items(self) -> list[Item]:
        return list({id: item for path in self._files for id, item in self._load(path).items()}.values())

    @cached_property
    def _files(self) -> dict[Path, bytes]:
        own = sorted(self._own_folder.glob("*.toml")) if self._own_folder else []
        paths = [*sorted(SHIPPED.rglob("*.toml")), *(path for path in own if not path.name.endswith(STATEMENTS_SUFFIX))]
        return {path: path.read_bytes() for path in paths}

    def _files_with(self, id: str) -> Iterator[Path]:
        """The files that define the item, the course's own first."""
        # A file that never spells the id is not parsed. That saves time, and a broken draft stops no other item.
        spelled = (path for path, content in reversed(self._files.items()) if id.encode() in content)
        return (path for path in spelled if id in self._tables_of(path))

    def _tables_of(self, path: Path) -> dict[str, Any]:
        return _parsed(path, self._files[path])

    def _load(self, path: Path) -> dict[str, Item]:
        if path not in self._loaded:
            tables = self._tables_of(path)
            defined = _definitions(path.with_suffix(".py"))
            self._loaded[path] = {id: _attach(id, table, defined.get(id), path) for id, table in tables.items()}
            for item in self._loaded[path].values():
                # A prerequisite's text may be in another file.
                for need in getattr(item, "needs", ()):
                    if not hasattr(need, "entry"):
                        need.entry = self.get(need.id).entry
        return self._loaded[path]


@lru_cache(maxsize=256)
def _parsed(path: Path, _content: bytes) -> dict[str, Any]:
    """Every catalogue shares these. The content is part of the cache's key, so that an edited file is read again."""
    return read_toml(path, dict[str, Any])


def _entry(id: str, table: Any, path: Path) -> Entry:
    given = convert(table, _ItemTable, Path(f"{path} [{id}]"))
    texts = {language: text for name, language in _LANGUAGE_FIELDS.items() if (text := getattr(given, name))}
    if not texts:
        raise InputError(f"{path} [{id}]: an item needs its text under `{'` or `'.join(LANGUAGES)}`")
    return Entry(texts, given.topic or path.stem, given.code)


def _attach(id: str, table: Any, item: Any, path: Path) -> Item:
    entry = _entry(id, table, path)
    if not isinstance(item, Item):
        if not any(text.rubric for text in entry.texts.values()):
            raise InputError(f"{path}: '{id}' needs an @exercise or @task of that name in {path.stem}.py, or a rubric.")
        item = Essay(id)
    if isinstance(item, CodeItem) and not entry.code:
        entry.code = item.model_in(path.with_suffix(".py"))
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
