"""What the instructor is told about platforms."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from gabarito.grader.course.roster import Student
from gabarito.grader.desk.view import View
from gabarito.grader.lti.following import known_students
from gabarito.grader.lti.matching import student_of
from gabarito.grader.lti.records import NEVER, Column, Context, Grade, Person, Records


class ColumnState(NamedTuple):
    column: Column
    title: str
    arrived: int
    not_due: Counter[str]  # how many have no present grade there, by reason
    owed: list[tuple[Person, Grade]]
    went_down: list[tuple[Person, Grade]]
    above_maximum: int
    excused: list[Person]

    @property
    def needs_attention(self) -> bool:
        return bool(self.column.problem or self.not_due["barred"] or any(grade.problem for _, grade in self.owed))


class Overview:
    def __init__(self, records: Records, view: View) -> None:
        self._records, self._view = records, view
        self.platforms, self._contexts = records.platforms.all(), records.contexts.all()
        self._linked = records.linked().keys()
        self._people = {each.key: each for each in records.people.all() if each.listed.keys() & self._linked}
        self.doubts = [each for each in self._people.values() if each.waits_for == "match"]
        self.leaving = [each for each in self._people.values() if each.waits_for == "leaving"]
        self.is_linked = bool(self._linked)

    @cached_property
    def _students(self) -> dict[str, Student]:
        return known_students(self._records, self._view.course)

    def candidates_for(self, person: Person) -> list[Student]:
        return [self._students[id] for id in person.candidates if id in self._students]

    @property
    def departed(self) -> list[Student]:
        had_account = {each.student for each in self._records.people.all()}  # unlike a new course's simulated students
        left = [each for each in self._records.departures.all() if each.key in had_account]
        return [each.student for each in left if self._view.present_id(each.key) not in self._view.roster]

    @property
    def without_account(self) -> list[Student]:
        matched = {student_of(each, self._view) for each in self._people.values()}
        return [each for id, each in self._view.roster.items() if id not in matched] if self._people else []

    @property
    def needs_attention(self) -> bool:
        if self.doubts or self.leaving:
            return True
        linked = [each for each in self._contexts if each.linked]
        states = (state for each in linked for state in self.columns_of(each))
        return any(each.problem for each in linked) or any(state.needs_attention for state in states)

    def contexts_of(self, platform: str) -> list[Context]:
        return sorted((each for each in self._contexts if each.platform == platform), key=lambda each: not each.linked)

    def was_read(self, context: Context) -> bool:
        return context.synced_at > NEVER

    def size_of(self, context: Context) -> int:
        return sum(context.key in each.studies_in for each in self._people.values())

    def columns_of(self, context: Context) -> list[ColumnState]:
        return [self._state(each) for each in self._records.columns.all() if each.context == context.key]

    def _state(self, column: Column) -> ColumnState:
        rows = [
            (person, grade)
            for grade in self._records.grades.all(column.key)
            if (person := self._people.get(grade.person)) and person.listed.get(column.context) == "student"
        ]
        offered = self._view.offered.get(column.assignment)
        excused = offered.assignment.excused if offered else []
        return ColumnState(
            column,
            offered.assignment.title if offered else column.assignment,
            sum(bool(grade.sent) and not grade.owed and not grade.why_not for _, grade in rows),
            Counter(grade.why_not for person, grade in rows if grade.why_not and column.context in person.studies_in),
            [(person, grade) for person, grade in rows if grade.owed],
            [(person, grade) for person, grade in rows if grade.went_down],
            sum(grade.sent.points > grade.sent.out_of for _, grade in rows if grade.sent),
            [person for person, _ in rows if student_of(person, self._view) in excused],
        )
