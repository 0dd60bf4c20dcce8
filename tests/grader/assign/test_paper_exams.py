import unicodedata

import openpyxl
import pypdfium2
import pytest

from gabarito.errors import InputError
from gabarito.exercises.lookup import Catalogue
from gabarito.grader.api.handing_out import hand_out
from gabarito.grader.assign import paper
from gabarito.grader.assign.paper import printing
from gabarito.grader.assign.paper.layout import captions
from gabarito.grader.assign.paper.printed import read_printed
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.question import Field
from gabarito.question_bank import Bank
from support.courses import make_course, questions_of, run_cli
from support.paper import EXAM, print_exam, type_in

SHORT = '[[item]]\nuse = "split_diagnostic"\n'
OWN_ESSAY = "[own.en]\ntitle = 'Own'\nrubric = ['Clear']\nstatement = '''\n{}\n'''\n"


def pages(path):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(path)]


def exam_text(course, student):
    return " ".join(pages(course.handout_folder("hw", student) / "hw.pdf"))


def cells(path):
    return list(openpyxl.load_workbook(path).worksheets[0].values)


def own_essay(tmp_path, statement):
    return make_course(tmp_path, '[[item]]\nuse = "own"\n', 1, files={"items/own.toml": OWN_ESSAY.format(statement)})


def test_each_student_gets_their_own_exam_and_only_the_keys_file_has_keys(tmp_path):
    course = make_course(tmp_path, EXAM)
    done = run_cli(course, "generate", "hw", "--pdf")
    assert done.returncode == 0, done.stderr
    rows = cells(course.root / "collected/hw/answers.xlsx")[1:]
    keys = " ".join(pages(course.solution_folder("hw") / "hw-keys.pdf"))
    for student, _name, code, *_ in rows:
        text, exercise = exam_text(course, student), questions_of(course, student)[0]
        assert code in text and student in text and "def best_split(X, y):" in text
        assert "({}, {})".format(*exercise.variant.show["a"][0]) in text
        assert not any(other[2] in text for other in rows if other[0] != student)
        assert exercise.key()["gini_a"] not in text and "return" not in text.partition("def best_split")[2]
        assert f"1c) {exercise.key()['gini_a']}" in keys.partition(code)[2][:200]
    assert len(rows) == 3 and "def best_split" in keys and "def weighted_gini" in keys


def test_every_exam_starts_on_a_fresh_sheet_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(printing, "EXAMS_A_BATCH", 2)
    course = make_course(tmp_path, SHORT + '[[item]]\nuse = "essay_error_rate"\nanswer_lines = 25\n', students=5)
    together = pages(print_exam(course)[0])
    # The blank page is the back of the questions, so that the two answer pages have a sheet of their own.
    assert together[1::4] == [""] * 5
    assert [" ".join(filter(None, together[at : at + 4])) for at in range(0, 20, 4)] == [
        exam_text(course, student) for student in course.roster
    ]
    assert all("answer page 1/2" in page for page in together[2::4])


def test_answers_are_never_on_the_back_of_questions_and_one_sided_printing_wastes_no_sheet(tmp_path):
    two_sided, _, _, one_sided = print_exam(make_course(tmp_path, SHORT, students=2))
    for path, exam in ((two_sided, ["questions", "", "answers", ""]), (one_sided, ["questions", "answers"])):
        assert [page and ("answers" if "answer page 1/1" in page else "questions") for page in pages(path)] == exam * 2


def test_many_boxes_go_on_over_the_page_and_long_options_get_letters(tmp_path):
    course = make_course(tmp_path, "".join(f'{SHORT}id = "q{number}"\n' for number in range(8)), 1)
    print_exam(course)
    ((first, second),) = read_printed(course, "hw").layouts.values()
    assert len(first.places + second.places) == 56 and second.places[-1].label == "8g"
    for options, shown in (
        (["yes", "no"], ["yes", "no"]),
        (["a deep and narrow tree", "no"], ["A", "B"]),
        (["x"] * 30, []),
    ):
        assert captions(Field("f", "", "", {}, options)) == shown


@pytest.mark.parametrize("language", ["en", "pt-BR"])
def test_the_whole_catalogue_can_be_set(tmp_path, language):
    items = [item for item in Catalogue().items() if item.topic != "penguins"]
    listed = [f'[[item]]\nuse = "{item.id}"\n' for item in items]
    listed += [f'[[item]]\nuse = "true_false"\nid = "tf_{topic}"\ntopic = "{topic}"\n' for topic in Bank().topics()]
    course = make_course(tmp_path, "".join(listed), students=1, language=language)
    print_exam(course)
    text = exam_text(course, "s001")
    assert [item.id for item in items if item.text(language).title not in text] == []
    assert not any(leftover in text for leftover in ("\\frac", "\\text", "<svg", "**b", "```"))


def test_names_stay_text_in_the_pdf_and_the_spreadsheet(tmp_path):
    name = '=1+1 #pagebreak() $x$ *b* "q" \\n ] // João'
    quoted = name.replace('"', '""')
    course = make_course(tmp_path, f"title = '#emph[T] $'\n{SHORT}", files={"roster.csv": f'id,name\n007,"{quoted}"\n'})
    cell = openpyxl.load_workbook(print_exam(course)[2]).worksheets[0]["B2"]
    assert f"{name} (007)" in exam_text(course, "007") and "#emph[T] $" in exam_text(course, "007")
    assert (cell.value, cell.data_type) == (name, "s")


def test_markdown_is_set_and_typst_markup_in_it_is_not(tmp_path):
    course = own_essay(
        tmp_path, "R$ 5 ou R$ 6, #h(1cm) @x <y> ~ a/b // c\n\n## Part\n\n3. three\n4. four\n\n> *quoted*"
    )
    print_exam(course)
    assert "R$ 5 ou R$ 6, #h(1cm) @x <y> ~ a/b // c Part 3. three 4. four quoted" in exam_text(course, "s001")


def test_a_statement_longer_than_a_page_loses_nothing(tmp_path):
    course = own_essay(tmp_path, "\n\n".join(f"Line {number}." for number in range(120)))
    print_exam(course)
    found = pages(course.handout_folder("hw", "s001") / "hw.pdf")
    assert len(found) > 2 and all(f"Line {number}." in " ".join(found) for number in range(120))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (r"$\nonsense{x}$", r"nonsense\{x\}\$ cannot be set"),
        ("```svg\n<svg\n```", "Typst could not set"),
        ("```python run\nprint(1)\n```", "'own' has code for the student to run"),
    ],
)
def test_what_cannot_be_set_is_an_error_that_names_the_assignment(tmp_path, statement, cause):
    with pytest.raises(InputError, match=rf"hw\.toml: .*{cause}"):
        print_exam(own_essay(tmp_path, statement))


def test_without_the_extra_the_error_has_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(paper, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '\.\[pdf\]'"):
        print_exam(make_course(tmp_path, SHORT))


def test_a_spreadsheet_that_was_typed_in_is_never_overwritten(tmp_path):
    course = make_course(tmp_path, SHORT, students=2)
    path = print_exam(course)[2]
    assert openpyxl.load_workbook(path).worksheets[0]["D2"].number_format == "@"

    def enrol(student):
        roster = course.root / "roster.csv"
        roster.write_text(f"{roster.read_text('utf-8')}{student},Simulated,{student}@example.org\n", "utf-8")
        return print_exam(Course(course.root))[2]

    assert enrol("late1") == path and len(cells(path)) == 4
    type_in(path, {"s001": {"1a": "1/4"}})
    typed = path.read_bytes()
    assert print_exam(Course(course.root))[2] == path
    second = enrol("late2")
    assert second.name == "answers-2.xlsx" and len(cells(second)) == 5
    second.write_bytes(b"damaged")
    assert enrol("late3").name == "answers-3.xlsx"
    assert (path.read_bytes(), second.read_bytes()) == (typed, b"damaged")


def test_prices_stay_text_and_maths_in_brackets_is_set_on_paper_and_in_both_notebooks(tmp_path):
    item = OWN_ESSAY.format("R$ 10, US$5 (\\(\\alpha\\))\n\\[\n\\beta\n- 1\n\\]").replace("Own", r"On \(\gamma\)")
    course = make_course(tmp_path, 'title = "R$ 1 or R$ 2"\n[[item]]\nuse = "own"', 1, files={"items/own.toml": item})
    shared = hand_out(course, course.assignment("hw"), one_link=True, pdf=True).shared_notebook
    text = unicodedata.normalize("NFKC", exam_text(course, "s001"))
    assert all(each in text for each in ("R$ 10, US$5", "α", "β", "γ")) and "\\" not in text
    for path in (shared, course.handout_folder("hw", "s001") / "hw.ipynb"):
        written = path.read_text().replace("\\", "")
        assert "# R<span>$</span> 1" in written and "R<span>$</span> 10, US<span>$</span>5 ($alpha$)" in written
