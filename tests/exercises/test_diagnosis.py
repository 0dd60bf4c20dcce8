"""Mistakes are named from the results alone, in a course's own tasks too, and never by guessing."""

import math
import random
import sys
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from gabarito.exercises import AnyOf, Between, task
from gabarito.exercises.diagnosis.data import Kind
from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.tasks import Raised, Task
from gabarito.exercises.text import Entry, Text
from gabarito.exercises.validation import outcomes_of
from gabarito.templates import LANGUAGES
from gabarito.templates.html import to_html
from gabarito.templates.phrases import phrases_of

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

from solutions.mistakes_tutorials import MISTAKES, scan

CATALOGUE = Catalogue()
TASKS = [item for item in CATALOGUE.items() if isinstance(item, Task)]


def samples(rng):
    return {
        "ordinary": [(rng.uniform(1, 9, 2 + n % 5),) for n in range(12)],
        "zeros": [(np.append(rng.uniform(1, 9, n), 0),) for n in range(1, 6)],
    }


def own_task(reference, **options):
    item = task(cases=samples, **options)(reference)
    item.entry = Entry({"en": Text("Own", "Write it.", groups={"zeros": "values of zero"})})
    return item


def named(item, function, seed=b"seed"):
    """The mistakes named in `function`, each of which must have a text that typesets."""
    cases = item.cases(seed)
    assessment = item.assess(cases, outcomes_of(function, cases))
    assert assessment.share < 1
    for mistake in assessment.mistakes:
        assert all(to_html(item.mistake_text(mistake, language)) for language in LANGUAGES)
    return "+".join(sorted(assessment.mistakes))


def energy(values):
    return float(values @ values / 10)


def centred(values):
    return values - values.mean()


def extremes(values):
    return values.min(), values.max()


def powers(values):
    return np.array([values, values**2, values**3])


def summary(values):
    return {"low": values.min(), "high": values.max()}


@pytest.mark.parametrize(
    ("reference", "wrong", "expected"),
    [
        (energy, lambda v: None, "missing_return"),
        (energy, lambda v: 0.5, "constant_result"),
        (centred, lambda v: v, "argument_returned"),
        (energy, lambda v: [energy(v)], "wrapped_in_list"),
        (energy, lambda v: str(energy(v)), "numbers_as_text"),
        (energy, lambda v: f"{energy(v):.2f}", "numbers_as_text+rounded"),
        (energy, lambda v: (len(v), energy(v)), "extra_values"),
        (energy, lambda v: {"energy": energy(v), "n": len(v)}, "values_in_dict"),
        (energy, lambda v: v * v / 10, "terms_not_added"),
        (energy, lambda v: v * v * len(v) / 10, "terms_not_averaged"),
        (energy, np.sin, "wrong_type:list:number"),
        (energy, lambda v: object(), "wrong_type:object:number"),
        (centred, lambda v: centred(v)[:, None], "column_for_vector"),
        (centred, lambda v: centred(v)[::-1], "wrong_order"),
        (centred, lambda v: dict(enumerate(centred(v))), "values_in_dict"),
        (centred, np.diff, "too_few_values"),
        (centred, lambda v: [object() for _ in v], "holds_objects"),
        (powers, lambda v: powers(v).T, "transposed"),
        (extremes, lambda v: extremes(v)[::-1], "wrong_order"),
        (extremes, lambda v: (v.max(), "range", v.min()), "extra_values+wrong_order"),
        (extremes, lambda v: (v.mean(), v.std(), v.sum()), "too_many_values"),
        (summary, lambda v: {"min": v.min(), "max": v.max()}, "other_keys"),
        (energy, lambda v: -energy(v), "wrong_sign"),
        (centred, lambda v: -centred(v), "wrong_sign"),
        (energy, lambda v: 3.7 * energy(v), "constant_factor"),
        (energy, lambda v: -3.7 * energy(v), "negative_factor"),
        (energy, lambda v: 100 * energy(v), "percentage"),
        (energy, lambda v: energy(v) / math.log(10), "logarithm_in_base_10"),
        (energy, lambda v: round(-energy(v) / math.log(2), 3), "logarithm_in_base_2+rounded+wrong_sign"),
        (energy, lambda v: energy(v) / len(v), "divided_by_length"),
        (energy, lambda v: energy(v) * len(v), "times_length"),
        (energy, lambda v: 1 - energy(v), "complement"),
        (energy, lambda v: energy(v) + 1, "off_by_one"),
        (energy, lambda v: energy(v) - 2.5, "constant_shift"),
        (centred, lambda v: centred(v).round(2), "rounded"),
        (energy, lambda v: int(energy(v)), "whole_numbers"),
        (energy, lambda v: energy(v + 1e-4), "imprecise"),
        (energy, lambda v: energy(v) + 0 * math.log(v.min()), "raises_on:zeros"),
        (energy, lambda v: energy(v * v / v), "not_finite_on:zeros"),
        (energy, lambda v: -energy(v) if v.all() else None, "returns_none_on:zeros+wrong_sign"),
    ],
)
def test_a_general_mistake_is_named_in_any_task(reference, wrong, expected):
    assert named(own_task(reference), wrong) == expected


@pytest.mark.parametrize(
    "wrong",
    [
        lambda v: v.sum(),
        lambda v: round(v.sum(), 2),
        lambda v: energy(v) * (2 if len(v) < 6 else 3),
        lambda v: -energy(v) if v.all() else energy(v),
        lambda v: energy(v) if len(v) > 2 else None,
        lambda v: v.sum() if v.all() else math.nan,
        lambda v: 1 / 0,
    ],
)
def test_nothing_is_named_that_leaves_a_case_unexplained(wrong):
    assert named(own_task(energy), wrong) == ""


def test_a_factor_is_not_fitted_to_a_few_cases():
    item = task(cases=lambda rng: {"all": [(3.0,), (4.0,)]})(lambda x: x)
    assert item.assess(item.cases(b""), [5.1, 6.8]).mistakes == []


def test_a_sign_is_recognised_where_many_answers_are_right():
    item = own_task(lambda values: Between(values.min() + 1, values.max() + 1))
    assert named(item, lambda v: -v.mean() - 1) == "wrong_sign"


def with_mistakes(*functions):
    item = own_task(energy)
    for function in functions:
        item.mistake(function)
        item.text("en").mistakes[function.__name__] = f"About {function.__name__}."
    return item


def test_the_tasks_own_mistakes_come_before_general_ones_and_all_that_fit_are_named():
    def tenth_missing(values):
        return values @ values

    def tenth_cancelled(values):
        return energy(values) * 10

    assert named(with_mistakes(), tenth_missing) == "constant_factor"
    assert named(with_mistakes(tenth_missing), lambda v: [-v @ v]) == "tenth_missing+wrapped_in_list+wrong_sign"
    assert named(with_mistakes(tenth_missing, tenth_cancelled), tenth_missing) == "tenth_cancelled+tenth_missing"
    assert named(with_mistakes(tenth_missing), lambda v: 3 * energy(v)) == "constant_factor"


def test_a_general_mistake_never_borrows_the_text_of_a_namesake():
    def wrong_sign(values):
        return energy(values - 20)

    assert named(with_mistakes(wrong_sign), lambda v: -energy(v)) == ""
    assert [item.id for item in TASKS if item.own_mistakes() & phrases_of("mistakes").keys()] == []


def test_an_assumption_is_named_only_when_the_wrong_cases_are_beyond_chance():
    item = own_task(energy)
    item.text("en").mistakes["assumes_no_zeros"] = "Zeros."

    @item.assumption
    def assumes_no_zeros(values):
        return values.all()

    assert named(item, lambda v: energy(v) if v.all() else v.sum()) == "assumes_no_zeros"
    assert named(item, lambda v: energy(v) if v.all() or len(v) > 2 else v.sum()) == ""


def test_a_shift_is_not_measured_from_a_solution_that_fails():
    def fails_at_times(values):
        return AnyOf([values.min(), math.nan])

    assert named(with_mistakes(fails_at_times), lambda v: v.sum()) == ""


def test_an_inspection_speaks_only_when_nothing_explains_the_whole_and_a_last_resort_only_after_it():
    item = own_task(energy)
    item.text("en").mistakes.update(negative="Negative.", large="Large.")
    item.inspection(lambda results: ["negative"] if all(value < 0 for value, _ in results) else None, ["negative"])
    item.inspection(lambda results: ["large"] * all(abs(value) > 1 for value, _ in results), ["large"], True)
    assert named(item, lambda v: -energy(v)) == "wrong_sign"
    assert named(item, lambda v: -v.sum()) == "negative"
    assert named(item, lambda v: [-v.sum()]) == "negative+wrapped_in_list"
    assert named(item, lambda v: v.sum()) == "large"
    assert named(item, lambda v: 1 / v.sum()) == ""


def test_a_search_by_an_unknown_score_is_not_blamed_on_a_known_mistake():
    def by_range(X, y, smallest):
        return scan(X, y, lambda part: np.ptp(part) if len(part) >= smallest and len(part) < len(y) else math.inf)

    assert named(CATALOGUE.get("best_regression_split"), by_range) == ""


def test_a_general_text_names_the_group_and_a_dropped_mistake_has_none():
    item = own_task(energy)
    assert item.mistake_text("raises_on:zeros", "en").endswith(": values of zero.")
    assert "entre as chamadas" in item.mistake_text("keeps_state", "pt-BR")
    assert item.mistake_text("long_forgotten", "en") is None


@pytest.mark.parametrize("key", MISTAKES)
def test_the_habits_of_tutorials_are_named(key):
    id, names = key.split("/")
    for function in MISTAKES[key]:
        assert named(CATALOGUE.get(id), function) == "+".join(sorted(names.split("+")))


@pytest.mark.parametrize("item", TASKS[::4], ids=lambda item: item.id)
def test_results_of_any_shape_are_diagnosed_without_an_error(item):
    pick = random.Random(item.id).choice
    atoms = [0, -1, True, 1e308, 5e-324, math.nan, -math.inf, None, "", "nan", "<Node>", [], {}]
    forms = [
        lambda: pick(atoms),
        lambda: pick([1e308, -1e308, 5e-324, 0.1, 7]),
        lambda: [pick(atoms), [pick(atoms)]],
        lambda: {pick([0, "left", None]): pick(atoms), "threshold": 1e308},
        lambda: list(range(pick([5000, 5001]))),
    ]
    cases = item.cases(b"seed")
    for form in forms:
        assert item.assess(cases, [form() for _ in cases]).share == 0
    assert item.assess(cases, [Raised("NameError")] * len(cases)).mistakes == []


@pytest.mark.parametrize(
    ("function", "mistake"),
    [
        (lambda values: sum(values or []), "array_as_condition"),
        (lambda values: values.count(0), "array_as_other_type"),
        (lambda values: math.log(values), "array_as_number"),
        (lambda values: values[99], ""),
    ],
)
def test_an_error_that_has_one_cause_is_named(function, mistake):
    assert named(own_task(lambda values: values.sum()), function) == mistake


def test_a_right_sign_is_not_blamed_for_what_goes_wrong_on_repeated_values():
    def best_stump(X, y, weights):
        stumps = []
        for feature, order in enumerate(X.argsort(axis=0).T):
            margins = 2 * np.cumsum((weights * y)[order]) - weights @ y
            row = np.abs(margins).argmax()
            stumps.append((abs(margins[row]), (feature, X[order[row], feature], 1 if margins[row] > 0 else -1)))
        return max(stumps)[1]

    for seed in (b"a", b"b", b"c"):
        assert "sign" not in named(CATALOGUE.get("best_stump"), best_stump, seed)


def as_frame(values):
    return pd.DataFrame({"low": [values.min(), 1], "high": [values.max(), 2]}, index=["a", "b"])


@pytest.mark.parametrize(
    ("reference", "function", "mistake"),
    [
        (np.sum, lambda values: pd.Series(values**2), "wrong_type:table:number"),
        (as_frame, lambda values: as_frame(values).to_dict(), "wrong_type:dict:table"),
        (as_frame, lambda values: as_frame(values).to_numpy(), "wrong_type:list:table"),
        (as_frame, lambda values: as_frame(values).set_axis(["x", "y"], axis=1), "other_labels"),
        (as_frame, lambda values: as_frame(values).reset_index(), "other_labels"),
        (as_frame, lambda values: -as_frame(values), "wrong_sign"),
    ],
)
def test_mistakes_in_tables(reference, function, mistake):
    assert named(own_task(lambda values: reference(values)), function) == mistake


def test_every_kind_of_value_has_words():
    for kind, language in product(get_args(Kind), LANGUAGES):
        assert TASKS[0].mistake_text(f"wrong_type:{kind}:{kind}", language)
