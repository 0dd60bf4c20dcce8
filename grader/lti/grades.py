"""Keeps each column of a platform's gradebook equal to what its students may see.

Nothing tells us that a grade has changed. Each pass works out every total afresh and compares it with what was sent, so
it does not matter whether a marker, a command, git or the clock changed it.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from gabarito.grader.desk.desk import Desk, log
from gabarito.grader.desk.rules import Position
from gabarito.grader.desk.seen import embargo_on
from gabarito.grader.desk.view import Offered, View
from gabarito.grader.keep.standings import Standing
from gabarito.grader.lti.errors import LtiError, Unavailable
from gabarito.grader.lti.matching import student_of
from gabarito.grader.lti.records import NEVER, Column, Grade, Person, Records, Score
from gabarito.grader.lti.services import Services
from gabarito.grader.publish.export.totals import totals
from gabarito.templates.markup import number
from gabarito.templates.phrases import say

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(minutes=15)
_BATCH_SECONDS = 20  # After this long the totals are read again, so that no stale one is sent.


class ColumnPass:
    def __init__(
        self,
        desk: Desk,
        records: Records,
        view: View,
        column: Column,
        services: Services,
        clock: Callable[[], datetime],
    ) -> None:
        self._desk, self._records, self._view, self._column = desk, records, view, column
        self._services, self._clock, self._language = services, clock, view.course.settings.language
        if column.assignment not in view.offered:
            raise LtiError("no_assignment", name=column.assignment)
        self._offered: Offered = view.offered[column.assignment]
        self._standings = {each.student.id: each for each in totals(self._offered.course, self._offered.assignment)}
        self._people = {each.key: each for each in records.people.all() if each.listed.get(column.context) == "student"}

    def run(self) -> bool:
        """Returns whether more is ready to be sent."""
        stored = {each.person: each for each in self._records.grades.all(self._column.key)}
        grades = [self._as_it_should_be(person, stored.get(key)) for key, person in self._people.items()]
        # Moodle deletes the grades of whoever leaves a course, so they are sent again if the person comes back.
        absent = [each.to_send_again() for key, each in stored.items() if key not in self._people]
        self._save([each for each in grades + absent if each != stored.get(each.person)])
        now, began = self._clock(), time.monotonic()
        # What has failed most goes last, so that it holds nothing else up.
        due = sorted((each for each in grades if each.owed and each.not_before <= now), key=lambda each: each.tries)
        for index, grade in enumerate(due):
            if time.monotonic() - began > _BATCH_SECONDS:
                return True
            try:
                self._send(grade)
            except LtiError as error:
                failed = due[index:] if isinstance(error, Unavailable) else [grade]
                pause = min(FIRST_PAUSE * 2 ** min(grade.tries - 1, 10), LONGEST_PAUSE)
                problem = error.told(self._language)
                self._save([replace(each, problem=problem, not_before=self._clock() + pause) for each in failed])
                if isinstance(error, Unavailable):
                    break
        return False

    def _standing(self, person: Person) -> Standing | None:
        is_student = self._column.context in person.studies_in
        return self._standings.get(student_of(person, self._view)) if is_student else None

    def _position(self, standing: Standing) -> Position:
        return self._desk.position(self._offered, standing.student.id, self._clock())

    def _subject(self, person: Person) -> tuple[str, str]:
        return self._column.assignment, person.student

    def _as_it_should_be(self, person: Person, was: Grade | None) -> Grade:
        was = was or Grade(self._column.key, person.key, key=self._column.key + person.key)
        standing, wanted, why_not = self._standing(person), None, ""
        if not standing:
            why_not = "unmatched"
        elif standing.total is None:
            why_not = standing.state
            # Grading is about to give a new total, so the last one stays until then.
            wanted = was.sent if standing.status == "ungraded" and was.sent_for == self._subject(person) else None
        elif self._offered.embargoes.withheld_from_student(standing):
            # A deadline that moves after a total has gone out hides it again, but lets them hand in nothing.
            is_barred = (was.sent or was.before) and self._position(standing).closed == "keys_shown"
            why_not = "barred" if is_barred else "embargo"
        elif standing.max_score:
            wanted = Score(standing.breakdown.shown, standing.max_score)
        grade = replace(was, wanted=wanted, why_not=why_not)
        return grade if wanted == was.wanted else replace(grade, not_before=NEVER, problem="")

    def _send(self, grade: Grade) -> None:
        person, standing = self._people[grade.person], self._standing(self._people[grade.person])
        if grade.wanted and standing:  # A total on the platform counts as seen, like one on our pages.
            embargo_on(self._desk, self._position(standing), standing.result)
        grade.tries += 1
        self._save([grade])
        before = grade.sent if grade.sent and grade.sent != grade.wanted else grade.before
        done = replace(grade, sent=grade.wanted, before=before, sent_at=self._clock(), tries=0, problem="")
        done.sent_for = self._subject(person)
        self._services.post_score(self._column.url, self._score(person, done))
        self._save([done])
        if done.went_down:
            who = standing.student.id if standing else person.name
            log.warning("%s, %s: %s", self._column.assignment, who, _comment(done, "en"))

    def _score(self, person: Person, grade: Grade) -> dict[str, Any]:
        score: dict[str, Any] = {
            "userId": person.user,
            "timestamp": self._clock().isoformat(timespec="milliseconds"),
            "comment": _comment(grade, self._language),
        }
        if grade.sent:
            points = {"scoreGiven": grade.sent.points, "scoreMaximum": grade.sent.out_of}
            return score | points | {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
        # A score with no `scoreGiven` empties the cell.
        if grade.why_not in ("missing", "unmatched"):
            return score | {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
        return score | {"activityProgress": "Submitted", "gradingProgress": "Pending"}

    def _save(self, grades: list[Grade]) -> None:
        if grades:
            with self._records.transaction():
                for each in grades:
                    self._records.grades.put(each)


def written(score: Score, language: str) -> str:
    return f"{number(score.points, language)} / {number(score.out_of, language)}"


def _comment(grade: Grade, language: str) -> str:
    """What the student reads beside a grade that has gone down."""
    if not (grade.before and grade.went_down):
        return ""
    now = written(grade.sent, language) if grade.sent else ""
    return say("lti.lowered" if now else "lti.withdrawn", language, before=written(grade.before, language), now=now)
