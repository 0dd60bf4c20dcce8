"""The account of a grading run."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gabarito.grader.api.accounts import Section, telling
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.execute.refusals import NOTICE_PREFIX
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.standings import Standing
from gabarito.grader.run.changes import Change
from gabarito.grader.run.grade import Run
from gabarito.templates.causes import cause, worded

STATES = ("graded", "to_mark", "held", "fault", "unreadable", "ungraded", "missing")
_UNLIKE = "unlike_nbgrader_"
_RENAMED = "renamed"
_LIMITS = ("cpu", "wall", "memory", "disk")
_MOST_NAMED = 40


def run_account(run: Run, assignment: Assignment, language: str = "en") -> list[Section]:
    tell, standings = telling(language), run.standings
    notices = [(each, notice) for each in standings for notice in each.notices]
    general = [
        f"{each.student.id}: {notice.text}"
        for each, notice in notices
        if each.result and notice in each.result.notices and not notice.id.startswith((_UNLIKE, _RENAMED))
    ]
    # Browsers rename most downloads, and a line for each would bury the other notices.
    if renamed := [*dict.fromkeys(each.student.id for each, notice in notices if notice.id == _RENAMED)]:
        general.append(tell("students_with", count=len(renamed), ids=renamed[:3], text=tell("renamed")))

    def by_cause(prefix: str | tuple[str, ...]) -> list[str]:
        return _grouped(((each.student.id, n.text) for each, n in notices if n.id.startswith(prefix)), language)

    rescaled = ((each.student.id, _rescaling(i)) for each in standings for i in each.items if i.rescaled_from)
    absent = [each.student.id for each in standings if each.status == "missing"]
    missing = [id for id in absent if assignment.is_required_of(id)]
    counts = Counter(each.state for each in standings)
    states = [f"{counts[state]} {tell(f'state_{state}')}" for state in STATES if counts[state]]
    unchanged = sum(each.result is not None for each in standings) - run.judged
    ending = [tell("missing", ids=missing[:_MOST_NAMED], more=missing[_MOST_NAMED:])] if missing else []
    ending += [tell("left_to_nbgrader", count=len(run.left_to_nbgrader))] if run.left_to_nbgrader else []
    ending.append(tell("judged", name=assignment.name, count=run.judged, unchanged=unchanged, states=states))
    marked_again, held = _waiting(standings, language)
    return [
        Section(general, tell("notices")),
        Section(by_cause(NOTICE_PREFIX), tell("refused")),
        Section(by_cause(_LIMITS), tell("limits")),
        Section(by_cause(_UNLIKE), tell("unlike_nbgrader")),
        Section([change_line(each, language) for each in run.changes], tell("changed"), "change"),
        marked_again,
        Section(_grouped(rescaled, language), tell("rescaled")),
        held,
        Section(ending),
    ]


def run_problems(run: Run, language: str = "en") -> list[Section]:
    warnings = [telling(language)("warning", text=worded(each, language)) for each in run.warnings]
    return [Section(warnings, tone="warning"), _faults(run.standings, language)]


def troubles(standings: Sequence[Standing], language: str = "en") -> list[Section]:
    """What keeps totals back, besides answers that have yet to be marked for the first time."""
    return [_faults(standings, language), *_waiting(standings, language)]


def change_line(change: Change, language: str = "en") -> str:
    def total(so_far: float, is_final: bool) -> str:
        return telling(language)("total", points=half_up(so_far), is_final=is_final)

    before, after = total(change.before, change.was_final), total(change.after, change.is_final)
    return f"{change.student}: {before} → {after}: {'; '.join(worded(each, language) for each in change.reasons)}"


def _waiting(standings: Sequence[Standing], language: str) -> tuple[Section, Section]:
    tell = telling(language)
    items = ((each.student.id, item) for each in standings for item in each.breakdown.waiting if item.held)
    held = _grouped(((each.student.id, each.held) for each in standings if each.held), language)
    return (
        Section(
            [f"{id}: {item.result.id}: {worded(item.held, language)}" for id, item in items],
            tell("marked_again"),
            "warning",
        ),
        Section(held, tell("held"), "warning"),
    )


def _faults(standings: Sequence[Standing], language: str) -> Section:
    results = [each.result for each in standings if each.result]
    causes = Counter(item.notices[0].text for r in results for item in r.items if item.verdict == "grader_fault")
    tell = telling(language)
    return Section([tell("fault", count=n, cause=text) for text, n in causes.most_common(_MOST_NAMED)], tone="fault")


def _rescaling(item: ItemStanding) -> str:
    return cause("rescaled", item=item.result.id, old=item.rescaled_from, new=item.result.max_score)


def _grouped(texts: Iterable[tuple[str, str]], language: str) -> list[str]:
    """A line for each text, with its students, the commonest first."""
    students: dict[str, dict[str, None]] = {}
    for student, text in texts:
        students.setdefault(text, {})[student] = None
    return [
        telling(language)("students_with", count=len(ids), ids=[*ids][:3], text=worded(text, language))
        for text, ids in sorted(students.items(), key=lambda pair: -len(pair[1]))
    ]
