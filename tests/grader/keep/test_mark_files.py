"""Markers' work is kept in `marks/`, and belongs to the answer and the points that it was given for."""

import json
import shutil
import subprocess

import pytest

from gabarito.grader import Course, InputError, generate, grade_class, set_comment, set_extra_credit, set_mark, standing
from support.courses import answered, hand_in, make_course, run_cli
from support.notebooks import markdown
from support.plain_course import mark, query

ESSAY = "essay_error_rate"
ITEMS = f'[[item]]\nuse = "split_diagnostic"\npoints = 6\n[[item]]\nuse = "{ESSAY}"\npoints = 4\n'


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("marks"), ITEMS, 2)
    for student in course.roster:
        hand_in(course, student, answered(course, student))
    grade(course)
    return course.root


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded, tmp_path / "course"))


def grade(course, text=None, **options):
    if text:
        (course.root / "assignments/hw.toml").write_text(text)
    return grade_class(course, course.assignment("hw"), jobs=1, **options)


def own(course, student="s001"):
    return standing(course, course.assignment("hw"), student)


def in_formgrader(course, score, comment=None, student="s001"):
    mark(course.root / "gradebook.db", student, ESSAY, score, comment)


def formgrader_shows(course, student="s001"):
    """The essay's mark, extra credit, need of a marker and comment."""
    (row,) = query(
        course.root / "gradebook.db",
        "SELECT g.manual_score, g.extra_credit, g.needs_manual_grade, m.manual_comment FROM submitted_assignment s "
        "JOIN submitted_notebook n ON n.assignment_id = s.id JOIN grade g ON g.notebook_id = n.id "
        "JOIN comment m ON m.notebook_id = n.id JOIN base_cell gc ON gc.id = g.cell_id "
        "JOIN base_cell mc ON mc.id = m.cell_id WHERE s.student_id = ?1 AND gc.name = ?2 AND mc.name = ?2",
        student,
        ESSAY,
    )
    return row


def entries(course):
    return [json.loads(path.read_text()) for path in sorted((course.root / "marks").rglob("*.json"))]


def test_a_lost_gradebook_is_rebuilt_with_marks_credit_and_comments(course):
    in_formgrader(course, 3, "Ótimo.")
    set_extra_credit(course, course.assignment("hw"), "s001", ESSAY, 0.5, by="marker 1")
    assert {(each["field"], each["value"], each["by"].endswith("(formgrader)")) for each in entries(course)} == {
        ("score", 3, True),
        ("comment", "Ótimo.", True),
        ("extra_credit", 0.5, False),
    }
    (course.root / "gradebook.db").unlink()
    assert own(course).total == 9.5
    run = grade(course)
    assert (run.judged, run.changes, formgrader_shows(course)) == (0, [], (3, 0.5, 0, "Ótimo."))
    assert len(entries(course)) == 3


def test_lost_files_come_back_from_the_gradebook(course):
    for score in (1, 2):
        set_mark(course, course.assignment("hw"), "s001", ESSAY, score)
    before = entries(course)
    shutil.rmtree(course.root / "marks")
    assert (own(course).total, entries(course)) == (8, before)


def test_an_old_backup_of_the_gradebook_undoes_no_mark(course):
    in_formgrader(course, 1)
    assert own(course).total == 7
    backup = (course.root / "gradebook.db").read_bytes()
    in_formgrader(course, 2)
    assert own(course).total == 8
    (course.root / "gradebook.db").write_bytes(backup)
    assert (own(course).total, formgrader_shows(course)[0]) == (8, 2)
    in_formgrader(course, None)
    assert own(course).status == "to_mark"


def test_branches_merge_and_a_disagreement_waits_and_a_clone_knows_the_marks(course, tmp_path):
    def git(folder, *arguments):
        identity = ["-c", "user.name=Simulated", "-c", "user.email=simulated@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    def commit(folder):
        git(folder, "add", ".")
        git(folder, "commit", "-m", "Marks")

    git(course.root, "init")
    commit(course.root)
    laptop = Course(shutil.copytree(course.root, tmp_path / "laptop"))
    set_mark(course, course.assignment("hw"), "s001", ESSAY, 1, by="marker 1")
    set_comment(course, course.assignment("hw"), "s002", ESSAY, "Short.")
    set_mark(laptop, laptop.assignment("hw"), "s001", ESSAY, 3, by="marker 2")
    set_mark(laptop, laptop.assignment("hw"), "s002", ESSAY, 2)
    commit(course.root)
    commit(laptop.root)
    git(course.root, "pull", "--no-rebase", "--no-edit", laptop.root)
    disputed, agreed = grade(course).standings
    assert (disputed.total, disputed.items[1].held) == (
        None,
        "markers disagree: marker 1 gave 1 of 4, marker 2 gave 3 of 4",
    )
    assert (agreed.total, formgrader_shows(course, "s002")) == (8, (2, None, 0, "Short."))
    assert formgrader_shows(course) == (None, None, 1, None)
    in_formgrader(course, 3)
    assert own(course).total == 9

    commit(course.root)
    git(tmp_path, "clone", course.root, "ci")
    shutil.copytree(course.root / "submitted", tmp_path / "ci/submitted")
    shutil.copy(course.root / ".gabarito-secret", tmp_path / "ci")
    assert [each.total for each in grade(Course(tmp_path / "ci")).standings] == [9, 8]


def with_added_cell(course):
    notebook = answered(course, "s001")
    notebook["cells"].append(markdown("And one more thing."))
    return notebook


@pytest.mark.parametrize(
    "again",
    [
        lambda course: answered(course, "s001", {ESSAY: "Second thoughts."}),
        lambda course: answered(course, "s001", {ESSAY: ""}),
        with_added_cell,
    ],
    ids=["changed", "blank", "added to"],
)
def test_another_answer_waits_until_the_marked_one_returns(course, again):
    in_formgrader(course, 3, "Good.")
    hand_in(course, "s001", again(course))
    (change,) = grade(course).changes
    assert (change.before, change.after) == (9, 6)
    assert "3 → waiting (the answer changed after" in change.reasons[0]
    for _ in range(2):
        waiting = grade(course, force=True).standings[0]
        assert (waiting.status, waiting.items[1].comment) == ("to_mark", "")
        assert formgrader_shows(course) == (None, None, 1, None)
    in_formgrader(course, 1)
    assert own(course).total == 7
    # The other item has changed as well, so only the essay's own digest can bring its mark back.
    hand_in(course, "s001", answered(course, "s001", {"split_diagnostic": {}}))
    assert (grade(course).standings[0].total, formgrader_shows(course)) == (3, (3, None, 0, "Good."))


def test_a_changed_picture_is_a_changed_answer(course):
    hand_in(course, "s001", answered(course, "s001", {ESSAY: "See ![this](plot.png)."}))
    for picture, total in (("first", 9), ("second", None)):
        hand_in(course, "s001", picture, "plot.png")
        grade(course)
        if total:
            in_formgrader(course, 3)
        assert own(course).total == total


def test_a_mark_for_an_unreadable_file_does_not_pass_to_the_next(course):
    for content, score in (("%PDF-1.7 first", 3), ("%PDF-1.7 second", None)):
        hand_in(course, "s001", content)
        grade(course)
        if score:
            in_formgrader(course, score)
        assert own(course).items[1].score == score


def test_a_mark_stays_with_its_work_when_nbgrader_has_wiped_the_autograded_folder(course):
    for student in course.roster:
        in_formgrader(course, 3, student=student)
    shutil.rmtree(course.root / "autograded")
    hand_in(course, "s001", answered(course, "s001", {ESSAY: "Second thoughts."}))
    assert [each.total for each in grade(course).standings] == [None, 9]


def test_clearing_a_lapsed_mark_accepts_the_automatic_score(course):
    in_formgrader(course, 3)
    hand_in(course, "s001", answered(course, "s001", {ESSAY: ""}))
    grade(course)
    assert set_mark(course, course.assignment("hw"), "s001", ESSAY, None).total == 6


def test_changed_points_rescale_the_mark_and_grade_lists_both_kinds(course):
    for student in course.roster:
        in_formgrader(course, 1, student=student)
    hand_in(course, "s002", answered(course, "s002", {ESSAY: "Second thoughts."}))
    (course.root / "assignments/hw.toml").write_text(ITEMS.replace("4", "10"))
    printed = run_cli(course, "grade", "hw").stdout
    assert f"s001: 7 → 8.5: {ESSAY} 1 → 2.5 (now worth 10, and its mark is rescaled)" in printed
    assert f"Marks rescaled:\n  1 student (s001): {ESSAY} was marked out of 4, and is now worth 10" in printed
    assert f"To be marked again:\n  s002: {ESSAY}: the answer changed after" in printed
    assert formgrader_shows(course)[0] == 2.5
    assert [grade(course, ITEMS.replace("4", points)).standings[0].total for points in ("0", "3", "4")] == [6, 6.75, 7]
    assert len(entries(course)) == 2


def test_nbgraders_total_stays_overridden_after_marks_in_formgrader(course):
    from nbgrader.api import Gradebook

    grade(course, ITEMS + '[[override]]\nstudent = "s001"\nscore = 7\nreason = "appeal"')
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as book:

        def total_after(student, score, extra):
            essay = book.find_grade(ESSAY, "hw", "hw", student)
            essay.manual_score, essay.extra_credit = score, extra
            book.db.commit()
            submission = book.find_submission("hw", student)
            return submission.score - submission.late_submission_penalty

        assert [total_after("s001", *typed) for typed in ((3, None), (0, 1), (None, 2), (4, 2))] == [7] * 4
        assert total_after("s002", 3, None) == 9
        grade(course, ITEMS)
        assert total_after("s001", 1, None) == 7


def test_a_damaged_file_is_named(course):
    set_mark(course, course.assignment("hw"), "s001", ESSAY, 1)
    (path,) = (course.root / "marks").rglob("*.json")
    path.write_text(path.read_text().replace('"value": 1.0', '"value": "0,5"'))
    with pytest.raises(InputError, match=f"{path.name}: damaged"):
        own(course)


def test_full_credit_given_between_generating_and_grading_stays_full(course):
    in_formgrader(course, 1)
    (course.root / "assignments/hw.toml").write_text(ITEMS.replace("4", "10"))
    generate(course, course.assignment("hw"))
    (full_credit,) = query(course.root / "gradebook.db", "SELECT max_score FROM grade_cells WHERE cell_type <> 'code'")
    in_formgrader(course, *full_credit, student="s002")
    assert [each.total for each in grade(course).standings] == [8.5, 16]


def test_changed_points_leave_a_blank_essay_final(course):
    hand_in(course, "s001", answered(course, "s001", {ESSAY: ""}))
    assert grade(course, ITEMS.replace("4", "2.5")).standings[0].total == 6
