"""Each check of `stress` fails on an item that is broken in that way."""

import itertools
import math

import pytest

from gabarito.exercises import Choice, Numeric, Parts, Prediction, exercise, task
from gabarito.exercises.text import Entry, Essay, Text
from gabarito.exercises.validation import stress
from gabarito.exercises.variants import PartMark

TEXT = {
    "title": "Twice",
    "statement": "Double << n >>.",
    "solution": "Add it to itself.",
    "parts": {"a": "Once.", "b": "Again."},
    "mistakes": {"slip": "A slip."},
    "groups": {"small": "small", "large": "large"},
}


def findings(build, seeds=6, **text):
    """Stresses an exercise whose parts are `build(n)`."""

    def generate(rng):
        n = rng.integers(10, 10**6)
        return Parts({"n": n}, **build(n))

    item = exercise(generate)
    item.entry = Entry({"en": Text(**TEXT), "pt-BR": Text(**TEXT | text)})
    return stress(item, seeds)


def sound(n):
    return {"a": Numeric(2 * n, mistakes={"slip": n}), "b": Numeric(4 * n, follows=lambda a: 2 * a)}


class Generous(Numeric):
    def typed(self, expected, item, language):
        return super().typed(self.key, item, language)


def test_a_sound_exercise_is_clean():
    result = findings(sound, seeds=40)
    assert (result.problems, result.distinct, result.copied, result.commonest) == ([], 40, 0, 1 / 40)


def test_answers_that_can_be_copied_are_measured():
    constant = findings(lambda n: {"a": Numeric(1)}, seeds=20)
    assert (constant.distinct, constant.commonest, constant.copied) == (20, 1, 1)
    coin = findings(lambda n: {"a": Choice("xy"[n % 2], "xy")}, seeds=200)
    assert 0.4 < coin.copied < 0.6
    assert 0.5 <= coin.commonest < 0.6


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (lambda n: {"a": Numeric(n / 0)}, "ZeroDivisionError"),
        (lambda n: {"a": Numeric(math.nan)}, "the key of a is unreadable"),
        (lambda n: {"a": Choice("z", ["x", "y"])}, "the key of a is unreadable"),
        (lambda n: {"a": Numeric(n / 7, places=0)}, "the key of a is wrong"),
        (lambda n: {"ab"[n % 2]: Numeric(n)}, "different answer fields"),
        (lambda n, calls=itertools.count(): {"a": Numeric(next(calls))}, "the same seed gives different variants"),  # noqa: B008
        (lambda n: {"sum": Numeric(n)}, "field name sum"),
        (lambda n: {"H": Numeric(n)}, "field H in lower case"),
        (lambda n: {"a": Numeric(n), "c": Numeric(n)}, "part c has no text in en"),
        (lambda n: {"a": Numeric(n, by_hand=lambda r: r(2 * n))}, "by_hand of a does not give its key"),
        (lambda n: {"a": Numeric(1, by_hand=lambda r: 1e-4 / r(1e-4))}, "tolerance of a is not finite"),
        (lambda n: {"a": Numeric(n, follows=lambda b: b), "b": Numeric(n)}, "other than an earlier part"),
        (lambda n: {"a": Numeric(n), "b": Numeric(n, follows=lambda a: -a)}, "follows of b does not give its key"),
        (lambda n: {"a": Numeric(n, mistakes={"other": 0})}, "mistake other has no text in en"),
        (lambda n: {"a": Numeric(n, mistakes={"slip": n + 0.0015})}, "had a mistake near its key"),
        (lambda n: {"a": Prediction("xy", mistakes={"slip": "y"})}, "had a mistake near its key"),
        (lambda n: {"a": Numeric(n, mistakes={"slip": math.inf})}, "not a wrong answer that could be typed"),
        (lambda n: {"a": Generous(n, mistakes={"slip": 0})}, "mistake slip of a earns credit"),
    ],
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_broken_generator(build, problem):
    assert problem in "\n".join(findings(build).problems)


def test_a_blank_that_earns_credit(monkeypatch):
    monkeypatch.setattr(PartMark, "credited", True)
    assert "a blank earns credit" in "\n".join(findings(sound).problems)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ({"solution": ""}, "no worked solution in pt-BR"),
        ({"mistakes": {}}, "mistake slip has no text in pt-BR"),
        ({"parts": {"a": "Uma vez."}}, "part b has no text in pt-BR"),
        ({"statement": "<< missing >>"}, "'missing' is undefined"),
        ({"statement": "<< key.a >>"}, "'key' is undefined"),
        ({"mistakes": {"slip": "<< key.a >>"}}, "'key' is undefined"),
        ({"solution": "<% if n %>"}, "TemplateSyntaxError"),
        ({"statement": r"$\nosuchcommand$"}, "nosuchcommand"),
    ],
)
def test_broken_text_in_one_language(text, problem):
    assert problem in "\n".join(findings(sound, **text).problems)


def task_problems(code="def twice(n): return n + n", reference=lambda n: 2 * n, slip=lambda n: n, **text):
    def cases(rng):
        return {"small": [(n,) for n in range(1, 6)], "large": [(rng.integers(100, 999),)]}

    def twice(n):
        return reference(n)

    item = task(cases=cases, examples=[(0,)])(twice)
    item.mistakes["slip"] = slip
    item.entry = Entry({"en": Text(**TEXT | {"statement": "Double it."} | text)}, code=code)
    return "\n".join(stress(item, 3).problems)


def test_a_sound_task_is_clean():
    assert task_problems() == ""


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"code": ""}, "no model solution"),
        ({"code": "def twice(n): return 2 * n % 100"}, "the model solution fails group large"),
        ({"code": "def twice(n): return 2 * n or 1"}, "fails the visible check on twice(0)"),
        ({"code": "def twice(n): return 7", "reference": lambda n: 7}, "a constant answer earns credit"),
        ({"slip": lambda n: n + n}, "mistake slip earns full marks"),
        ({"mistakes": {}}, "mistake slip has no text in en"),
        ({"groups": {"small": "small"}}, "group large has no text in en"),
    ],
)
def test_a_broken_task(fault, problem):
    assert problem in task_problems(**fault)


def test_every_kind_of_mistake_is_checked():
    @task(cases=lambda rng: {"small": [(rng.integers(10 * n, 10 * n + 9),) for n in range(1, 5)]})
    def twice(n):
        return 2 * n

    @twice.assumption
    def assumes_positive(n):
        return n > 0

    twice.vary(lambda n, factor: factor * n, rare=["slip"], slip=[{"factor": 2}], harmless=[{"factor": 2.0}])
    twice.entry = Entry({"en": Text(**TEXT | {"statement": "Double it."})}, code="def twice(n): return n + n")
    problems = "\n".join(stress(twice, 1).problems)
    assert "assumption assumes_positive does not divide the cases" in problems
    assert "mistake assumes_positive has no text in en" in problems
    assert "mistake harmless earns full marks" in problems
    assert "mistake slip" not in problems


def test_an_essay_needs_its_rubric_in_each_language():
    item = Essay("why")
    item.entry = Entry({"en": Text("Why", "Why?", rubric=["Clear (100%)"]), "pt-BR": Text("Por quê", "Por quê?")})
    assert stress(item, 1).problems == []
