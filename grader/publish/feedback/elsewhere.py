"""Which items a course's other assignments still grade. A worked solution must not give those away."""

from collections.abc import Sequence
from functools import cached_property

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo
from gabarito.grader.kinds.question import Question


class GradedElsewhere:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course, self._name = course, assignment.name

    def hides(self, use: str) -> bool:
        """Whether anybody has yet to get this item's key from another assignment."""
        return any(embargo(other).hides_keys for other, _ in self._using(use))

    def is_open(self, question: Question, student: str) -> bool:
        """Whether the student can still hand in, for another assignment, an answer that this key would give them."""
        return not question.has_personal_key and any(
            embargo(other, groups.get(student, [student])).hides_telling_scores
            for other, groups in self._using(question.use)
            if student not in other.excused
        )

    def sharing_a_key(self, question: Question) -> list[str]:
        """The other assignments in which a student's score would tell them this question's key, and the reverse."""
        is_telling = question.score_reveals_key and not question.has_personal_key and bool(question.key())
        return [other.name for other, _ in self._using(question.use)] if is_telling else []

    def _using(self, use: str) -> Sequence[tuple[Assignment, dict[str, list[str]]]]:
        return [(other, groups) for other, groups in self._others if any(use in slot.uses for slot in other.slots)]

    @cached_property
    def _others(self) -> list[tuple[Assignment, dict[str, list[str]]]]:
        course = self._course
        others = [course.assignment(name) for name in course.assignment_names() if name != self._name]
        # A ready assignment that has no deadline and was never handed out is not part of the course yet.
        return [(each, course.groups(each)) for each in others if each.due or course.record_path(each.name).exists()]
