"""The account of writing feedback pages: who got none, and whose have the keys."""

from collections.abc import Iterator
from pathlib import Path

from gabarito.grader.api.accounts import Section, shown, telling
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.publish.embargoes import Embargoes
from gabarito.grader.publish.feedback import held_back, without_feedback
from gabarito.grader.run.changes import changed_since_grading
from gabarito.templates.causes import worded

_MOST_NAMED = 20


def feedback_account(course: Course, assignment: Assignment, pages: list[Path], language: str = "en") -> list[Section]:
    tell = telling(language)
    if not pages:
        why = "no_trial_feedback" if course.is_in_rehearsal(assignment.name) else "no_feedback"
        return [Section([tell(why, name=assignment.name)])]
    lines = [tell("feedback", count=len(pages), path=shown(pages[0]))]
    if left := without_feedback(course, assignment, pages):
        lines.append(tell("no_page", count=len(left), name=assignment.name))
    lines += [worded(each, language) for each in changed_since_grading(course, assignment)]
    return [Section([*lines, *_about_keys(course, assignment, pages, language)])]


def _about_keys(course: Course, assignment: Assignment, pages: list[Path], language: str) -> Iterator[str]:
    tell, waiting = telling(language), held_back(course, assignment)
    for until in sorted(set(waiting.values())):
        ids = [id for id in waiting if waiting[id] == until]
        yield tell("held_back", until=f"{until:%Y-%m-%d %H:%M %Z}", ids=ids[:_MOST_NAMED], more=len(ids[_MOST_NAMED:]))
    if waiting:
        yield tell("still_open")
    embargoes = Embargoes(course, assignment)
    others = [id for id in course.roster if id not in waiting] if embargoes.shared() else []
    reused = {use for id in others for use in embargoes.on(id).reused}
    for use in sorted(reused):
        yield tell("reused", use=use, others=embargoes.shared()[use])
    hidden = embargo(assignment, [])  # from a student who has no extension
    held = {course.layout.folder("feedback", assignment.name, id) for id in waiting}
    if not hidden.hides_keys and any(page.parent not in held for page in pages):
        yield tell("with_keys", others=bool(waiting), reused=bool(reused))
    elif hidden.hides_keys and not hidden.open_until and assignment.is_generated:
        yield tell("without_keys", path=shown(assignment.path))
