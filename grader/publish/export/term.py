"""Reads the whole term's grades, and puts into words how each was reached."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import SETTINGS_FILE, Course
from gabarito.grader.course.result import read_result
from gabarito.grader.course.term import categories_of
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.term_total import CategoryTotal, TermTotal, term_total
from gabarito.grader.publish.export.totals import as_exported, totals, withheld
from gabarito.templates.causes import cause
from gabarito.templates.markup import number
from gabarito.templates.phrases import say


@dataclass
class Term:
    assignments: dict[str, dict[str, Standing]] = field(default_factory=dict)  # by name, then by student
    totals: list[Standing] = field(default_factory=list)
    workings: dict[str, TermTotal] = field(default_factory=dict)  # by student
    unlisted: list[str] = field(default_factory=list)  # the assignments that no category has
    warnings: list[str] = field(default_factory=list)


def read_term(course: Course, missing_as_zero: bool = False, only: Collection[str] = ()) -> Term:
    """An assignment that nobody has handed in is left out, as it is yet to come. `only` reads a few students."""
    term, assignments = Term(), {name: course.assignment(name) for name in course.assignment_names()}
    categories = categories_of(course, assignments)
    listed = dict.fromkeys(each.name for category in categories for entry in category.entries for each in entry)
    for name in (name for name in assignments if name in listed or not course.settings.term):
        standings = totals(course, assignments[name], missing_as_zero, only)
        if not has_taken_place(course, assignments[name], standings):
            term.warnings.append(cause("nobody_handed_in", name=name))
        else:
            term.assignments[name] = {each.student.id: each for each in standings}
    if unlisted := [name for name in assignments if name not in listed]:
        term.unlisted = unlisted
        term.warnings.append(cause("unlisted", file=SETTINGS_FILE, names=unlisted))
    students = {id: each.student for by_id in term.assignments.values() for id, each in by_id.items()}
    waiting = defaultdict(list)
    for id, student in students.items():
        for name, by_id in term.assignments.items():
            if id not in by_id:  # Somebody who is not enrolled has a standing only where they handed in.
                absent = Standing(student, "missing", next(iter(by_id.values())).max_score)
                by_id[id] = as_exported(absent, assignments[name], missing_as_zero)
        term.workings[id] = working = term_total(categories, {n: by_id[id] for n, by_id in term.assignments.items()})
        total = working.total
        term.totals.append(Standing(student, "ungraded" if total is None else "graded", working.max_score, total))
        for part in working.waiting:
            waiting[part.name].append(part.standing)
    term.warnings += [line for name in term.assignments for line in withheld(assignments[name], waiting[name])]
    return term


def has_taken_place(course: Course, assignment: Assignment, known: Sequence[Standing]) -> bool:
    """Whether anybody has work or a total in it. `known` has the standings of the whole class, or of some of it."""
    if any(each.status != "missing" for each in known) or any(each.item is None for each in assignment.overrides):
        return True
    layout, name = course.layout, assignment.name
    if assignment.is_generated and not course.record_path(name).exists():
        return False  # It was never handed out, so the others' folders need not be searched.
    collected = course.collected(name)
    handed_in = (id for id in layout.each_student_in("submitted", name) if id not in layout.excluded_students)
    if any(not course.has_trial_sheet(name, id, collected) for id in handed_in):
        return True
    # Grades stay when all of `submitted/` is cleared out.
    graded = (id for id in layout.each_student_in("autograded", name) if course.plain or id in course.roster)
    results = (read_result(layout.folder("autograded", name, id)) for id in graded)
    return any(result and collected.outlives_its_files(result) for result in results)


def calculation(working: TermTotal, language: str) -> str:
    """Such as `Homework: 40 × (hw1 8/10 × 10 + hw2 4/5 × 5) / 15 = 32 | dropped: hw3`."""
    sums = [_sum_of(each, language) for each in working.categories]
    names = defaultdict(list)
    for name, why in working.left_out.items():
        names[why].append(name)
    return " | ".join([*sums, *(f"{say(f'export.{why}', language)}: {', '.join(names[why])}" for why in names)])


def _sum_of(category: CategoryTotal, language: str) -> str:
    def shown(value: float | None) -> str:
        return "?" if value is None else number(round(value, 4), language)

    text = " + ".join(
        f"{part.name} {shown(part.standing.total)}/{shown(part.standing.max_score)} × {shown(part.weight)}"
        for part in category.parts
    )
    if category.settings:
        text = f"{category.settings.name}: {shown(category.weight)} × ({text or 0}) / {shown(category.inner_weight)}"
    return f"{text} = {shown(category.points)}"
