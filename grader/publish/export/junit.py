"""Grades and validation findings as JUnit XML, which CI systems show as a test report."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gabarito.grader.course.result import Notice
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.standings import Standing

if TYPE_CHECKING:  # it imports NumPy and the page templates, which a report of grades does without
    from gabarito.exercises.validation import Findings

# XML 1.0 has no way to write the rest, not even escaped.
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_WHOLE_SUBMISSION = {
    "missing": ("skipped", "nothing was handed in"),
    "ungraded": ("skipped", "not graded since the last change"),
    "unreadable": ("failure", "the submission cannot be read"),
}


def grades_junit(assignment_name: str, standings: Iterable[Standing]) -> bytes:
    """JUnit XML with a suite for each student and a case for each item, which passes with full marks.

    Args:
        assignment_name: The name of the report.
        standings: From `standings`, or from the run that `grade_class` returned.

    Example:
        xml = grades_junit(assignment.name, standings(course, assignment))
    """
    report = _add(None, "testsuites", name=assignment_name)
    for each in standings:
        name = f"{assignment_name}.{each.student.id}"
        suite = _add(report, "testsuite", name=name)
        properties = _add(suite, "properties")
        for key, value in {"status": each.status, "score": each.total, "max_score": each.max_score}.items():
            if value is not None:
                _add(properties, "property", name=key, value=str(value))
        notices = _lines(each.result.notices if each.result else [])
        if each.status in _WHOLE_SUBMISSION or not each.items:
            case = _add(suite, "testcase", classname=name, name="submission")
            if each.status in _WHOLE_SUBMISSION:
                outcome, message = _WHOLE_SUBMISSION[each.status]
                _add(case, outcome, notices, message=message, type=each.status)
            continue
        for item in each.items:
            _add_outcome(_add(suite, "testcase", classname=name, name=item.result.id), item)
        if notices:
            _add(suite, "system-out", notices)
    return _document(report)


def findings_junit(findings: "Iterable[Findings]") -> bytes:
    """JUnit XML with a case for each validated item, which passes if the item has no problems.

    Args:
        findings: From `validate_items`.

    Example:
        xml = findings_junit(validate_items(course, ["split_diagnostic"], seeds=2))
    """
    report = _add(None, "testsuites", name="validate")
    suite = _add(report, "testsuite", name="validate")
    for found in findings:
        case = _add(suite, "testcase", classname="validate", name=found.id)
        if found.problems:
            _add(case, "failure", "\n".join(found.problems), message=found.problems[0])
    return _document(report)


def _add_outcome(case: Element, item: ItemStanding) -> None:
    result = item.result
    if item.score is None and result.verdict == "grader_fault":
        _add(case, "error", _lines(result.notices), message="the grader failed", type=result.verdict)
    elif item.score is None:
        _add(case, "skipped", message="waiting for a marker", type=result.verdict)
    elif item.score < item.out_of:
        message = f"{item.score:g} of {result.max_score:g}: {' / '.join(result.mistakes)}".removesuffix(": ")
        _add(case, "failure", _lines(result.notices), message=message, type=result.verdict)


def _lines(notices: list[Notice]) -> str:
    return "\n".join(notice.text for notice in notices)


def _add(parent: Element | None, tag: str, text: str = "", **attributes: str) -> Element:
    clean = {name: _NOT_XML.sub("\ufffd", value) for name, value in attributes.items()}
    element = Element(tag, clean) if parent is None else SubElement(parent, tag, clean)
    element.text = _NOT_XML.sub("\ufffd", text)
    return element


def _document(report: Element) -> bytes:
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for group in (report, *report):
        for attribute, tag in counted.items():
            group.set(attribute, str(len(group.findall(f".//{tag}"))))
    indent(report)
    document: bytes = tostring(report, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
