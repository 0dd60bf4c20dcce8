"""Which items a course's other assignments still grade. A worked solution must not give those away as helpers."""

from collections.abc import Sequence
from functools import cached_property

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.embargo import embargo


class GradedElsewhere:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course, self._name = course, assignment.name

    def hides(self, use: str) -> bool:
        """Whether anybody has yet to get this item's key from another assignment."""
        return any(use in uses for uses in self._under_embargo)

    @cached_property
    def _under_embargo(self) -> list[Sequence[str]]:
        course = self._course
        others = [course.assignment(name) for name in course.assignment_names() if name != self._name]
        # A ready assignment that has no deadline and was never handed out is not part of the course yet.
        in_use = [other for other in others if other.due or course.record_path(other.name).exists()]
        return [slot.uses for other in in_use if embargo(other).hides_keys for slot in other.slots]
