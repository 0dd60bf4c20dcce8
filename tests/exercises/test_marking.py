"""How typed answers and tasks are marked."""

import itertools
import math

import numpy as np
import pytest

from gabarito.exercises import (
    Accepts,
    AnyOf,
    Between,
    Choice,
    Numeric,
    Parts,
    Prediction,
    Split,
    Vector,
    exercise,
    task,
)
from gabarito.exercises.tasks import Raised
from gabarito.exercises.text import Entry, Text
from gabarito.exercises.validation import outcomes_of


def item_of(generate):
    item = exercise(generate)
    item.entry = Entry({"en": Text("Title", "Statement")})
    return item


def variant_of(**parts):
    return item_of(lambda rng: Parts({}, **parts)).variant(b"seed")


def verdicts(variant, **typed):
    return [mark.verdict for mark in variant.mark(typed)]


def passing(part, *texts):
    variant = variant_of(a=part)
    return [text for text in texts if verdicts(variant, a=text) == ["correct"]]


def test_each_verdict_and_the_share_it_earns():
    variant = variant_of(a=Numeric(1, weight=3), b=Numeric(2, mistakes={"doubled": 4}), c=Numeric(3), d=Numeric(4))
    marks = variant.mark({"a": "1,000", "b": "4", "c": "three"})
    assert [(mark.verdict, mark.mistakes) for mark in marks] == [
        ("correct", []),
        ("wrong", ["doubled"]),
        ("unreadable", []),
        ("blank", []),
    ]
    assert variant.share(marks) == 0.5


def test_a_number_may_be_rounded_or_cut_but_no_coarser():
    assert passing(Numeric(2 / 3), "0.667", "0.666", "2/3", "0.67", "0.668") == ["0.667", "0.666", "2/3"]


def test_a_count_is_exact():
    assert passing(Numeric(7, places=0), "7", "7.0", "6", "8", "7.4") == ["7", "7.0"]


def test_every_valid_answer_passes():
    assert passing(Numeric(Between(2, 5)), "1.9", "2", "3.3", "5", "5.1") == ["2", "3.3", "5"]
    assert passing(Numeric(AnyOf([1, 3])), "1", "2", "3") == ["1", "3"]
    pair = Vector(Accepts(lambda v: v[0] / v[1] == 2, [2, 1]))
    assert passing(pair, "2; 1", "6; 3", "1; 2", "1; 0") == ["2; 1", "6; 3"]


def test_a_vector_needs_every_entry_in_order():
    assert passing(Vector([0.25, 0.75]), "1/4; 3/4", "3/4; 1/4", "0.25; 0.7") == ["1/4; 3/4"]


def test_a_split_is_judged_by_the_rows_it_sends_left():
    split = Split(("x", 4), {"x": [1, 3, 5], "twin": [2, 4, 6], "other": [5, 3, 1]})
    right = ["x <= 3", "x <= 4,9", "x < 5", "twin <= 5"]
    assert passing(split, *right, "x <= 5", "x < 3", "other <= 4") == right


def test_choices_and_predictions():
    assert passing(Choice("b", ["a", "b"]), "a", "B", "c") == ["B"]
    assert passing(Choice(2, [1, 2, 3]), "1", "2") == ["2"]
    assert passing(Prediction(["up", "down"]), "up", "down", "", "sideways") == ["up", "down", "sideways"]


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ("4", "2", "correct"),
        ("9", "2", "correct"),
        ("9", "3", "follows"),
        ("9", "5", "wrong"),
        ("", "3", "wrong"),
        ("nine", "3", "wrong"),
        ("-9", "3", "wrong"),
        ("0", "0", "wrong"),
        ("1e-12", "0", "wrong"),
        ("1", "1", "wrong"),
    ],
)
def test_credit_follows_an_earlier_error_unless_it_makes_the_part_trivial(a, b, verdict):
    variant = variant_of(a=Numeric(4), b=Numeric(2, follows=lambda a: None if a == 1 else math.sqrt(a)))
    assert verdicts(variant, a=a, b=b)[1] == verdict


def test_one_slip_costs_one_part_of_a_chain():
    variant = variant_of(a=Numeric(1), b=Numeric(2, follows=lambda a: 2 * a), c=Numeric(3, follows=lambda a, b: a + b))
    assert variant.share(variant.mark({"a": "5", "b": "10", "c": "15"})) == pytest.approx(2 / 3)


def test_careful_rounding_never_costs_whichever_steps_are_rounded():
    rng = np.random.default_rng(0)
    beyond_last_place = 0
    for counts in rng.integers(1, 30, size=(60, 3)):

        def by_hand(r, counts=counts):
            p = r(counts / counts.sum())
            return -r(p * r(np.log2(p))).sum()

        exact = by_hand(lambda value: value)
        variant = variant_of(a=Numeric(exact, by_hand=by_hand))
        for decimals in itertools.product((3, 4, 12), repeat=3):
            steps = iter(decimals)
            answer = round(by_hand(lambda value, steps=steps: np.round(value, next(steps))), 3)
            assert verdicts(variant, a=str(answer)) == ["correct"], (counts, decimals)
            beyond_last_place += abs(answer - exact) > 0.001
        assert verdicts(variant, a=str(exact + 0.01)) == ["wrong"]
    assert beyond_last_place > 20


def test_a_refused_or_confusable_draw_is_drawn_again():
    def generate(rng):
        n = rng.integers(4)
        return Numeric(n + n, mistakes={"squared": n * n}, show={"n": n}) if n != 3 else None

    item = item_of(generate)
    variants = [item.variant(bytes([seed])) for seed in range(30)]
    assert {variant.show["n"] for variant in variants} == {1}
    assert max(variant.draw for variant in variants) > 2
    assert all(item.redraw(bytes([seed]), "nats", v.draw).show == v.show for seed, v in enumerate(variants))


def test_a_generator_that_never_succeeds_is_an_error():
    with pytest.raises(ValueError, match="every variant was refused"):
        item_of(lambda rng: None).variant(b"seed")


def test_the_course_unit_reaches_a_generator_that_asks_for_it():
    item = item_of(lambda rng, unit: Numeric(math.log(2, unit.base)))
    assert [item.variant(b"", unit).key("pt-BR")["answer"] for unit in ("nats", "bits")] == ["0,693", "1,000"]


def test_a_key_that_fails_its_own_test_is_our_fault_and_not_a_zero():
    with pytest.raises(ValueError, match="rejects its own key"):
        variant_of(a=Numeric(Accepts(lambda value: value > 5, 1))).mark({"a": "2"})


def test_a_mistyped_option_is_refused():
    with pytest.raises(TypeError, match="no option 'mistake'"):
        Numeric(1, mistake={})


@task(cases=lambda rng: {"positive": [([9, 2, 4],), ([3, 1],)], "negative": [([-5, -2, -7],)], "empty": [([],)]})
def largest(values):
    return max(values, default=0)


@largest.mistake
def starts_at_zero(values):
    return max([0, *values])


@largest.mistake
def no_default(values):
    return max(values)


def assessed(function, item=largest):
    cases = item.cases(b"seed")
    return item.assess(cases, outcomes_of(function, cases))


def test_a_task_earns_a_share_for_each_whole_group():
    assert assessed(lambda values: sorted(values)[-1] if values else 0).share == 1
    result = assessed(starts_at_zero)
    assert result.groups == {"positive": True, "negative": False, "empty": True}
    assert (result.share, result.mistakes, result.failing) == (pytest.approx(2 / 3), ["starts_at_zero"], 2)


def test_edge_cases_earn_nothing_without_the_ordinary_ones():
    result = assessed(lambda values: 0)
    assert result.groups["empty"]
    assert (result.share, result.failing) == (0, 1)


def test_a_mistake_is_named_only_if_it_explains_every_case():
    assert assessed(lambda values: max(values)).mistakes == ["no_default"]
    assert assessed(lambda values: max([0, *values]) if values else 1).mistakes == []


def test_cases_that_were_never_reached_fail():
    result = largest.assess(largest.cases(b"seed"), [9, 3])
    assert (result.share, result.failing, result.mistakes) == (pytest.approx(1 / 3), 2, [])


def test_an_exception_is_never_an_answer():
    assert not largest.agrees(Raised("boom"), Accepts(lambda value: True, 0), ())


def test_a_task_compares_what_matters_and_survives_any_shape():
    @task(cases=lambda rng: {"all": [(np.array([1, 5]),)]}, compare_by=lambda threshold, x: x <= float(threshold))
    def cut(x):
        return x.mean()

    shares = [assessed(lambda x, answer=answer: answer, cut).share for answer in (1, 4.9, 5, None, [3, 3])]
    assert shares == [1, 1, 0, 0, 0]


@pytest.mark.parametrize("whole", [0, 12, 400_000, 987_654, 123_456_789])
def test_an_answer_one_unit_in_the_last_place_away_is_right_however_large_the_key(whole):
    for decimals in range(100, 200):
        part = Numeric(float(f"{whole}.{decimals}"), places=3)
        typed = [float(f"{whole}.{decimals + step:03}") for step in (-2, -1, 1, 2)]
        assert [part.matches(each, part.key) for each in typed] == [False, True, True, False]
