import csv
import json
import re
import shutil
from datetime import datetime
from string import ascii_lowercase

import openpyxl
import pytest

from gabarito.errors import InputError
from gabarito.grader import grade_class, rename_student, set_mark, standing, standings
from gabarito.grader.assign.generate import generate
from gabarito.grader.collect.paper import collect_paper
from gabarito.grader.course.course import Course
from gabarito.grader.decode.answers import find_answers
from gabarito.grader.decode.notebook import read_notebook
from gabarito.grader.publish.export.term import read_term
from support.courses import answered, hand_in, make_course, questions_of, run_cli
from support.paper import EXAM, print_exam, type_in


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("paper"), EXAM, students=4)
    print_exam(course)
    return course.root


@pytest.fixture
def course(printed, tmp_path):
    return Course(shutil.copytree(printed, tmp_path / "course"))


@pytest.fixture
def sheet(course):
    return course.collected_folder("hw") / "answers.xlsx"


def right_row(course, student):
    return {
        f"{number}{letter}": key
        for number, question in enumerate(questions_of(course, student), 1)
        for letter, key in zip(ascii_lowercase, question.key().values(), strict=False)
    }


def collect(course, path):
    return "\n".join(collect_paper(course, course.assignment("hw"), path))


def notebook(course, student):
    return course.layout.folder("submitted", "hw", student) / "hw.ipynb"


def typed(course, student):
    asked = [question.asked() for question in questions_of(course, student)]
    return find_answers(read_notebook(notebook(course, student).read_bytes()), asked).typed


def test_a_typed_sheet_is_graded_by_the_usual_rules(course, sheet):
    type_in(
        sheet,
        {
            "s001": right_row(course, "s001") | {"3 mark": "2,5", "4 mark": 2},
            "s002": right_row(course, "s002") | {"1a": "?", "2d": "-", "3 mark": "0"},
            "s003": {"1a": "-", "3 mark": "-", "4 mark": "0"},
        },
    )
    collected = run_cli(course, "collect", "hw", sheet)
    assert "absent: s004" in collected.stdout and "'?' in 1a" in collected.stdout, collected.stderr
    assert "task or an essay: s002" in collected.stdout
    graded = run_cli(course, "grade", "hw")
    assert graded.returncode == 0, graded.stderr
    scores = [[item.score for item in each.items] for each in standings(course, course.assignment("hw"))]
    assert scores == [[7, 1, 2.5, 2], [6, -0.2, 0, None], [0, -0.2, 0, 0], []]
    assert not notebook(course, "s004").parent.exists()


def test_a_csv_from_a_brazilian_excel_reads_the_same(course, sheet, tmp_path):
    type_in(sheet, {"s001": right_row(course, "s001") | {"1a": "0,25", "1b": "1/4", "3 mark": "1,5"}})
    collect(course, sheet)
    expected = notebook(course, "s001").read_bytes(), course.collected("hw").paper_marks
    notebook(course, "s001").unlink()
    rows = [list(reversed(row)) for row in openpyxl.load_workbook(sheet).worksheets[0].values]
    rows[0][-3:] = ["Versão", "Nome", "Matrícula"]
    with open(tmp_path / "respostas.csv", "w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Prova 1"], [], rows[0], *reversed(rows[1:])])
    collect(course, tmp_path / "respostas.csv")
    assert (notebook(course, "s001").read_bytes(), course.collected("hw").paper_marks) == expected
    assert typed(course, "s001")["split_diagnostic"]["err_b"] == "1/4"
    assert expected[1] == {"s001": {"best_split": 1.5, "essay_identifier_gain": None}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"1a": datetime(2027, 1, 4)}, "column 1a: .* is a date"),
        ({"1a": "04/jan"}, "is a date"),
        ({"1a": "#VALUE!"}, "cannot be an answer"),
        ({"3 mark": "3.5"}, "from 0 to 3"),
        ({"3 mark": "-1"}, "from 0 to 3"),
        ({"4 mark": "1/2"}, "from 0 to 2"),
        ({"1a": "1", "variant": "BBBBBB"}, "not that of s002"),
        ({"1a": "1", "variant": None}, "code of s002 is missing"),
        ({"1a": "1", "id": "nobody"}, "'nobody' is not a student"),
        ({"1a": "1", "id": "s001"}, "second filled row for s001"),
        ({"1a": "1", "id": "s003"}, "is the exam of s002, not of s003"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_collected(course, sheet, row, cause):
    type_in(sheet, {"s001": {"1a": "0.5"}, "s002": row})
    with pytest.raises(InputError, match=rf"answers\.xlsx: row 3: .*{cause}"):
        collect(course, sheet)
    assert not notebook(course, "s001").exists() and not course.collected("hw").paper_marks


def test_a_missing_column_and_an_unfilled_sheet_are_refused(course, sheet):
    with pytest.raises(InputError, match="no answer is typed"):
        collect(course, sheet)
    type_in(sheet, {"s001": {"1a": "0.5"}})
    book = openpyxl.load_workbook(sheet)
    book.worksheets[0].delete_cols(5)
    book.save(sheet)
    with pytest.raises(InputError, match="the column '1b' is missing"):
        collect(course, sheet)


def test_answers_to_a_redrawn_item_are_refused(course, sheet):
    type_in(sheet, {"s001": right_row(course, "s001")})
    path = course.assignment("hw").path
    path.write_text(EXAM.replace('topic = "impurity"', 'topic = "entropy"'))
    generate(course, course.assignment("hw"), redraw=["true_false"])
    with pytest.raises(InputError, match="redrawn after printing"):
        collect(course, sheet)


def test_a_real_submission_is_never_replaced(course, sheet):
    type_in(sheet, {"s001": {"1a": "0.5"}, "s002": {"1a": "0.5"}})
    before = hand_in(course, "s001", answered(course, "s001")).read_bytes()
    assert "s001: row not used" in collect(course, sheet)
    after = hand_in(course, "s002", answered(course, "s002")).read_bytes()
    assert "s002: row not used" in collect(course, sheet)
    assert [notebook(course, id).read_bytes() for id in ("s001", "s002")] == [before, after]
    assert course.collected("hw").paper_marks == {}


def test_collecting_again_corrects_and_withdraws_but_another_copy_only_adds(course, sheet, tmp_path):
    other = shutil.copy(sheet, tmp_path / "other.xlsx")
    type_in(sheet, {"s001": {"1a": "0.5"}, "s002": {"1a": "0.5"}})
    type_in(other, {"s003": {"1a": "0.5"}})
    collect(course, sheet)
    assert "absent: s004." in collect(course, other)
    type_in(sheet, {"s001": {"1a": '"0.6"\n'}, "s002": {"1a": None}})
    assert "withdrawn: s002" in collect(course, sheet)
    assert typed(course, "s001")["split_diagnostic"] == {"err_a": "0.6"}
    assert (
        course.layout.students_in("submitted", "hw") == sorted(course.collected("hw").paper_marks) == ["s001", "s003"]
    )


def test_typists_sheets_are_merged_by_cell(course, sheet, tmp_path):
    other = shutil.copy(sheet, tmp_path / "other.xlsx")
    type_in(sheet, {"s001": {"1a": "0.5", "1b": "0.1", "3 mark": "1"}})
    type_in(other, {"s001": {"4 mark": "2"}})
    collect(course, sheet)
    assert "s001" not in collect(course, other)
    assert typed(course, "s001")["split_diagnostic"] == {"err_a": "0.5", "err_b": "0.1"}
    assert course.collected("hw").paper_marks["s001"] == {"best_split": 1, "essay_identifier_gain": 2}

    type_in(other, {"s001": {"1a": "0.6"}})
    for path in (other, sheet):
        assert "1a is '0.5' in collected/hw/answers.xlsx and '0.6' in" in collect(course, path)
        assert typed(course, "s001")["split_diagnostic"]["err_a"] == "0.6"

    type_in(sheet, {"s001": {"1a": None, "1b": None, "3 mark": None}, "s002": {"1a": "-"}})
    assert "s001: 1b was '0.1', and is now ''" in collect(course, sheet)
    assert typed(course, "s001")["split_diagnostic"] == {"err_a": "0.6"}
    assert course.collected("hw").paper_marks["s001"] == {"best_split": None, "essay_identifier_gain": 2}


def test_a_sheet_is_merged_with_an_exam_that_the_first_release_collected(course, sheet, tmp_path):
    other = shutil.copy(sheet, tmp_path / "other.xlsx")
    type_in(sheet, {"s001": right_row(course, "s001") | {"3 mark": "1,5"}})
    type_in(other, {"s001": {"4 mark": "2"}})
    collect(course, sheet)
    before, stored = typed(course, "s001"), sheet.with_name("paper.json")
    digests = json.loads(stored.read_text())["s001"]["digests"]
    stored.write_text(json.dumps({"s001": {"source": str(sheet), "digests": digests}}))
    collect(course, other)
    assert typed(course, "s001") == before
    assert course.collected("hw").paper_marks["s001"] == {"best_split": 1.5, "essay_identifier_gain": 2}


def test_drawn_items_have_their_own_boxes(tmp_path):
    drawn = '[[item]]\nid = "one"\ndraw = 1\nfrom = ["split_diagnostic", "gini"]\n'
    course = make_course(tmp_path, drawn, students=6, language="pt-BR")
    sheet = print_exam(course)[2]
    by_item = {questions_of(course, id)[0].use: id for id in course.roster}
    typist, coder = by_item["split_diagnostic"], by_item["gini"]
    type_in(sheet, {typist: right_row(course, typist), coder: {"1 nota": "0,5"}})
    collect(course, sheet)
    assert typed(course, typist) == {"one_1": questions_of(course, typist)[0].key()}
    assert course.collected("hw").paper_marks == {typist: {}, coder: {"one_1": 0.5}}
    type_in(sheet, {coder: {"1a": "0,5"}})
    with pytest.raises(InputError, match="has no box '1a'"):
        collect(course, sheet)


def test_a_sheet_from_before_a_rename_is_collected(course, sheet):
    type_in(sheet, {"s001": right_row(course, "s001")})
    course = rename_student(course, "s001", "a1")
    collect(course, sheet)
    assert course.layout.students_in("submitted", "hw") == ["a1"]


def marks_after_grading(course):
    grade_class(course, hw := course.assignment("hw"), jobs=1)
    return [item.score for item in standing(course, hw, "s001").items[2:]]


def test_the_sheets_marks_are_kept_rescaled_and_replaced_like_any_other(course, sheet):
    type_in(sheet, {"s001": {"3 mark": "1", "4 mark": "2"}})
    collect(course, sheet)
    assert marks_after_grading(course) == [1, 2]
    assert len([*(course.root / "marks/hw/s001").iterdir()]) == 2
    path = course.root / "assignments/hw.toml"
    path.write_text(re.sub(r"points = ([\d.]+)", lambda found: f"points = {2 * float(found[1])}", path.read_text()))
    assert marks_after_grading(course) == [2, 4]
    set_mark(course, course.assignment("hw"), "s001", "best_split", 0.5)
    collect(course, sheet)
    assert marks_after_grading(course) == [0.5, 4]
    type_in(sheet, {"s001": {"3 mark": "1.5", "4 mark": None}})
    collect(course, sheet)
    assert marks_after_grading(course) == [1.5, None]


def test_a_mark_from_formgrader_still_beats_a_sheet_that_the_first_release_collected(course, sheet):
    type_in(sheet, {"s001": {"3 mark": "1", "4 mark": "2"}})
    collect(course, sheet)
    stored = sheet.with_name("collected.json")
    marks = json.loads(stored.read_text())["paper_marks"]
    stored.write_text(json.dumps({"paper_marks": {"s001": dict.fromkeys(marks["s001"])}}))
    marks_after_grading(course)
    set_mark(course, course.assignment("hw"), "s001", "best_split", 0.5)
    stored.write_text(json.dumps({"paper_marks": marks}))
    assert marks_after_grading(course) == [0.5, 2]
    collect(course, sheet)
    assert marks_after_grading(course) == [0.5, 2]


def test_withdrawing_the_only_exam_takes_its_grade_back_but_clearing_out_does_not(course, sheet):
    row, hw = {"1a": "-", "3 mark": "2", "4 mark": "1"}, course.assignment("hw")

    def enter(cells):
        type_in(sheet, {"s001": cells})
        collect(course, sheet)

    enter(row)
    grade_class(course, hw)
    total = standing(course, hw, "s001").total
    enter({"1a": "0.5"})  # The stored result is then of an earlier state of the row.
    enter(dict.fromkeys(row))
    assert [standing(course, hw, "s001").status, standings(course, hw)[0].status] == ["missing", "missing"]
    assert not read_term(course).assignments
    (change,) = grade_class(course, hw).changes
    assert (change.student, change.before, change.is_final) == ("s001", total, False)
    enter(row)
    grade_class(course, hw)
    shutil.rmtree(course.root / "submitted")
    assert standing(course, hw, "s001").total == total > 0


def test_a_blank_sheet_does_not_withdraw_several_exams(course, sheet):
    type_in(sheet, {"s001": {"1a": "0.5"}, "s002": {"1a": "0.5"}})
    collect(course, sheet)
    type_in(sheet, {"s001": {"1a": None}, "s002": {"1a": None}})
    with pytest.raises(InputError, match="Was it saved"):
        collect(course, sheet)
    assert course.layout.students_in("submitted", "hw") == ["s001", "s002"]
