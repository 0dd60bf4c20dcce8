"""Writes the class report."""

from functools import wraps
from pathlib import Path

from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.outputs import check_output
from gabarito.grader.publish import report


@wraps(report.write_report)
def write_report(course: Course, assignment: Assignment, output: Path | str | None = None) -> Path:
    if output:
        check_output(Path(output), course)
    return report.write_report(course, assignment, output)
