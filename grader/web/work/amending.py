"""Saves an edit of the course's files. One that changes a grade is first shown to the instructor."""

from msgspec.structs import replace

from gabarito.grader.api.accounts import Section
from gabarito.grader.api.accounts.grading import change_line
from gabarito.grader.api.amending import forecast_edit
from gabarito.grader.api.enrolling import save_roster, try_roster
from gabarito.grader.course.course import ROSTER_FILES, Course
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.roster import Student
from gabarito.grader.web.work import Amendment, Request, Step
from gabarito.grader.web.work.doing import Work


def amend(work: Work, amendment: Amendment) -> list[Step]:
    """Returns the steps to take now. There are none if it has to ask first."""
    edit, steps = amendment.edit, work.request.steps
    if edit.changes_nothing():
        if not steps:
            work.tell_line(work.say("as_before", file=edit.file))
        return steps
    edit.check_current(work.root)
    if amendment.ask != "never":
        work.begin("forecast")
        forecasts = forecast_edit(*work.opened(), edit, amendment.students, work.progress)
        stale = [name for name, each in forecasts.items() if each.needs_grading]
        steps = [*steps, *(Step("grade", {"name": name, "students": amendment.students}) for name in stale)]
        changes = {name: each.changes for name, each in forecasts.items() if each.changes}
        if changes or amendment.ask == "always":
            work.outcome.proposal = Request(steps, work.request.back, replace(amendment, ask="never"))
            ungraded = sum(each.ungraded for each in forecasts.values())
            lines = [work.say("would_change", count=sum(map(len, changes.values())))]
            work.tell(
                [Section([amendment.description, *lines, *[work.say("not_compared", count=ungraded)] * bool(ungraded)])]
            )
            language = work.language
            for name, own in changes.items():
                work.tell([Section([change_line(each, language) for each in own], work.say("in", name=name), "change")])
            return []
    _save(work, amendment)
    return steps


def propose_roster(work: Work) -> None:
    change = try_roster(Course(work.root), work.given("roster")[0])
    description = work.say("roster_size", count=change.size)
    work.outcome.proposal = Request([], work.request.back, Amendment(change.edit, description, "never"))
    work.tell(
        [
            Section([description, *[work.say("roster_leaving")] * bool(change.removed)]),
            Section([*map(_person, change.removed)], work.say("roster_removed"), "change"),
            Section([f"{_person(a)} → {_person(b)}" for a, b in change.changed], work.say("roster_changed"), "change"),
            Section([*map(_person, change.added)], work.say("roster_added")),
        ]
    )


def _save(work: Work, amendment: Amendment) -> None:
    edit = amendment.edit
    # Grading may hold the course's own lock for minutes, and an extension cannot wait for that.
    with exclusive(work.store.folder, quietly=True):
        if edit.file in ROSTER_FILES:
            if (old := work.root / edit.file).exists():
                work.offer(f"former-{old.name}", old.read_bytes())
            save_roster(Course(work.root), edit)
        else:
            edit.save(work.root)
    work.tell([Section([amendment.description, work.say("saved")])])


def _person(student: Student) -> str:
    return " · ".join(filter(None, [student.id, student.name, student.email]))
