"""The one parser of typed answers, on what students really type."""

import contextlib
import math
import random

import pytest

from gabarito.exercises.standalone.answers import LONGEST_ANSWER, Unreadable, parse
from gabarito.exercises.standalone.fields import read_answer, read_fields
from support.spellings import AMBIGUOUS, FORMS, SPELLINGS

NUMBER, TRUTH = {"kind": "number"}, {"kind": "truth"}
CHOICE = {"kind": "choice", "options": {"left": ["left", "esquerda"], "tie": ["a tie", "não há diferença"]}}
SPLIT = {"kind": "split", "options": {"x1": ["x1", "x1"], "bill": ["monthly bill", "conta do mês"]}}


def vector(length):
    return {"kind": "vector", "length": length}


@pytest.mark.parametrize(
    "text",
    [
        *("0.25", "0,25", '"0,25"', "1/4", "25%", "2.5e-1", "2,5E-1", ".25", ",25", "+0.250", " 1 / 4 ", "25 %"),
        *("“0,25”", "'0.25'", "(0.25)", "≈ 0.25", "0.25 nats", "0,25 bit", "0,5/2", "\u00a00.25\u200b"),
    ],
)
def test_spellings_of_a_quarter(text):
    assert parse(text, NUMBER) == 0.25


@pytest.mark.parametrize("text", ["-0.25", "−0,25", "–0.25", "- 0.25", "-1/4", "-25%"])
def test_spellings_of_a_minus(text):
    assert parse(text, NUMBER) == -0.25


def test_a_point_is_never_a_thousands_separator():
    assert parse("22.026", NUMBER) == parse("22,026", NUMBER) == 22.026


@pytest.mark.parametrize(
    "text",
    ["abc", "1/0", "nan", "inf", "1e999", "1.00,5", "0.2 0.3", "0.2 or 0.3", "1+1", "np.log(2)", "10²", "-", "1_0"],
)
def test_what_is_not_one_number_is_unreadable(text):
    with pytest.raises(Unreadable):
        parse(text, NUMBER)


@pytest.mark.parametrize("form", [NUMBER, TRUTH, CHOICE, SPLIT, vector(2)])
@pytest.mark.parametrize("text", ["", "  ", '""', "\u200b"])
def test_a_blank_is_not_unreadable(text, form):
    assert parse(text, form) is None


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_truths_in_any_letter_case(case):
    assert [parse(case(text), TRUTH) for text in ("V", "T", "true", "verdadeiro", "(v)")] == [True] * 5
    assert [parse(case(text), TRUTH) for text in ("F", "Falso", "False", "falsa.")] == [False] * 4


@pytest.mark.parametrize("text", ["VF", "V ou F", "1", "talvez"])
def test_a_hedge_is_no_truth_value(text):
    with pytest.raises(Unreadable):
        parse(text, TRUTH)


@pytest.mark.parametrize(
    ("text", "option"),
    [("left", "left"), ("ESQUERDA.", "left"), ("A  tie", "tie"), ("tie", "tie"), ("nao ha diferenca", "tie")],
)
def test_a_choice_by_id_or_by_name_in_either_language(text, option):
    assert parse(text, CHOICE) == option


@pytest.mark.parametrize(
    "text",
    [
        *("0.5; -1; 2", "0,5; -1; 2", "0,5;-1;2;", "0.5, -1, 2", "0,5, -1, 2", "0.5,-1,2", "0,5 -1 2"),
        *("[0.5, -1, 2]", "(0,5; −1; 2)", "[ 0.5 -1.   2. ]", "np.array([0.5, -1, 2])", "1 / 2; -1; 200 %"),
    ],
)
def test_spellings_of_a_vector(text):
    assert parse(text, vector(3)) == [0.5, -1, 2]


@pytest.mark.parametrize("text", ["1; 2", "1; 2; 3; 4", "0,5,1,5,2,5", "1; ; 3", "1; two; 3", "0,1; 0,2"])
def test_a_vector_of_another_length_is_unreadable(text):
    with pytest.raises(Unreadable):
        parse(text, vector(3))


@pytest.mark.parametrize("text", ["bill <= 82.5", "Monthly bill≤82,5", "conta do mes <= 165/2", "bill < = 82.5"])
def test_spellings_of_a_split(text):
    assert parse(text, SPLIT) == ("bill", 82.5)


def test_a_subscript_may_be_typed_as_in_latex():
    assert parse("X_1 <= -3", SPLIT) == ("x1", -3)


def test_a_strict_inequality_leaves_its_own_value_out():
    assert 4.999999 < parse("x1 < 5", SPLIT)[1] < 5


@pytest.mark.parametrize("text", ["bill", "bill <=", "<= 3", "age <= 3", "bill > 3", "1 <= bill <= 3"])
def test_half_a_split_is_unreadable(text):
    with pytest.raises(Unreadable):
        parse(text, SPLIT)


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        ('a = "0,25"  # @param {type:"string"}', {"a": "0,25"}),
        ('a = "V"  # @param ["", "V", "F"]\nb = ""  #@param ["", "V", "F"]', {"a": "V", "b": ""}),
        ("a=0,25\r\nB = 25%\r\n", {"a": "0,25", "b": "25%"}),
        ("a = “0,25”", {"a": "0,25"}),
        ('a = "0.25', {"a": "0.25"}),
        ('a = ""0.25', {"a": "0.25"}),
        ('s = "x1 <= 3"', {"s": "x1 <= 3"}),
        ("a = None\nb = ...", {"a": "", "b": ""}),
        ("a = 1\na = 2", {"a": "2"}),
        ('a = 1\na = ""', {"a": "1"}),
        ("# a = 1\na == 2\nprint(a)", {}),
        ("    a = 1\n    b = 2", {"a": "1", "b": "2"}),
        ('a = 1\n b = "2"  # @param', {"a": "1", "b": "2"}),
        ("a = 1\ndef helper():\n    a = 2", {"a": "1"}),
        ("w = [0.1,  # first\n     0.2]\nb = 3", {"w": "[0.1, 0.2]", "b": "3"}),
        ('a = "0.25";\nb = "";', {"a": "0.25;", "b": ""}),
        ('a = "C#"  # a language', {"a": "C#"}),
        ("a: float = 1\n  b = 2", {"a": "1", "b": "2"}),
        ('a = "1"; b = "2", c = 3; d = 4', {"a": "1", "b": "2", "c": "3", "d": "4"}),
        ('a = "1"  # @param {type:"string"}b = "T"  # @param ["", "T", "F"]', {"a": "1", "b": "T"}),
        ('a = "1"  # or maybe b = 2', {"a": "1"}),
        ("fit(x,\n    a=2)", {}),
        ('a = """\n0.25\n"""', {"a": "0.25"}),
        ('a = "1"\na = float(a)\na = round(float(a.replace(",", ".")), 3)', {"a": "1"}),
        ('a = "1"\na = float(a) * 2', {"a": "float(a) * 2"}),
        ('a = "1"\na = float(b)', {"a": "float(b)"}),
        ("w = [0.1, 0.2\nb = 3", {"w": "[0.1, 0.2", "b": "3"}),
    ],
)
def test_cells_as_students_type_them(cell, fields):
    assert read_fields(cell) == fields


@pytest.mark.parametrize(("kind", "value", "texts"), SPELLINGS)
def test_punctuation_and_notation_do_not_change_an_answer(kind, value, texts):
    assert {text: parse(text, FORMS[kind]) for text in texts} == dict.fromkeys(texts, value)


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in AMBIGUOUS.items() for text in texts])
def test_what_could_mean_something_else_stays_unreadable(kind, text):
    with pytest.raises(Unreadable):
        parse(text, FORMS[kind])


@pytest.mark.parametrize(
    "cell",
    [
        *('a = ""  # @param {type:"string"}\n0.25', 'a = ""\n# 0.25', 'a = ""  # 0.25', '"0.25"', '= "0.25"'),
        *('a = ""  # @param {type:"string"} 0.25', "a: 0.25", "a == 0.25", 'a "0.25"', "**a** = 0.25", "A 0.25"),
        *("a = 0.25\na == 0.3", "import math\na =\n0.25\nprint(a)", "# Answer: 0.25", "a = 0.25\n# or 0.3"),
    ],
)
def test_an_answer_beside_its_field_is_read_where_there_is_no_doubt(cell):
    reading = read_answer(cell, {"a": NUMBER})
    assert (parse(reading.typed["a"], NUMBER), reading.needs_marker({"a": NUMBER})) == (0.25, False)


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ('a = ""\n0.25\n0.3', "a"),
        ('a = ""\n0.25\nb = ""', "ab"),
        ('a = ""\np = 0.25', "a"),
        ('a = ""\nfit()  # 0.25', "a"),
        ("# a = 0.25", "a"),
        ('a = ""\nfrom the table, a quarter', "a"),
        ('a = ""  # @param {type:"0.25"}', "a"),
        ('a = ""  # @param ["T", "T", "F"]', "a"),
        ("p = 0.25\na = p", "a"),
        ("a = 0.25\na = 1 - a", "a"),
        ("a, b = 0.25, 0.3", "ab"),
    ],
)
def test_a_doubtful_answer_is_left_to_a_marker(cell, names):
    assert read_answer(cell, dict.fromkeys(names, NUMBER)).needs_marker(dict.fromkeys(names, NUMBER))


@pytest.mark.parametrize("cell", ['a = ""  # @param {type:"string"}', 'a = ""\nprint(a)\na', 'a = "no idea"', ""])
def test_a_blank_or_a_plainly_unreadable_answer_needs_no_marker(cell):
    assert not read_answer(cell, {"a": NUMBER}).needs_marker({"a": NUMBER})


def test_a_cell_is_never_executed(tmp_path):
    fields = read_fields(f"a = open({str(tmp_path / 'ran')!r}, 'w').write('1')")
    with pytest.raises(Unreadable):
        parse(fields["a"], NUMBER)
    assert not list(tmp_path.iterdir())


def test_an_answer_past_the_limit_is_refused():
    assert parse("0" * LONGEST_ANSWER, NUMBER) == 0
    with pytest.raises(Unreadable):
        parse("0" * (LONGEST_ANSWER + 1), NUMBER)


def test_any_text_is_read_or_unreadable():
    rng = random.Random(0)
    pieces = [*"0123456789" * 2, *".,;/%eE-+−=<≤()[]'\"# \t\n\0²٣é\ud800", "e308", "e-999", "x1", "left", "v", "a = "]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(4000)]
    # Long runs are what make a careless pattern backtrack for ever.
    texts += [(first + second) * 160 + "!" for first in pieces[10:] for second in " 1,("]
    read = 0
    for text in texts:
        for typed in (text, *read_fields(f"a = {text}\n{text}").values()):
            for form in (NUMBER, TRUTH, CHOICE, SPLIT, vector(2)):
                with contextlib.suppress(Unreadable):
                    value = parse(typed, form)
                    if value is not None and form["kind"] in ("number", "vector"):
                        assert all(map(math.isfinite, value if isinstance(value, list) else [value])), typed
                        read += 1
    assert read > 500
