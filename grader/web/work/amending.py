"""Saves an edit of the course's files. One that changes a grade is first shown to the instructor."""

from msgspec.structs import replace

from gabarito.grader.api.accounts import Section
from gabarito.grader.api.accounts.grading import change_line
from gabarito.grader.api.amending import forecast_edit
from gabarito.grader.api.enrolling import save_roster, try_roster
from gabarito.grader.course.course import ROSTER_FILES, Course
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.roster import Student
from gabarito.grader.run.changes import Change
from gabarito.grader.run.forecast import Forecast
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
        if amendment.ask == "always" or any(each.changes for each in forecasts.values()):
            work.outcome.proposal = Request(steps, work.request.back, replace(amendment, ask="never"))
            work.tell(_account(work, amendment, forecasts))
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


def _account(work: Work, amendment: Amendment, forecasts: dict[str, Forecast]) -> list[Section]:
    """The grades that would fall come first."""
    changes = {name: sorted(each.changes, key=lambda c: c.after >= c.before) for name, each in forecasts.items()}
    every = [change for own in changes.values() for change in own]
    lines = [
        amendment.description,
        work.say("would_change", count=len(every), down=sum(c.after < c.before for c in every)),
    ]
    if ungraded := sum(each.ungraded for each in forecasts.values()):
        lines.append(work.say("not_compared", count=ungraded))
    names = {id: each.name for id, each in Course(work.root).roster.items()}

    def named(change: Change) -> str:
        return " · ".join(filter(None, [names.get(change.student), change_line(change, work.language)]))

    lists = (Section([*map(named, own)], work.say("in", name=name), "change") for name, own in changes.items())
    return [Section(lines), *lists]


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
