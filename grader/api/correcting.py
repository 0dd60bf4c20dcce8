"""The keys that an instructor can correct without writing Python, and the edit that corrects each."""

from dataclasses import dataclass, field
from typing import Any

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.exercises.text import Entry, Text
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.course import Course
from gabarito.grader.course.editing import Changes, Edit, version_of, with_changes
from gabarito.grader.kinds.store import ItemStore
from gabarito.question_bank import Statement


@dataclass
class StatementKey:
    statement: Statement
    key: bool  # the one in force
    annulled: bool


@dataclass
class FixedKey:
    """The answer that a question's own file gives."""

    use: str
    question: str  # Markdown
    answer: float | str
    options: list[float | str]
    version: str  # of that file


@dataclass
class ItemKeys:
    """One [[item]] of an assignment."""

    entry: int
    id: str
    titles: list[str]
    settings: ItemSettings
    statements: list[StatementKey] = field(default_factory=list)
    answers: list[FixedKey] = field(default_factory=list)


def item_keys(assignment: Assignment, store: ItemStore) -> list[ItemKeys]:
    store = store.for_course(assignment.course_settings)
    return [_keys_of(slot, assignment, store) for slot in assignment.slots if not slot.position]


def annulling_item(item: ItemKeys, annul: bool) -> Changes:
    return {("item", item.entry, "annul"): annul or None}


def setting_key(item: ItemKeys, statement: Statement, key: bool) -> Changes:
    """A key that is the author's again needs no correction."""
    return {("item", item.entry, "keys", statement.id): None if key == statement.truth else key}


def annulling_statement(item: ItemKeys, statement: Statement, annul: bool) -> Changes:
    place, annulled = ("item", item.entry, "annul_statements"), item.settings.annul_statements
    if annul:
        return {(*place, len(annulled)): statement.id}
    positions = [index for index, name in enumerate(annulled) if name in (statement.id, statement.pair)]
    return {(*place, index): None for index in reversed(positions)}


def setting_answer(course: Course, store: ItemStore, key: FixedKey, version: str, answer: float) -> Edit:
    """`answer` is the number, or the position of the right option. Every language gets it."""
    entry = store.catalogue.get(key.use).entry
    assert entry.place
    if key.options and answer not in range(len(key.options)):
        raise InputError(f"'{key.use}' has no such option.")
    table = read_toml(entry.place.path, dict[str, Any])[key.use]
    changes: dict[tuple[str | int, ...], Any] = {}
    for language in entry.texts:
        changes[key.use, language, "answer"] = table[language]["options"][int(answer)] if key.options else answer
    return with_changes(course.root, entry.place.path, version, changes)


def _keys_of(slot: Slot, assignment: Assignment, store: ItemStore) -> ItemKeys:
    settings, language = slot.settings, assignment.language
    keys = ItemKeys(slot.entry, settings.id or slot.id, [], settings)
    for use in slot.uses:
        for each in store.kind_of(use).possible_statements(slot, use, assignment, store):
            keys.statements.append(
                StatementKey(each, settings.keys.get(each.id, each.truth), settings.annuls(each.id, each.pair))
            )
        if settings.topic:
            keys.titles.append(store.bank.title(settings.topic, language))
            continue
        item = store.catalogue.get(use)
        keys.titles.append(item.text(language).title)
        if key := _fixed_key(use, item.entry, item.text(language)):
            keys.answers.append(key)
    return keys


def _fixed_key(use: str, entry: Entry, text: Text) -> FixedKey | None:
    if text.answer is None or not entry.place:
        return None
    return FixedKey(use, text.statement, text.answer, list(text.options or ()), version_of(entry.place.path))
