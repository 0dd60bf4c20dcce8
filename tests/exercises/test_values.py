"""What a student's function returns, as plain data."""

import itertools
import math
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from gabarito.exercises.standalone.values import MOST_VALUES, TooLarge, brief, close, plain


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, None),
        (np.float32(0.5), 0.5),
        (np.int64(3), 3),
        (np.True_, True),
        (np.array(2.0), 2.0),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        ((1, (np.float64(2), "a")), [1, [2.0, "a"]]),
        (namedtuple("Split", "feature threshold")(0, 1.5), [0, 1.5]),
        (pd.Series([1.0, 2.0], index=[7, 3]), [1.0, 2.0]),
        (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [[1, 3], [2, 4]]),
        (Fraction(1, 4), 0.25),
        (Decimal("0.25"), 0.25),
        (range(3), [0, 1, 2]),
        ({np.int64(1): np.array([2])}, {1: [2]}),
        (2**70, float(2**70)),
        (object(), "<object>"),
        (len, "<builtin_function_or_method>"),
    ],
)
def test_common_results_become_built_in_types(value, expected):
    assert repr(plain(value)) == repr(expected)


def test_an_object_that_equals_everything_gains_nothing():
    class Agreeable:
        def __eq__(self, other):
            return True

    class AgreeableNumber(Agreeable, float):
        pass

    assert not close(plain(Agreeable()), 0.5, 1e-6)
    assert not close(plain(AgreeableNumber(1)), 0.5, 1e-6)


def test_endless_and_huge_values_are_refused():
    loop = []
    loop.append(loop)
    for value in (loop, itertools.count(), np.zeros(MOST_VALUES + 1), [0] * MOST_VALUES):
        with pytest.raises(TooLarge):
            plain(value)


def test_text_is_cut_and_can_be_encoded():
    assert plain("\ud800" + "a" * 5000).encode() == b"?" + b"a" * 999


@pytest.mark.parametrize(
    ("got", "expected", "verdict"),
    [
        (1, 1.0, True),
        (1e-7, 0, True),
        (1e9 + 1, 1e9, True),
        (1.00001, 1, False),
        (math.nan, math.nan, True),
        (math.nan, 0, False),
        (math.inf, math.inf, True),
        (-math.inf, math.inf, False),
        ("1", 1, False),
        (None, 0, False),
        (1, [1, 1], False),
        ([1], 1, False),
        ([[1], [2]], [1, 2], False),
        ([1, 2, 3], [1, 2], False),
        ({"a": 1, "extra": 2}, {"a": 1}, True),
        ({}, {"a": None}, False),
    ],
)
def test_close_needs_the_same_shape_and_near_values(got, expected, verdict):
    assert close(got, expected, 1e-6) is verdict


def test_brief_hides_floating_point_noise():
    assert brief({"p": [0.1 + 0.2, 1 / 3, 2, None]}) == "{'p': [0.3, 0.3333333, 2, None]}"
