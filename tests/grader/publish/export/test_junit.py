from xml.etree.ElementTree import fromstring

from hypothesis import example, given, settings
from hypothesis import strategies as st

from gabarito.exercises.validation import Findings
from gabarito.grader.course.result import ItemResult, Notice, Result
from gabarito.grader.course.roster import Student
from gabarito.grader.keep.item_standing import ItemStanding
from gabarito.grader.keep.standings import Standing
from gabarito.grader.keep.total import Breakdown
from gabarito.grader.publish.export.junit import findings_junit, grades_junit


def item(id, verdict, score, text=""):
    result = ItemResult(id=id, score=0, max_score=2, verdict=verdict, kind="task", notebook="hw", cell=id)
    result.notices = [Notice("any", text)]
    return ItemStanding(result, score)


def student(id, status, *items, total=None, text=""):
    result = Result(assignment="hw", student=id, variant_of=id, notices=[Notice("any", text)]) if items else None
    return Standing(Student(id), status, 6, total, result=result, breakdown=Breakdown(items))


def outcomes(report):
    return {(c.get("classname"), c.get("name")): [child.tag for child in c] for c in report.iter("testcase")}


def test_each_state_has_its_own_outcome():
    graded = [item("a", "correct", 2), item("b", "partial", 1), item("c", "manual", 2)]
    standings = [
        student("s1", "graded", *graded, total=5.0),
        student("s2", "fault", item("a", "grader_fault", None, "a bug"), item("c", "manual", None)),
        student("s3", "missing"),
        student("s4", "ungraded"),
        student("s5", "unreadable", item("a", "error", None), text="hw.ipynb is a PDF"),
        student("s6", "graded", total=4.0),
    ]
    report = fromstring(grades_junit("hw", standings))
    assert outcomes(report) == {
        ("hw.s1", "a"): [],
        ("hw.s1", "b"): ["failure"],
        ("hw.s1", "c"): [],
        ("hw.s2", "a"): ["error"],
        ("hw.s2", "c"): ["skipped"],
        ("hw.s3", "submission"): ["skipped"],
        ("hw.s4", "submission"): ["skipped"],
        ("hw.s5", "submission"): ["failure"],
        ("hw.s6", "submission"): [],
    }
    assert [report.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["9", "2", "1", "3"]
    assert [each.get("value") for each in report.findall(".//property[@name='score']")] == ["5.0", "4.0"]
    assert report.findtext(".//error") == "a bug"
    assert report.findtext(".//failure[@type='unreadable']") == "hw.ipynb is a PDF"


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.text(st.characters()))
@example("\x00\x1b[31m\ud800\uffff]]></failure><error/>&")
def test_any_text_stays_text(text):
    standing = student(text, "graded", item(text, "wrong", 0, text), total=0, text=text)
    for document in (grades_junit(text, [standing]), findings_junit([Findings(text, 1, [text])])):
        assert list(outcomes(fromstring(document)).values()) == [["failure"]]


def test_findings_fail_with_every_problem():
    report = fromstring(findings_junit([Findings("good", 5), Findings("bad", 5, ["não & <um>", "two"])]))
    assert outcomes(report) == {("validate", "good"): [], ("validate", "bad"): ["failure"]}
    assert report.findtext(".//failure") == "não & <um>\ntwo"
