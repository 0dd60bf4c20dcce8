"""Finds items by id, in the shipped catalogue and in a course's own folder. Nothing is registered.

An item is a table in `<name>.toml` and, if it draws numbers or runs code, the function of the same name in `<name>.py`.
"""

import copy
import importlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.code_item import CodeItem
from gabarito.exercises.errors import convert, read_toml
from gabarito.exercises.faults import describe, line_defining
from gabarito.exercises.fixed import KEY_SETTINGS, fixed_item
from gabarito.exercises.notation import Notation
from gabarito.exercises.places import Place
from gabarito.exercises.text import Entry, Essay, Item, Text
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES
from gabarito.templates.causes import cause, nearest

SHIPPED = Path(__file__).parent / "catalogue"
STATEMENTS_SUFFIX = ".statements.toml"
_LANGUAGE_FIELDS = {f"text_{number}": language for number, language in enumerate(LANGUAGES)}
_BARE_VALUE = re.compile(r"<< *[a-zA-Z_][\w.]* *(?:>>|\||\[)")
# An item's table has `topic`, `code` and a table for each language.
_ItemTable: type[Any] = msgspec.defstruct(
    "_ItemTable",
    [("topic", str, ""), ("code", str, ""), *((name, Text | None, None) for name in _LANGUAGE_FIELDS)],
    rename=_LANGUAGE_FIELDS,
    forbid_unknown_fields=True,
)
_Scored = msgspec.defstruct("_Scored", ["points"])


class Catalogue:
    def __init__(self, own_folder: Path | None = None) -> None:
        self._own_folder = own_folder
        self._loaded: dict[Path, dict[str, Item]] = {}
        self._homes: dict[str, Path | None] = {}
        self._notation = Notation()

    def in_notation(self, notation: Notation) -> "Catalogue":
        """A view in which the shipped items are written with a course's symbols."""
        view = copy.copy(self)
        view._notation = notation
        return view

    def __contains__(self, id: str) -> bool:
        return bool(self._home_of(id))

    def get(self, id: str) -> Item:
        """The item of that id. A course's own takes the place of a shipped one."""
        if path := self._home_of(id):
            return self._rewritten(self._load(path)[id])
        ids = [name for path in self._files for name in self._tables_of(path)]
        for path in self._own_folder.glob("*.py") if self._own_folder else []:
            if where := line_defining(id, path):
                raise InputError(
                    f"{where}: '{id}' has no text. Add a table [{id}.{DEFAULT_LANGUAGE}] to {path.stem}.toml."
                )
        for path in self._files:
            if path.stem == id and not path.is_relative_to(SHIPPED) and (tables := list(self._tables_of(path))):
                self._load(path)
                raise InputError(f"{path}: an item is named by its table, not by its file. {nearest(id, tables)}")
        remedy = nearest(id, [*ids, "true_false"]) or cause("faults.list_items")
        raise InputError(cause("faults.no_item", id=id, like=remedy))

    def items(self) -> list[Item]:
        return list(
            {id: self._rewritten(item) for path in self._files for id, item in self._load(path).items()}.values()
        )

    def own_files_with(self, id: str) -> list[Path]:
        """The course's files that define the item. The first one counts."""
        return [path for path in self._files_with(id) if not path.is_relative_to(SHIPPED)]

    def _rewritten(self, item: Item) -> Item:
        if not self._notation:
            return item
        # Every course in this process shares a shipped item, so it is copied.
        item = copy.copy(item)
        if not item.private:
            texts = {language: text.rewritten(self._notation.apply) for language, text in item.entry.texts.items()}
            item.entry = replace(item.entry, texts=texts)
        if needs := getattr(item, "needs", ()):
            vars(item)["needs"] = [self._rewritten(need) for need in needs]
        return item

    @cached_property
    def _files(self) -> dict[Path, bytes]:
        own = sorted(self._own_folder.glob("*.toml")) if self._own_folder else []
        paths = [*sorted(SHIPPED.rglob("*.toml")), *(path for path in own if not path.name.endswith(STATEMENTS_SUFFIX))]
        return {path: path.read_bytes() for path in paths}

    def _home_of(self, id: str) -> Path | None:
        if id not in self._homes:
            self._homes[id] = next(self._files_with(id), None)
        return self._homes[id]

    def _files_with(self, id: str) -> Iterator[Path]:
        """The files that define the item, the course's own first."""
        # A file that never spells the id is not parsed. That saves time, and a broken draft stops no other item.
        spelling = (path for path, content in reversed(self._files.items()) if id.encode() in content)
        return (path for path in spelling if id in self._tables_of(path))

    def _tables_of(self, path: Path) -> dict[str, Any]:
        return _parsed(path, self._files[path])

    def _load(self, path: Path) -> dict[str, Item]:
        if path not in self._loaded:
            tables = self._tables_of(path)
            defined = _definitions(path.with_suffix(".py"))
            self._loaded[path] = {id: _attach(id, table, defined, path) for id, table in tables.items()}
            for item in self._loaded[path].values():
                # A prerequisite's text may be in another file.
                for need in getattr(item, "needs", ()):
                    if not hasattr(need, "entry"):
                        need.entry = self.in_notation(Notation()).get(need.id).entry
        return self._loaded[path]


@lru_cache(maxsize=256)
def _parsed(path: Path, _content: bytes) -> dict[str, Any]:
    """Every catalogue shares these. The content is part of the cache's key, so that an edited file is read again."""
    return read_toml(path, dict[str, Any])


def _entry(id: str, table: Any, place: Place) -> Entry:
    if (id in ("pair", "statement") and "topic" in _parsed(place.path, place.path.read_bytes())) or id == "topic":
        name = place.path.name.partition(".")[0] + STATEMENTS_SUFFIX
        raise InputError(f"{place}: a true/false topic has a file of its own. Name it {name}.")
    if not isinstance(table, dict):
        raise InputError(f"{place}: `{id}` is not an item's table. Start each item with [NAME.{DEFAULT_LANGUAGE}].")
    given = convert(table, _ItemTable, place, {"the assignment, under the [[item]] that uses it": _Scored})
    texts = {language: text for name, language in _LANGUAGE_FIELDS.items() if (text := getattr(given, name))}
    if not texts:
        raise InputError(f"{place}: an item needs its text under [{id}.{f'] or [{id}.'.join(LANGUAGES)}].")
    for language, text in texts.items():
        if "statement" not in table[language] and text.statements is None:
            raise InputError(f"{place / language}: `statement` is missing in [{id}.{language}]. Add statement = '...'")
    return Entry(
        texts, given.topic or place.path.stem, given.code, None if place.path.is_relative_to(SHIPPED) else place
    )


def _attach(id: str, table: Any, defined: dict[str, Any], path: Path) -> Item:
    place = Place(path) / id
    entry = _entry(id, table, place)
    if isinstance(item := defined.get(id), Item):
        for language, text in entry.texts.items():
            if name := next((name for name in KEY_SETTINGS if getattr(text, name) is not None), None):
                remedy = f"Remove it, or remove the function from {path.stem}.py."
                raise InputError(f"{place / language / name}: `{name}` is for an item with no function. {remedy}")
    else:
        item = fixed_item(id, entry, place) or _essay(id, entry, place, defined)
    if isinstance(item, CodeItem) and not entry.code:
        entry.code = item.model_in(path.with_suffix(".py"))
    item.entry = entry
    item.private = not path.is_relative_to(SHIPPED)
    return item


def _essay(id: str, entry: Entry, place: Place, defined: dict[str, Any]) -> Essay:
    """A table with no key is an essay, unless it looks like the text of an item whose function was not found."""
    texts, code = entry.texts.values(), place.path.with_suffix(".py")
    if any(text.rubric for text in texts):
        return Essay(id)
    if callable(defined.get(id)):
        where = line_defining(id, code) or code
        raise InputError(f"{where}: '{id}' needs an @exercise or @task(cases=...) on the line above it.")
    for other in sorted(set(code.parent.glob("*.py")) - {code}):
        if where := line_defining(id, other):
            raise InputError(f"{place}: the function of '{id}' is in {where}. Move this table to {other.stem}.toml.")
    fills_values = any(_BARE_VALUE.search(text.statement + text.solution) for text in texts)
    if entry.code or fills_values or any(text.parts or text.mistakes or text.groups for text in texts):
        names = nearest(id, [name for name, value in defined.items() if isinstance(value, Item)])
        raise InputError(f"{place}: '{id}' needs an @exercise or @task of that name in {code.name}. {names}".rstrip())
    return Essay(id)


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
        raise InputError(describe(error, code=path)) from None
    return names
