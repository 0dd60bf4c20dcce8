import json
import re

import pytest

from gabarito.grader import set_comment, set_mark
from gabarito.grader.keep.database import transaction
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.run.grade import grade_class
from support.browser import DESKTOP, PHONE, chromium, opened, overflows
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli, run_program, submit
from support.feedback import (
    ABSENT,
    BLANK,
    MARKUP,
    MISTAKEN,
    RIGHT,
    UNREADABLE,
    graded_course,
    publish,
    section,
    words,
)
from support.notebooks import code, markdown


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def mark(course, student, cell, column, value, table="grade"):
    with transaction(course.layout, write=True) as database:
        database.run(
            f"UPDATE {table} SET {column} = :value WHERE cell_id IN (SELECT id FROM base_cell WHERE name = :cell) AND "
            "notebook_id IN (SELECT n.id FROM submitted_notebook n JOIN submitted_assignment s "
            "ON s.id = n.assignment_id WHERE s.student_id = :student)",
            [{"value": value, "cell": cell, "student": student}],
        )


def test_a_page_opens_with_the_score_and_the_costliest_mistake(course):
    summary = words(section(publish(course)[MISTAKEN], "summary"))
    result, entropy = result_of(course, MISTAKEN), questions_of(course, MISTAKEN)[2]
    assert f"Your score so far {half_up(result.score):g} / 10" in summary
    assert summary.split("What to study next ")[1].startswith(entropy.title)
    assert entropy.item.mistake_text(result.items[2].mistake, "en")[:20] in summary


def test_penalties_and_the_floor_come_with_their_arithmetic(course):
    pages = publish(course)
    late = words(pages[MISTAKEN].read_text())
    assert "2 h 30 min late" in late
    assert "Late: 10% of 10 −1 Total" in late
    blank = words(pages[BLANK].read_text())
    assert "Points earned 0 Blanks in question 2 −0.2 A total never goes below zero +0.2 Total 0" in blank
    assert "20% × 1 = 0.2" in blank


def test_the_figures_on_a_page_add_up_and_a_block_loses_no_more_than_its_points(tmp_path):
    essays = "".join(f'[[item]]\nuse = "essay_error_rate"\nid = "{id}"\npoints = 4\n' for id in "ab")
    course = make_course(tmp_path, f'{essays}[[item]]\nuse = "true_false"\ntopic = "impurity"', 1)
    hand_in(course, RIGHT, answered(course, RIGHT, {"true_false": {"a": "T"}}))
    assignment = course.assignment("hw")
    grade_class(course, assignment)
    for marks, expected in (
        ((3.775, 0), "Points earned 3.78 Blanks in question 3 −0.2 Total 3.58"),
        ((3.125, 3.125), "Points earned 6.26 Blanks in question 3 −0.2 Rounding −0.01 Total 6.05"),
    ):
        for id, score in zip("ab", marks, strict=True):
            set_mark(course, assignment, RIGHT, id, score)
        summary = words(section(write_feedback(course, assignment)[0], "summary"))
        assert expected in summary
        assert "1 point lost, plus a deduction of 0.2" in summary
    # The command line counts the marks too.
    (course.root / "assignments/hw.toml").write_text(
        f"{(course.root / 'assignments/hw.toml').read_text()}\nannul = true"
    )
    told = run_cli(course, "grade", "hw", "--student", RIGHT).stdout
    assert ("7.25 / 9" in told, f"{RIGHT}: 6.05 → 7.25" in told) == (True, True)


def test_one_students_page_is_written_without_touching_the_others(course):
    pages = publish(course)
    pages[RIGHT].unlink()
    assert write_feedback(course, course.assignment("hw"), students=[RIGHT]) == [pages[RIGHT]]
    assert all(path.exists() for path in pages.values())


def test_overrides_marks_and_comments_are_explained(course):
    mark(course, RIGHT, "essay_error_rate", "manual_score", 0.5)
    mark(course, RIGHT, "essay_error_rate", "manual_comment", "Give an <example>.", table="comment")
    mark(course, RIGHT, "entropy_check", "extra_credit", 0.25)
    overrides = (
        f'[[override]]\nstudent = "{RIGHT}"\nitem = "grow_tree"\nscore = 1\nreason = "Agreed in class"\n'
        f'[[override]]\nstudent = "{MISTAKEN}"\nscore = 7\nreason = "Oral exam"'
    )
    pages = publish(course, tables=overrides)
    assert "Your score 7.75 / 10" in words(section(pages[RIGHT], "summary"))
    assert "Extra credit: 3 + 0.25 = 3.25." in words(section(pages[RIGHT], "item-3"))
    assert "from 3 to 1: Agreed in class" in words(section(pages[RIGHT], "item-4"))
    assert "Partly correct 0.5 / 1" in words(section(pages[RIGHT], "item-5"))
    assert "Give an <example>." in words(section(pages[RIGHT], "item-5"))
    overridden = words(section(pages[MISTAKEN], "summary"))
    earned, change = re.search(
        r"Points earned (\S+) Set by your instructor: Oral exam (\S+) Total 7", overridden
    ).groups()
    assert float(earned) + float(change) == pytest.approx(7)


def test_an_unreadable_submission_is_not_shown_as_a_zero(course):
    page = words(publish(course)[UNREADABLE].read_text())
    assert "Your score – / 10" in page
    assert "is a PDF" in page
    assert "Blank" not in page


def test_a_block_follows_the_policy_and_the_instructors_corrections(tmp_path):
    toml = 'release_keys = true\n[[item]]\nuse = "true_false"\ntopic = "impurity"\npoints = 2\n'
    course = make_course(tmp_path, toml, students=1, files={"course.toml": 'true_false_policy = "per_blank"'})
    (block,) = questions_of(course, RIGHT)
    annulled, corrected, *_ = block.statements
    submit(course, RIGHT, {"true_false": block.key() | {"a": "", "b": str(not corrected.truth), "c": ""}})
    (course.root / "assignments/hw.toml").write_text(
        f'{toml}annul_statements = ["{annulled.id}"]\nkeys = {{ "{corrected.id}" = {json.dumps(not corrected.truth)} }}'
    )
    grade_class(course, course.assignment("hw"))
    item = section(write_feedback(course, course.assignment("hw"))[0], "item-1")
    assert re.findall(r'class="badge \w+">([^<]+)', item)[1:] == ["Annulled", "Correct", "Blank", "Correct"]
    assert "2 × (100% − 1 × 20%) = 1.6" in words(item)
    assert "The key of this statement was corrected." in words(item)


def test_a_fault_is_no_zero_and_its_cause_stays_with_the_instructor(course):
    path = course.layout.folder("autograded", "hw", RIGHT) / "result.json"
    result = json.loads(path.read_text())
    cause = {"id": "grader_fault", "text": "rejects its own answer 0.6931"}
    result["items"][2] |= {"verdict": "grader_fault", "score": 0, "task": None, "notices": [cause]}
    path.write_text(json.dumps(result))
    item = words(section(publish(course)[RIGHT], "item-3"))
    assert "Grader's fault – / 3" in item
    assert "rejects" not in item


def test_a_value_stored_cut_short_is_shown_as_it_is(course):
    path = course.layout.folder("autograded", "hw", MISTAKEN) / "result.json"
    result = json.loads(path.read_text())
    result["items"][3]["task"]["returned"] = '{"counts": [1, NaN, '
    path.write_text(json.dumps(result))
    assert 'returned {"counts": [1, NaN,' in words(section(publish(course)[MISTAKEN], "item-4"))


def test_only_our_stale_pages_are_removed(course):
    pages = publish(course)
    assert ABSENT not in pages
    foreign = pages[RIGHT].with_name("marker's notes.html")
    foreign.write_text("<p>Kept.</p>")
    submit(course, RIGHT, {})
    run = run_cli(course, "feedback", "hw")
    assert run.returncode == 0
    assert "Wrote 4 feedback pages" in run.stdout
    assert "No page for 1 submission" in run.stdout
    assert not pages[RIGHT].exists()
    assert foreign.exists()


def test_nbgrader_releases_the_page(course, tmp_path):
    page = publish(course)[MISTAKEN]
    (exchange := tmp_path / "exchange").mkdir()
    options = [f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}", "--course=trees"]
    run = run_program(course, "nbgrader", "release_feedback", "hw", f"--student={MISTAKEN}", *options)
    assert run.returncode == 0, run.stderr
    assert [path.read_bytes() for path in exchange.rglob("*.html")] == [page.read_bytes()]


def test_students_text_is_inert_and_fits_a_phone(course, browser):
    with opened(browser, publish(course, "release_keys = true")[MARKUP], PHONE) as page:
        assert page.locator("script, img, a[href]:not([href^='#'])").count() == 0
        for item in range(1, 6):
            assert "<img src=x onerror=alert(1)>" in page.locator(f"#item-{item}").inner_text()
        assert not overflows(page)


def test_a_page_in_portuguese_has_maths_and_both_trees_and_works_by_keyboard(tmp_path, browser):
    path = publish(graded_course(tmp_path, "pt-BR"), "release_keys = true")[MISTAKEN]
    for width in (PHONE, DESKTOP):
        with opened(browser, path, width) as page:
            assert re.match(r"\d,\d+ / 10", page.locator(".total").inner_text())
            assert page.locator("#item-1 math").first.bounding_box()["width"] > 20
            assert page.locator("#item-4 .pair svg").count() == 2
            assert not overflows(page)
            page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            page.wait_for_url("**#item-3")


def test_an_unreadable_file_with_a_total_set_by_hand_is_neither_praised_nor_pending(tmp_path):
    override = '[[override]]\nstudent = "s001"\nscore = 0.5\nreason = "Marked from the PDF"'
    course = make_course(tmp_path, f'[[item]]\nuse = "split_diagnostic"\n{override}', 1)
    hand_in(course, "s001", "%PDF-1.7")
    grade_class(course, course.assignment("hw"))
    (path,) = write_feedback(course, course.assignment("hw"))
    text = path.read_text()
    assert ("Marked from the PDF" in text, "Well done" in text, "To be marked" in text) == (True, False, False)


def test_a_failing_input_is_said_to_fail_alone_only_if_it_does(tmp_path):
    toml = '[[item]]\nuse = "gini"\ncpu_seconds = 0.3'
    course = make_course(tmp_path, toml, 3)
    stateful = "def gini(counts, seen=[]):\n    seen.append(1)\n    p = np.array(counts) / sum(counts)\n"
    submit(course, "s001", {"gini": f"{stateful}    return 1 - p @ p + len(seen) - 1"})
    submit(course, "s002", {"gini": "def gini(counts):\n    while True: pass"})
    submit(course, "s003", {"gini": "def gini(counts):\n    return 7"})
    grade_class(course, course.assignment("hw"))
    pages = [words(path.read_text()) for path in write_feedback(course, course.assignment("hw"))]
    headings = ("failed after earlier calls", "working on when it was stopped", "smallest input on which it fails")
    assert [[heading for heading in headings if heading in page] for page in pages] == [[each] for each in headings]


def test_a_task_that_still_fails_with_right_prerequisites_says_so_and_shows_no_case(tmp_path):
    toml = '[[item]]\nuse = "base"\n[[item]]\nuse = "built"'
    items = """
from gabarito.exercises import task
cases = lambda rng: {"ordinary": [(1,), (2,)], "negative": [(-3,)]}
@task(cases=cases)
def base(x): return 2 * x
@task(cases=cases, needs=[base])
def built(x): return 2 * x + 1
"""
    texts = "".join(f'[{id}.en]\ntitle = "{id}"\nstatement = "Write it."\n' for id in ("base", "built"))
    course = make_course(tmp_path, toml, 1, files={"items/own.py": items, "items/own.toml": texts})
    submit(course, RIGHT, {"base": "def base(x): return 0", "built": "def built(x): return base(abs(x)) + 1"})
    grade_class(course, course.assignment("hw"))
    item = words(section(write_feedback(course, course.assignment("hw"))[0], "item-2"))
    assert ("0.5 / 1" in item, "a mistake of its own" in item, "built(-3)" in item) == (True, True, False)


def test_an_essay_is_typeset_with_its_pictures_its_added_cells_and_the_comment(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "essay_error_rate"', 1)
    notebook = answered(course, RIGHT, {"essay_error_rate": "**Since** $a<b$ and `x<y`: ![mine](attachment:a.png)"})
    notebook["cells"][-1]["attachments"] = {"a.png": {"image/png": "AAAA"}}
    notebook["cells"] += [markdown("More: $\\frac12$"), code("print(1 < 2)")]
    hand_in(course, RIGHT, notebook)
    assignment = course.assignment("hw")
    grade_class(course, assignment)
    set_comment(course, assignment, RIGHT, "essay_error_rate", r"Try \(\sqrt2\), *briefly*.")
    item = section(write_feedback(course, assignment)[0], "item-1")
    wanted = ["<strong>Since", "x&lt;y", 'src="data:image/png;base64,AAAA"', "<mfrac>", "print(1 &lt; 2)", "<msqrt>"]
    assert [each for each in wanted if each not in item] == []
    assert "$" not in item


def test_nbgraders_generate_feedback_writes_our_page(course):
    page = publish(course, "resubmission = true")[MISTAKEN]
    ours = page.read_text()
    run = run_program(course, "nbgrader", "generate_feedback", "hw", "--force", f"--student={MISTAKEN}")
    assert run.returncode == 0, run.stderr
    assert page.read_text() == ours
    # Without our exporter, as in the config of 0.1.0, nbgrader's page is refused while it would give a key away.
    config = course.root / "nbgrader_config.py"
    config.write_text(re.sub(r"c.GenerateFeedback.exporter_class.*", "", config.read_text()))
    run = run_program(course, "nbgrader", "generate_feedback", "hw", "--force", f"--student={MISTAKEN}")
    assert ("until keys are released" in run.stderr, page.exists()) == (True, False)
