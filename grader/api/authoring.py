"""Starts, lists, shows and stresses items. All but `new_item` also work without a course."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.places import Place
from gabarito.exercises.validation import Findings
from gabarito.grader.api.languages import known_language
from gabarito.grader.assign.preview import preview, preview_assignment
from gabarito.grader.assign.stress import names_to_validate, validate
from gabarito.grader.course.assignment import read_assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.new_item import write_item
from gabarito.grader.course.settings import Settings
from gabarito.grader.judge.model import describe_doubts
from gabarito.grader.kinds.store import TRUE_FALSE, ItemStore
from gabarito.grader.run.models import check_models, check_task_models
from gabarito.grader.run.plan import source_notebooks


class ListedItem(NamedTuple):
    id: str
    kind: str  # "topic" for a true/false topic
    topic: str
    title: str


def list_items(course: Course | None = None) -> list[ListedItem]:
    """The items that an assignment can use, by topic, and then the true/false topics.

    Args:
        course: Adds this course's own items, and gives the titles in its language.

    Example:
        print([item.id for item in list_items(course) if item.kind == "task"])
    """
    store, language = _store(course), _settings(course).language
    items = [ListedItem(each.id, each.kind, each.topic, each.text(language).title) for each in store.catalogue.items()]
    topics = [ListedItem(id, "topic", id, store.bank.title(id, language)) for id in store.bank.topics()]
    return sorted(items, key=lambda item: (item.topic, item.kind)) + topics


def new_item(course: Course, kind: str, name: str) -> list[Path]:
    """Writes a working item into the course's `items/`, to be edited. Returns its files, and overwrites none.

    Args:
        course: The course.
        kind: One of `item_kinds()`, such as "block", "essay" or "task".
        name: The id that assignments will use.

    Example:
        print(new_item(course, "block", "coins"))
    """
    store = _store(course)
    if name == TRUE_FALSE or name in store.catalogue or name in store.bank.topics():
        raise InputError(f"there is already an item or a topic '{name}'. Choose another name.")
    return write_item(course, kind, name)


def preview_item(
    course: Course | None, item: str, *, language: str | None = None, seed: int = 0, html: bool = False
) -> str:
    """One variant of an item, or of a whole assignment, with its keys and worked solutions, as Markdown.

    Args:
        course: The course whose own items and settings to use, or None.
        item: An item's id, a true/false topic, or an assignment. `NAME.toml` always means an assignment.
        language: By default the course's, or English.
        seed: Another number gives another variant.
        html: Return a typeset page instead.

    Example:
        print(preview_item(course, "split_diagnostic", seed=3))
    """
    settings = _settings(course)
    settings = msgspec.structs.replace(settings, language=known_language(language or settings.language))
    store = _store(course)
    if course and (item.endswith(".toml") or not (item in store.catalogue or item in store.bank.topics())):
        path = course.root / "assignments" / f"{Path(item).name.removesuffix('.toml')}.toml"
        if path.is_file():
            return preview_assignment(store, read_assignment(path, settings), seed, html=html)
    return preview(store, settings, item, seed, html=html)


def validate_items(course: Course | None, items: Sequence[str] = (), *, seeds: int = 100) -> Iterator[Findings]:
    """Tries many variants of each item, runs the model solutions in the sandbox, and yields the findings.

    Args:
        course: The course whose own items to use, or None.
        items: Ids of items or true/false topics. By default, the course's own items and all that its assignments
            use, hand-written notebooks included; without a course, the whole catalogue.
        seeds: How many variants to try for each.

    Example:
        for found in validate_items(course, ["split_diagnostic"], seeds=5):
            print(found.id, found.problems)
    """
    if seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}.")
    store = _store(course)
    return _findings(course, store, names_to_validate(course, store, items), seeds, whole_course=not items)


def _findings(
    course: Course | None, store: ItemStore, names: list[str], seeds: int, whole_course: bool
) -> Iterator[Findings]:
    tasks = [name for name in names if store.kind_of(store.settings_for(name).use).runs_code]
    with TemporaryDirectory() as nowhere:
        faults = check_task_models(course or Course(nowhere), tasks).faults
    for found in validate(store, names, seeds):
        if found.id in faults and not found.problems:
            found.problems.append(f"in the sandbox, {faults[found.id]}")
        for other in store.catalogue.own_files_with(found.id)[1:]:
            found.warnings.append(f"{Place(other) / found.id}: another file has this item too, and wins. Rename one.")
        yield found
    if course and whole_course:
        for assignment in map(course.assignment, course.assignment_names()):
            if warnings := store.warnings(assignment):
                yield Findings(f"assignments/{assignment.name}", seeds, warnings=warnings)
        yield from _findings_of_written(course, seeds)


def _findings_of_written(course: Course, seeds: int) -> Iterator[Findings]:
    for assignment in map(course.assignment, course.assignment_names()):
        if source_notebooks(course, assignment):
            check = check_models(course, assignment, tasks=False)
            problems = [f"{name}: {cause}" for name, cause in check.faults.items()]
            yield Findings(f"source/{assignment.name}", seeds, problems + describe_doubts(check.doubts))


def _store(course: Course | None) -> ItemStore:
    return ItemStore(course.items_folder if course else None)


def _settings(course: Course | None) -> Settings:
    return course.settings if course else Settings()
