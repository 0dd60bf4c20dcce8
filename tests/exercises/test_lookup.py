"""Finding shipped items and a course's own, and what an author is told when that fails."""

import re
import tomllib
from collections import Counter

import pytest

from gabarito.errors import InputError
from gabarito.exercises.lookup import SHIPPED, Catalogue
from gabarito.exercises.validation import stress
from gabarito.templates import LANGUAGES

CODE = """\
from gabarito.exercises import Numeric, exercise

@exercise
def molar_mass(rng):
    carbons = rng.integers(1, 900)
    return Numeric(14 * carbons + 2, places=0, show={"carbons": carbons})
"""
TEXT = """\
[molar_mass.pt-BR]
title = "Massa molar"
statement = "Qual é a massa do alcano de << carbons >> carbonos?"
solution = "São << key.answer >> g/mol."
"""


def course(folder, code=CODE, text=TEXT, encoding="utf-8", newline=None):
    for name, content in (("chemistry.py", code), ("chemistry.toml", text)):
        if content is not None:
            (folder / name).write_text(content, encoding if name.endswith("toml") else "utf-8", newline=newline)
    return Catalogue(folder)


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}], ids=["clean", "notepad"])
def test_an_own_exercise_is_found_without_registration(tmp_path, saved):
    catalogue = course(tmp_path, **saved)
    item = catalogue.get("molar_mass")
    assert (item.kind, item.topic, item.private) == ("exercise", "chemistry", True)
    assert item.text("en").title == "Massa molar"
    assert stress(item, 5).problems == []
    assert item in catalogue.items()


def test_an_own_task_may_build_on_a_shipped_one(tmp_path):
    code = """\
from gabarito.exercises import task
from gabarito.exercises.catalogue.tasks.impurity import gini

@task(cases=lambda rng: {"all": [(rng.integers(1, 50, size=3),) for _ in range(9)]}, needs=[gini])
def purity(counts):
    return 1 - gini.reference(counts)
"""
    text = """\
[purity]
topic = "impurity"
code = "def purity(counts): return 1 - gini(counts)"
en = {title = "Purity", statement = "Write it."}
"""
    item = course(tmp_path, code, text).get("purity")
    assert (item.kind, item.topic, stress(item, 2).problems) == ("task", "impurity", [])


def test_an_own_essay_takes_the_place_of_a_shipped_one(tmp_path):
    catalogue = course(tmp_path, None, '[essay_error_rate.en]\ntitle = "Mine"\nstatement = "Why?"\nrubric = ["Clear"]')
    assert catalogue.get("essay_error_rate").text("en").title == "Mine"
    assert [item.private for item in catalogue.items() if item.id == "essay_error_rate"] == [True]
    assert not Catalogue().get("essay_error_rate").private


@pytest.mark.parametrize(
    "heading",
    ["[ mine.en ]", "[mine . en]", '["mine".en]', "['mine'.'en'] # A comment.", "[mine]\n[mine.en]"],
)
def test_an_item_is_found_however_toml_lets_its_heading_be_written(tmp_path, heading):
    catalogue = course(tmp_path, None, f"{heading}\ntitle = 'Mine'\nstatement = 'Why?'\nrubric = ['Clear']")
    assert "mine" in catalogue
    assert catalogue.get("mine").text("en").title == "Mine"


def test_an_item_needs_no_heading_and_a_line_of_text_is_not_one(tmp_path):
    catalogue = course(tmp_path, None, "mine.en = {title = 'Mine', rubric = ['Clear'], statement = '''\n[other]\n'''}")
    assert catalogue.get("mine").text("en").statement == "[other]\n"
    assert "other" not in catalogue


@pytest.mark.parametrize("fault", [{"code": "1 / 0"}, {"text": "[unfinished"}])
def test_a_broken_file_does_not_stop_other_items(tmp_path, fault):
    assert course(tmp_path, **fault).get("entropy").kind == "task"


def test_statement_files_are_left_to_the_bank(tmp_path):
    (tmp_path / "acids.statements.toml").write_text("[not_an_item]\nkey = true")
    assert "not_an_item" not in {item.id for item in Catalogue(tmp_path).items()}


@pytest.mark.parametrize(("typed", "meant"), [("molar_mas", "molar_mass"), ("Entropy", "entropy")])
def test_a_mistyped_id_gets_the_nearest(tmp_path, typed, meant):
    with pytest.raises(InputError, match=f"no item '{typed}'. Did you mean '{meant}'"):
        course(tmp_path).get(typed)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"text": None}, r"chemistry\.py, line 4: 'molar_mass' has no text.*chemistry\.toml"),
        ({"code": None}, r"chemistry\.toml, line 1: 'molar_mass' needs an @exercise or @task"),
        ({"code": CODE.replace("@exercise\n", "")}, r"chemistry\.py, line 3: 'molar_mass' needs an @exercise or @task"),
        ({"code": CODE + "oops\n"}, r"chemistry\.py, line 7: NameError"),
        ({"code": CODE + "def (\n"}, r"chemistry\.py, line 7: SyntaxError"),
        ({"text": TEXT + "title =\n"}, r"chemistry\.toml: not valid TOML.*line 5"),
        ({"text": TEXT.replace("solution", "soluton")}, r"chemistry\.toml, line 4: .*Did you mean 'solution'"),
        ({"text": TEXT.replace("pt-BR", "pt_BR")}, r"chemistry\.toml.*'pt_BR'.*Did you mean 'pt-BR'"),
        ({"text": TEXT.replace('title = "Massa molar"', "")}, r"chemistry\.toml.*title.*missing"),
        ({"text": "[molar_mass]\n"}, r"chemistry\.toml.*needs its text"),
        ({"encoding": "latin-1"}, r"chemistry\.toml: not UTF-8"),
    ],
)
def test_an_authors_error_names_the_file_and_the_cause(tmp_path, fault, message):
    with pytest.raises(InputError, match=message):
        course(tmp_path, **fault).get("molar_mass")


def test_no_shipped_item_hides_another():
    ids = Counter(id for path in SHIPPED.rglob("*.toml") for id in tomllib.loads(path.read_text("utf-8")))
    catalogue = Catalogue()
    assert [id for id, count in ids.items() if count > 1] == []
    assert [catalogue.get(id).id for id in ids] == list(ids)


def test_no_answer_field_would_overwrite_a_task_in_the_notebook():
    items = Catalogue().items()
    fields = {name for item in items if item.kind == "exercise" for name in item.variant(b"").parts}
    assert not fields & {item.id for item in items if item.kind == "task"}


def test_shipped_essays_have_a_model_answer_and_a_rubric_that_adds_up():
    essays = [item for item in Catalogue().items() if item.kind == "essay"]
    assert len(essays) >= 12
    for essay in essays:
        assert stress(essay, 1).problems == []
        texts = [essay.text(language) for language in LANGUAGES]
        shares = [[int(re.search(r"\((\d+)%\)$", line)[1]) for line in text.rubric] for text in texts]
        assert shares[0] == shares[1] and sum(shares[0]) == 100, essay.id
        assert texts[0].solution and texts[1].solution and texts[0].statement != texts[1].statement, essay.id
