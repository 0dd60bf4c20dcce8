import random
import re
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import pearsonr

from gabarito.grader import set_mark
from gabarito.grader.assign.notebook import right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.course import Course
from gabarito.grader.publish.report import analyse, write_report
from gabarito.grader.publish.report.corrections import corrections
from gabarito.grader.publish.report.similar_code import Submitted, similar_code
from gabarito.grader.run.grade import grade_class
from support.browser import DESKTOP, PHONE, chromium, opened, overflows
from support.courses import answered, hand_in, make_course, result_of, run_cli, submit

ASSIGNMENT = """
groups = [["s010", "s011"]]

[[item]]
use = "split_diagnostic"
points = 2

[[item]]
id = "drawn"
draw = 1
from = ["impurity_of_node", "tree_cost"]

[[item]]
use = "gini"

[[item]]
use = "true_false"
topic = "impurity"
"""
SIZE = 60
COPIER, SOURCE, CODER, CODE_COPIER, SWAPPED, UNREADABLE, ABSENT = (f"s00{number}" for number in range(1, 8))
UNWEIGHTED = {f"s0{number}" for number in range(20, 32)}
WRONG_KEY = "gini_two_draws/true"
STUB = "def gini(counts):\n    raise NotImplementedError"
ODD = """def gini(counts):
    # </code></pre><script>alert(1)</script>
    pairs, total = 0, int(sum(counts))
    for i, first in enumerate(counts):
        for j, second in enumerate(counts):
            if i != j and first > 0:
                pairs += float(first) * float(second)
    return pairs / total / total
"""
RENAMED = re.sub(r"\b(pairs|total|first|second|i|j)\b", r"my_\1", ODD).replace("#", "# Mine.")


def answers_of(student, sheets, rng):
    """Weaker students slip more, and a slip is some classmate's key. Nobody can do `tree_cost`."""
    diagnostic, drawn, _, block = sheets[student]
    answers, slip = right_answers(sheets[student]), rng.uniform(0, 0.4)
    for name in diagnostic.key():
        if rng.random() < slip:
            answers["split_diagnostic"][name] = rng.choice(list(sheets.values()))[0].key()[name]
    if student in UNWEIGHTED:
        answers["split_diagnostic"] |= {
            name: str(diagnostic.variant.parts[name].mistakes["unweighted"]) for name in ("gini_a", "gini_b")
        }
    if drawn.use == "tree_cost" or rng.random() < slip:
        answers["drawn_1"] = {}
    if rng.random() < slip:
        answers["gini"] = ""
    flip = {"T": "F", "F": "T"}
    answers["true_false"] = {name: flip[key] if rng.random() < slip / 2 else key for name, key in block.key().items()}
    return answers


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("report"), ASSIGNMENT, students=SIZE)
    recorded, rng = Sheets(course, course.assignment("hw")), random.Random(0)
    sheets = {student: recorded.of(student) for student in course.roster}
    planted = {
        COPIER: {"split_diagnostic": sheets[SOURCE][0].key()},
        CODER: {"gini": ODD},
        CODE_COPIER: {"gini": RENAMED},
        "s010": {"split_diagnostic": sheets["s011"][0].key(), "gini": ODD.replace("pairs / total", "pairs // total")},
    }
    for student in sorted(sheets.keys() - {SWAPPED, UNREADABLE, ABSENT, "s011"}):
        submit(course, student, answers_of(student, sheets, rng) | planted.get(student, {}))
    hand_in(course, SWAPPED, answered(course, ABSENT))
    hand_in(course, UNREADABLE, b"")
    (course.root / "assignments/hw.toml").write_text(f'{ASSIGNMENT}keys = {{ "{WRONG_KEY}" = false }}')
    grade_class(course, course.assignment("hw"))
    return course


@pytest.fixture(scope="module")
def findings(graded):
    return analyse(graded, graded.assignment("hw"))


def test_the_figures_agree_with_the_stored_results(graded, findings):
    results = [result for student in graded.roster if (result := result_of(graded, student)) and result.readable]
    # A total that waits for a person is left out.
    totals = [result.score for result in results if all(item.verdict != "manual" for item in result.items)]
    assert findings.distribution.mean == pytest.approx(np.mean(totals))
    assert findings.distribution.bins == np.histogram(totals, bins=10, range=(0, 5))[0].tolist()
    scores = np.array([[item.score for item in result.items] for result in results if result.student != "s011"])
    assert findings.items[0].mean_share == pytest.approx(scores[:, 0].mean() / 2)
    # The classmate's notebook answers another drawn item, which waits for a person.
    scored = np.array([[item.verdict != "manual" for item in each.items] for each in results if each.student != "s011"])
    others = scores[:, 1:].sum(axis=1) / scored[:, 1:].sum(axis=1)
    assert findings.items[0].discrimination == pytest.approx(pearsonr(scores[:, 0], others)[0])
    covariance = np.cov(scores[scored.all(axis=1)].T)
    between_items = (covariance.sum() - covariance.trace()) / 12
    assert findings.reliability.alpha == pytest.approx(16 * between_items / covariance.sum())


def test_a_mistake_made_in_two_parts_counts_its_student_once(findings):
    commonest = findings.mistakes[0]
    assert (commonest.use, commonest.id, commonest.out_of) == ("split_diagnostic", "unweighted", SIZE - 3)
    assert set(commonest.students) >= UNWEIGHTED
    assert len(commonest.students) == len(set(commonest.students))


def test_the_wrong_key_is_the_only_suspect_and_the_advice_mends_it(graded, findings, tmp_path):
    assert [each.id for each in findings.statements if each.suspect] == [WRONG_KEY]
    course = Course(shutil.copytree(graded.root, tmp_path / "course"))
    page = write_report(course, course.assignment("hw")).read_text()
    advice = re.search(r"<code>(keys = .*?)</code>", page)[1].replace("&quot;", '"')
    (course.root / "assignments/hw.toml").write_text(ASSIGNMENT + advice)
    assert len(analyse(course, course.assignment("hw")).concerns["ungraded"]) == SIZE - 1
    grade_class(course, course.assignment("hw"))
    assert not any(each.suspect for each in analyse(course, course.assignment("hw")).statements)


def test_the_harder_item_of_a_draw_is_named(findings):
    assert {each.name for each in findings.harder} - {WRONG_KEY} == {"tree_cost"}


def test_borrowed_answers_are_found_but_not_slips_or_group_work(findings):
    assert {each.student: each.sources for each in findings.borrowings} == {COPIER: [SOURCE], SWAPPED: [ABSENT]}


def test_renamed_code_is_found_and_a_group_counts_once(findings):
    assert [set(each.code) for each in findings.likenesses] == [{CODER, CODE_COPIER, "s010"}]


def test_submissions_that_need_a_person_are_listed(findings):
    listed = {reason: [each.student for each in own] for reason, own in findings.concerns.items()}
    assert (listed["unreadable"], listed["other_student"], listed["missing"]) == ([UNREADABLE], [SWAPPED], [ABSENT])


@pytest.mark.parametrize(
    ("stub", "model", "code"),
    [
        pytest.param(
            STUB, "", ["def gini(counts):\n    return 1 - sum((c / sum(counts)) ** 2 for c in counts)"] * 2, id="short"
        ),
        pytest.param(STUB, ODD, [ODD, RENAMED], id="the model solution"),
        pytest.param(ODD, "", [ODD + "x = 1"] * 2, id="the stub"),
        pytest.param(STUB, "", [ODD, RENAMED] * 3, id="the usual way"),
        pytest.param(STUB, "", [ODD, "(" * 9000, "\0", "'''open", "if x:\n    a\n  b", "x = '\ud800'"], id="broken"),
    ],
)
def test_code_that_is_no_evidence(stub, model, code):
    assert similar_code([Submitted("gini", "", stub, [model], dict(enumerate(code)))]) == []
    assert len(similar_code([Submitted("gini", "", STUB, [], {"a": ODD, "b": RENAMED})])) == 1


def test_the_command_writes_where_asked_and_changes_no_grade(graded, tmp_path):
    before = (graded.root / "gradebook.db").read_bytes()
    run = run_cli(graded, "report", "hw", "--output", tmp_path / "new" / "class.html")
    assert run.returncode == 0, run.stderr
    assert WRONG_KEY in (tmp_path / "new" / "class.html").read_text()
    assert (graded.root / "gradebook.db").read_bytes() == before


def test_a_class_with_no_work_or_one_submission_gets_a_report(tmp_path):
    course = make_course(tmp_path, ASSIGNMENT.replace("groups", "# groups"), language="pt-BR")
    assert "Ainda não há notas" in write_report(course, course.assignment("hw")).read_text()
    hand_in(course, "s001", answered(course, "s001"))
    grade_class(course, course.assignment("hw"))
    page = write_report(course, course.assignment("hw")).read_text()
    assert "<dt>Média</dt><dd><strong>5</strong>" in page
    assert "Sem entrega (2)" in page


def test_the_page_fits_a_phone_and_keeps_code_inert(graded, tmp_path):
    path = write_report(graded, graded.assignment("hw"), tmp_path / "report.html")
    with chromium() as browser:
        for width in (PHONE, DESKTOP):
            with opened(browser, path, width) as page:
                page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
                assert page.locator("script").count() == 0
                assert "<script>alert(1)</script>" in page.locator(".likeness").inner_text()
                assert not overflows(page)


def test_unmarked_work_is_never_a_zero_and_the_figures_match_the_grades(tmp_path):
    toml = 'excused = ["s005"]\n[[item]]\nuse = "true_false"\ntopic = "impurity"\n[[item]]\nuse = "essay_error_rate"'
    course = make_course(tmp_path, toml, students=6)
    assignment, essay = course.assignment("hw"), " ".join(f"word{number}" for number in range(30))
    hand_in(course, "s001", answered(course, "s001", {"essay_error_rate": essay}))
    hand_in(course, "s002", answered(course, "s002", {"essay_error_rate": f"Well: {essay.upper()}!"}))
    submit(course, "s003", {"true_false": {"a": "T"}, "essay_error_rate": " ".join(reversed(essay.split()))})
    submit(course, "s004", {})
    grade_class(course, assignment)
    found = analyse(course, assignment)
    block, unmarked = found.items
    assert (block.mean_share, block.blank) == (pytest.approx((1 + 1 - 0.2 - 0.2) / 4), 1)
    assert (unmarked.mean_share, unmarked.hard, unmarked.waiting) == (None, False, 3)
    assert (found.distribution.mean, found.distribution.max_score) == (0.5, 1)
    assert [each.student for each in found.concerns["missing"]] == ["s006"]
    assert [each.students for each in found.same_texts] == [["s001", "s002"]]
    assert "Still being marked: essay_error_rate." in write_report(course, assignment).read_text()
    for student in ("s001", "s002", "s003"):
        set_mark(course, assignment, student, "essay_error_rate", 1)
    found = analyse(course, assignment)
    assert (found.items[1].mean_share, found.distribution.mean) == (0.75, pytest.approx((2 + 2 + 0.8 + 0) / 4))


def test_two_wrong_keys_in_one_item_get_one_line_that_keeps_earlier_corrections(graded, findings):
    first, second, *_ = (each for each in findings.statements if each.id != WRONG_KEY)
    (correction,) = corrections(graded.assignment("hw"), [replace(each, suspect=True) for each in (first, second)])
    assert tomllib.loads(f"{correction.keys}\n{correction.annulment}") == {
        "keys": {WRONG_KEY: False, first.id: not first.key, second.id: not second.key},
        "annul_statements": [first.id, second.id],
    }
