"""The term's categories, with the assignments and make-ups that count in each."""

from dataclasses import dataclass, field

from gabarito.errors import InputError
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import SETTINGS_FILE, Course
from gabarito.grader.course.settings import TermCategory
from gabarito.templates.causes import nearest


@dataclass
class Category:
    settings: TermCategory | None  # None in a course without [[term]], where all assignments make one category
    # Each entry is an assignment followed by its make-ups.
    entries: list[list[Assignment]] = field(default_factory=list)


def categories_of(course: Course, assignments: dict[str, Assignment]) -> list[Category]:
    entries = _with_make_ups(assignments)
    if not course.settings.term:
        return [Category(None, [*entries.values()])]
    homes: dict[str, str] = {}
    categories: list[Category] = []
    for settings in course.settings.term:
        where = f"{course.root / SETTINGS_FILE}: the category '{settings.name}'"
        if any(each.settings and each.settings.name == settings.name for each in categories):
            raise InputError(f"{where} comes twice. Give each [[term]] its own name.")
        categories.append(category := Category(settings))
        for name in settings.assignments:
            if name not in assignments:
                raise InputError(f"{where} lists '{name}', which is no assignment. {nearest(name, assignments)}")
            if name in homes:
                raise InputError(f"{where} lists '{name}', which is already in '{homes[name]}'. List it once.")
            homes[name] = settings.name
            if not (replaced := assignments[name].replaces):
                category.entries.append(entries[name])
            elif replaced not in settings.assignments:
                raise InputError(
                    f"{where} lists '{name}', which counts in place of '{replaced}'. Take it off the list."
                )
        if settings.drop_lowest >= len(category.entries):
            raise InputError(f"{where} would drop all its assignments. Lower `drop_lowest`, or list more of them.")
    return categories


def _with_make_ups(assignments: dict[str, Assignment]) -> dict[str, list[Assignment]]:
    entries = {name: [each] for name, each in assignments.items() if not each.replaces}
    for make_up in (each for each in assignments.values() if each.replaces):
        if make_up.replaces not in entries:
            problem = "a make-up itself" if make_up.replaces in assignments else "no assignment"
            raise InputError(
                f"{make_up.path}: it replaces '{make_up.replaces}', which is {problem}. "
                f"{nearest(make_up.replaces, entries)}"
            )
        entries[make_up.replaces].append(make_up)
    return entries
