"""`gabarito new` writes items that work, and a newcomer's slip in one is told with its file, line and remedy."""

import re

import pytest
from click.testing import CliRunner

from gabarito import grader
from gabarito.errors import InputError
from gabarito.grader.cli import main


def new_course(folder, language="en"):
    (folder / "course.toml").write_text(f'language = "{language}"\n')
    return grader.Course(folder)


@pytest.mark.parametrize("kind", grader.item_kinds())
def test_a_new_item_works_as_it_is(tmp_path, monkeypatch, kind):
    course = new_course(tmp_path, "pt-BR")
    monkeypatch.chdir(tmp_path)
    assert "Wrote items/mine." in CliRunner().invoke(main, ["new", kind, "mine"]).output
    (found,) = grader.validate_items(course, ["mine"], seeds=2)
    assert found.problems + found.warnings == []
    with pytest.raises(InputError, match="already"):
        grader.new_item(course, kind, "mine")


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("blok", "mine", "Did you mean 'block'"),
        ("block", "../mine", "cannot name an item"),
        ("block", "gini", "already an item"),
        ("task", "task", "means something in Python"),
        ("task", "draft", "exists already"),
    ],
)
def test_new_refuses_and_writes_nothing(tmp_path, kind, name, message):
    course = new_course(tmp_path)
    course.items_folder.mkdir()
    (course.items_folder / "draft.toml").write_text("# Notes.")
    with pytest.raises(InputError, match=message):
        grader.new_item(course, kind, name)
    assert [path.name for path in course.items_folder.iterdir()] == ["draft.toml"]


# The kind, the file, the slip, a piece of the line that must be named, and the remedy.
SLIPS = [
    ("block", "toml", "key = false }", "key = 'F' }", "'F'", "must be true or false"),
    ("block", "toml", ", key = true }", " }", "two heads", "Add key ="),
    ("block", "toml", "  { text = 'A biased", "#", "statements =", "4 statements, not 3"),
    ("block", "toml", "[mine.en]", "[mine]", "title", r"Put it under \[mine.en\]"),
    ("block", "toml", "$4$", r"$\bits$", "bits$", "Unknown command.*Mend"),
    ("block", "toml", "'A coin with two heads has no entropy.'", r'"$\beta$"', "beta", "single quotes"),
    ("block", "toml", "title", "points = 2\ntitle", "points", "Put it in the assignment"),
    ("number", "toml", "1.792", "'1,792'", "answer", "with a dot and no quotes"),
    ("number", "toml", "1.792", "0.0004", "places", "Raise `places`"),
    ("number", "toml", "in nats", "if n << p", "statement", r"write \$\\ll\$"),
    ("choice", "toml", "answer = 'the median'", "answer = 'median'", "answer", "Did you mean 'the median'"),
    (
        "choice",
        "toml",
        "solution",
        "[mine.pt-BR]\ntitle=''\nstatement=''\noptions=[1,2,3]\nanswer=3\n#",
        "answer=3",
        "same keys",
    ),
    ("essay", "toml", "Why should", "Why\n<< depth >>", "depth", "no value 'depth'"),
    ("topic", "statements.toml", "key = false", "", "mine_2", "Add key ="),
    ("exercise", "py", 'show={"size": size, "wrong": wrong},', "", "return Parts", "Add show="),
    ("exercise", "py", '"size": size', '"size": size, "all": [0] * 200_000', "def mine", "Use smaller data"),
    ("exercise", "py", "@exercise", "", "def mine", "needs an @exercise"),
    ("exercise", "py", "(rng)", "()", "@exercise", r"Write def mine\(rng\)"),
    ("exercise", "py", "Numeric(size - wrong, places=0)", "size", "return Parts", "Write right=Numeric"),
    ("exercise", "py", "Numeric, Parts", "Parts", "right=", "import Numeric"),
    ("exercise", "py", "    return Parts", "    return 3\n    Parts", "def mine", "Return a part"),
    ("exercise", "toml", "<< wrong >>", "<< wrng >>", "statement", "Did you mean 'wrong'"),
    ("exercise", "toml", "<< wrong >>", "{{ wrong }}", "statement", "Write << wrong >>"),
    ("exercise", "toml", "<< wrong >>", "<< plot_figure([1], [2]) >>", "statement", "Write curves="),
    ("exercise", "toml", "parts.right", "parts.rigth", "[mine.en]", "Add parts.right"),
    ("task", "py", "cases=mine_cases, ", "", "@task", r"Write @task\(cases="),
    ("task", "py", "[(np.array([1, 5]), np.array([2, 2]))]", "[3, 4]", "@task", r"Write \(y, predicted\)"),
    ("task", "toml", "def mine(", "def other(", "code =", "must define mine"),
]


def told(course):
    try:
        return "\n".join(problem for found in grader.validate_items(course, seeds=1) for problem in found.problems)
    except InputError as error:
        return str(error)


def assert_names_the_line(message, path, piece, remedy):
    found = re.search(rf"{re.escape(str(path))}, line (\d+)\b.*{remedy}", message)
    assert found, message
    assert piece in path.read_text().splitlines()[int(found[1]) - 1]


@pytest.mark.parametrize(("kind", "suffix", "old", "new", "piece", "remedy"), SLIPS)
def test_a_slip_in_an_item(tmp_path, kind, suffix, old, new, piece, remedy):
    course = new_course(tmp_path)
    grader.new_item(course, kind, "mine")
    path = course.items_folder / f"mine.{suffix}"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    assert_names_the_line(told(course), path, piece, remedy)


@pytest.mark.parametrize(
    ("above", "below", "piece", "remedy"),
    [
        ("drop_lowest = 1", "", "drop_lowest", r"Put it in course.toml, under \[\[term\]\]"),
        ("colour = 1", "", "colour", "Choose from: title"),
        ("instructions = '''\nRead\n$\\foo$'''", "", "foo", "cannot be typeset"),
        ("", "due = 2027-01-01", "due", "before the first one"),
        ("", "text = 'Read.'", "text", r"an \[\[item\]\] of its own"),
        ("", 'keys = { a = true, b = "F" }', "keys", "item.keys.b` must be true or false"),
        ("", '[[item]] # Second\nuse = "gimi"', "Second", "Did you mean 'gini'"),
        ("", '[[item]] # Second\nuse = "impurity"', "Second", 'Write use = "true_false"'),
    ],
)
def test_a_slip_in_an_assignment(tmp_path, above, below, piece, remedy):
    path = tmp_path / "assignments/hw.toml"
    path.parent.mkdir()
    path.write_text(f'title = "T"\n{above}\n\n[[item]]\nuse = "staircase"\n{below}\n')
    assert_names_the_line(told(new_course(tmp_path)), path, piece, remedy)
