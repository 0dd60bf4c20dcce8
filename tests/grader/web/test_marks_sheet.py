"""Marking without the server: `export --to marks`, and `collect` of each marker's copy."""

import csv
import io

import openpyxl
import pytest

from gabarito.grader import Course, InputError, collect_marks_sheet, export, grade_class, set_comment, set_mark
from gabarito.grader.api.accounts.collecting import collect_anything
from support.essays import ESSAY, ESSAYS, rewrite, standing_of
from support.marking import Marker

COMMENT = f"{ESSAY} comment"


@pytest.fixture
def course(essays):
    return essays.course


def exported(course):
    text = export(course, course.assignment("hw"), "marks").content.decode("utf-8-sig")
    return {row["id"]: row for row in csv.DictReader(io.StringIO(text, newline=""))}


def copy(course, rows, name, encoding="utf-8", delimiter=",", **typed):
    """A marker's copy, with a score, or a score and a comment, for some students."""
    cells = {id: dict(zip((ESSAY, COMMENT), each.split("|"), strict=False)) for id, each in typed.items()}
    grid = [[*rows["s001"]], *([*(row | cells.get(id, {})).values()] for id, row in rows.items())]
    path = course.root / name
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append([float(cell) if cell.replace(".", "").isdigit() else cell for cell in row])
        book.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(grid)
    return path


def collect(course, path):
    return collect_marks_sheet(course, course.assignment("hw"), path)


def scores(course, *students):
    return [standing_of(course, id).score for id in students]


def test_the_sheet_has_each_answer_as_text_and_comes_back_unchanged(essays, course):
    rewrite(course, "s004", '=HYPERLINK("x");=1+1')
    (marker := Marker(essays)).save(marker.open("s005"), 2, adjustment="0.1333333", comment="- Why?\n=x,-y")
    rows = exported(course)
    assert list(rows["s001"]) == ["id", ESSAY, COMMENT, f"{ESSAY} answer", f"{ESSAY} version"]
    assert rows["s004"][f"{ESSAY} answer"] == "'=HYPERLINK(\"x\");'=1+1" and rows["s005"][ESSAY] == "1.333333"
    assert rows["s007"][f"{ESSAY} answer"].startswith("[It has the score 0 already")
    for name in ("same.csv", "same.xlsx"):
        report = collect(course, copy(course, rows, name))
        assert report == type(report)() and standing_of(course, "s005").applied


def test_copies_merge_cell_by_cell_and_conflicts_are_held(course):
    rows = exported(course)
    one = copy(course, rows, "one.csv", "cp1252", ";", s001="0,5|Não.", s002="1", s003="2")
    two = copy(course, rows, "two.xlsx", s001="|Too short.", s002="1.5", s003="2", s004="0.25")
    assert collect_anything(course, course.assignment("hw"), one, None, {})[0].lines == [
        "New marks: 3. New comments: 1."
    ]
    report = collect(course, two)
    assert report.conflicts == [f"s002, {ESSAY}: one (marks sheet): 1; two (marks sheet): 1.5"]
    assert report.both_comments == [f"s001, {ESSAY}"] and "Não." in standing_of(course, "s001").comment
    assert scores(course, "s001", "s002", "s003", "s004") == [0.5, None, 2, 0.25]
    report = collect(course, copy(course, exported(course), "settled.csv", s002="1.25", s003="1", s004=""))
    assert report.replaced == [f"s003, {ESSAY}: 2 → 1"]
    assert collect(course, one) == collect(course, two) == type(report)()
    assert scores(course, "s002", "s003", "s004") == [1.25, 1, 0.25]


def test_an_old_sheet_overwrites_nothing_unseen(essays, course):
    hw = course.assignment("hw")
    set_mark(course, hw, "s003", ESSAY, 1)
    set_comment(course, hw, "s003", ESSAY, "Before.")
    rows = exported(course)
    set_mark(course, hw, "s003", ESSAY, 2)
    set_comment(course, hw, "s003", ESSAY, "After.")
    set_mark(course, hw, "s004", ESSAY, 2, by="m1")
    essays.settings("", ESSAYS.replace("points = 2", "points = 4"))
    rewrite(course := Course(course.root), "s005", "Something else.")
    report = collect(course, copy(course, rows, "old.csv", s004="1", s005="2|Good.", s006="1.5"))
    assert report.changed_answers == [f"s005, {ESSAY}"] and "m1: 4; old (marks sheet): 2" in report.conflicts[0]
    assert scores(course, "s003", "s004", "s005", "s006") == [4, None, None, 3]
    assert standing_of(course, "s003").comment == "After."


def test_any_member_s_row_marks_the_group(essays, course):
    essays.settings('groups = [["s004", "s005"]]', ESSAYS)
    grade_class(course, course.assignment("hw"), jobs=1)
    assert not collect(course, copy(course, exported(course), "one.csv", s005="1")).conflicts
    assert not collect(course, copy(course, exported(course), "two.csv", s004="2")).conflicts
    assert scores(course, "s004", "s005") == [2, 2]
    assert collect(course, copy(course, exported(course), "three.csv", s004="0", s005="1")).conflicts


def test_a_sheet_made_by_hand_fills_in_and_a_faulty_one_changes_nothing(course):
    path = course.root / "marks.csv"
    for row, problem in {"s002,2.5": "0 to 2", "s002,01/02/2027": "0 to 2", "s02,1": "no student 's02'"}.items():
        path.write_text(f"id,{ESSAY}\ns001,1\n{row}\n")
        with pytest.raises(InputError, match=f"marks.csv: nothing was taken.\n  row 3.*{problem}"):
            collect_anything(course, course.assignment("hw"), path, None, {})
    assert not (course.root / "marks").exists()
    path.write_text(f"id,{ESSAY},notes\ns001,1,x\n")
    assert collect(course, path).ignored_columns == ["notes"] and scores(course, "s001") == [1]
    rewrite(course, "s001", "Something else.")
    assert collect(course, path).changed_answers and scores(course, "s001") == [None]
