"""Gabarito's Python API: all that the command line does, and what a server needs.

    from gabarito.grader import Course, grade_class, standings

    course = Course("path/to/course")
    assignment = course.assignment("hw")
    grade_class(course, assignment)
    print([each.total for each in standings(course, assignment)])

The examples in the functions' docstrings start from such a `course` and `assignment`. Bad input raises `InputError`.

The subpackages follow the path of a submission: assign, collect, decode, execute, judge, keep, publish. `course` is
what they all read, `run` drives them over a class, `api` combines them, and `cli` is the command line.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# A name's module is imported when the name is first used, so that `gabarito --help` stays instant. No name may be that
# of a subpackage, such as `collect`, because importing the subpackage would replace it.
_NAMES_BY_MODULE = {
    "gabarito.errors": ["InputError"],
    "gabarito.grader.api.authoring": ["list_items", "new_item", "preview_item", "validate_items"],
    "gabarito.grader.api.checking": ["check_notebook"],
    "gabarito.grader.api.collecting": [
        "collect_answer_sheet",
        "collect_marks_sheet",
        "are_scans",
        "collect_scans",
        "collect_submissions",
        "is_answer_sheet",
    ],
    "gabarito.grader.api.creating": ["create_course"],
    "gabarito.grader.api.demo": ["run_demo"],
    "gabarito.grader.api.doctor": ["check_machine"],
    "gabarito.grader.api.exporting": ["export"],
    "gabarito.grader.api.handing_out": ["hand_out"],
    "gabarito.grader.api.practising": ["write_practice_site"],
    "gabarito.grader.api.renaming": ["rename_student"],
    "gabarito.grader.api.reporting": ["write_report"],
    "gabarito.grader.assign.generate": ["generate"],
    "gabarito.grader.course.assignment": ["Assignment"],
    "gabarito.grader.course.course": ["Course"],
    "gabarito.grader.course.new_item": ["item_kinds"],
    "gabarito.grader.execute.sandbox": ["CannotConfine"],
    "gabarito.grader.keep.item_standing": ["ItemStanding"],
    "gabarito.grader.keep.marking": ["set_comment", "set_extra_credit", "set_mark"],
    "gabarito.grader.keep.standings": ["Standing", "standing", "standings"],
    "gabarito.grader.keep.total": ["Breakdown"],
    "gabarito.grader.publish.export.formats": ["EXPORT_FORMATS"],
    "gabarito.grader.publish.export.junit": ["findings_junit", "grades_junit"],
    "gabarito.grader.publish.feedback": ["without_feedback", "write_feedback"],
    "gabarito.grader.run.grade": ["Run", "grade_class"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from gabarito.errors import InputError as InputError
    from gabarito.grader.api.authoring import list_items as list_items
    from gabarito.grader.api.authoring import new_item as new_item
    from gabarito.grader.api.authoring import preview_item as preview_item
    from gabarito.grader.api.authoring import validate_items as validate_items
    from gabarito.grader.api.checking import check_notebook as check_notebook
    from gabarito.grader.api.collecting import are_scans as are_scans
    from gabarito.grader.api.collecting import collect_answer_sheet as collect_answer_sheet
    from gabarito.grader.api.collecting import collect_marks_sheet as collect_marks_sheet
    from gabarito.grader.api.collecting import collect_scans as collect_scans
    from gabarito.grader.api.collecting import collect_submissions as collect_submissions
    from gabarito.grader.api.collecting import is_answer_sheet as is_answer_sheet
    from gabarito.grader.api.creating import create_course as create_course
    from gabarito.grader.api.demo import run_demo as run_demo
    from gabarito.grader.api.doctor import check_machine as check_machine
    from gabarito.grader.api.exporting import export as export
    from gabarito.grader.api.handing_out import hand_out as hand_out
    from gabarito.grader.api.practising import write_practice_site as write_practice_site
    from gabarito.grader.api.renaming import rename_student as rename_student
    from gabarito.grader.api.reporting import write_report as write_report
    from gabarito.grader.assign.generate import generate as generate
    from gabarito.grader.course.assignment import Assignment as Assignment
    from gabarito.grader.course.course import Course as Course
    from gabarito.grader.course.new_item import item_kinds as item_kinds
    from gabarito.grader.execute.sandbox import CannotConfine as CannotConfine
    from gabarito.grader.keep.item_standing import ItemStanding as ItemStanding
    from gabarito.grader.keep.marking import set_comment as set_comment
    from gabarito.grader.keep.marking import set_extra_credit as set_extra_credit
    from gabarito.grader.keep.marking import set_mark as set_mark
    from gabarito.grader.keep.standings import Standing as Standing
    from gabarito.grader.keep.standings import standing as standing
    from gabarito.grader.keep.standings import standings as standings
    from gabarito.grader.keep.total import Breakdown as Breakdown
    from gabarito.grader.publish.export.formats import EXPORT_FORMATS as EXPORT_FORMATS
    from gabarito.grader.publish.export.junit import findings_junit as findings_junit
    from gabarito.grader.publish.export.junit import grades_junit as grades_junit
    from gabarito.grader.publish.feedback import without_feedback as without_feedback
    from gabarito.grader.publish.feedback import write_feedback as write_feedback
    from gabarito.grader.run.grade import Run as Run
    from gabarito.grader.run.grade import grade_class as grade_class
else:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return __all__
