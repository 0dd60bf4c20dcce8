"""The pure function that gives every total."""

from copy import deepcopy
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gabarito.grader.course.result import ItemResult, Result
from gabarito.grader.course.rulings import Lateness, Rulings, SetScore
from gabarito.grader.keep.item_standing import Mark
from gabarito.grader.keep.rounding import half_up
from gabarito.grader.keep.total import add_up


def result(*scores, kind="true_false", points=4):
    items = [
        ItemResult(id=id, score=score, max_score=points, verdict="partial", kind=kind, notebook="hw", cell=id)
        for id, score in zip("abcde", scores, strict=False)
    ]
    for item in items:
        item.costly_blanks = int(kind == "true_false")
    return Result(assignment="hw", student="s", variant_of="s", items=items)


def late(penalty):
    return Lateness(60, 10, {"hw": penalty})


@pytest.mark.parametrize(
    ("exact", "shown"), [(0.125, 0.13), (3.775, 3.78), (2.675, 2.68), (-0.125, -0.13), (1 / 3, 0.33)]
)
def test_a_half_goes_up(exact, shown):
    assert half_up(exact) == shown


@pytest.mark.parametrize(
    ("scores", "rulings", "total", "lines"),
    [
        ((3.775, -0.2), Rulings(), 3.575, [("earned", 3.78), ("blanks", -0.2)]),
        ((1 / 3,) * 3, Rulings(), 1, [("earned", 0.99), ("rounding", 0.01)]),
        ((1 / 3,) * 3, Rulings(late(3)), 0, [("earned", 0.99), ("late", -3), ("floor", 2.01)]),
        ((4, 4), Rulings(late(0.8), {"b": SetScore(1, "appeal")}), 4.2, [("earned", 5), ("late", -0.8)]),
        ((1.125,), Rulings(late(1), {}, SetScore(3, "oral")), 3, [("earned", 1.13), ("override", 1.87)]),
    ],
)
def test_the_lines_of_a_total(scores, rulings, total, lines):
    breakdown = add_up(result(*scores), {}, rulings)
    assert (breakdown.so_far, [(line.kind, line.shown) for line in breakdown.lines]) == (total, lines)


def test_the_steps_of_an_item():
    marks = {"a": Mark(2, 0.5), "b": Mark(3, 1, "Kept."), "c": Mark(5)}
    a, b, c = add_up(result(3.2, -0.8, 4), marks, Rulings(item_overrides={"b": SetScore(1, "appeal")})).items

    def steps(item):
        return [(step.kind, step.before, step.after) for step in item.steps]

    assert steps(a) == [("per_blank", None, 3.2), ("mark", 3.2, 2), ("extra_credit", 2, 2.5)]
    assert steps(b) == [("blank_penalty", None, -0.8), ("override", -0.8, 1)]
    assert [(item.score, item.automatic_score) for item in (a, b, c)] == [(2.5, 3.2), (1, 1), (None, 4)]
    assert (b.comment, b.result.score) == ("Kept.", -0.8)


points = st.builds(lambda n, d: round(n / d, 9), st.integers(0, 24), st.sampled_from([6, 7, 8, 40, 200]))
ids = st.sampled_from("abcde")
overrides = st.builds(SetScore, points, st.just("why"))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(points | points.map(lambda score: -score / 5), max_size=5),
    st.dictionaries(ids, st.builds(Mark, st.none() | points, st.just(0) | points)),
    st.builds(Rulings, points.map(late), st.dictionaries(ids, overrides, max_size=1), st.none() | overrides),
)
def test_what_is_shown_adds_up_exactly_and_nothing_is_edited(scores, marks, rulings):
    judged = result(*scores)
    before = deepcopy((judged, marks, rulings))
    total = add_up(judged, marks, rulings)

    def added(figures):
        return sum(Decimal(str(figure)) for figure in figures)

    of_items = [line.shown for line in total.lines if line.kind in ("earned", "blanks", "deduction")]
    assert added(of_items) == added(item.shown for item in total.items)
    assert added(line.shown for line in total.lines) == added([total.shown])
    assert sum(line.points for line in total.lines) == pytest.approx(total.so_far, abs=1e-8)
    assert (judged, marks, rulings) == before
