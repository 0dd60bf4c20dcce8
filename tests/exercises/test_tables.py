"""Series and DataFrames: compared by label, and shown as code that runs."""

import datetime
import json

import msgspec
import numpy as np
import pandas as pd
import pytest

from gabarito.exercises import Accepts, task
from gabarito.exercises.source_text import as_source
from gabarito.exercises.standalone.values import Table, brief, close, imports_for, plain, portable

RUNS = pd.DataFrame({"m": ["a", "b", "a", "c"], "k": [1, 1, 2, 2], "acc": [0.5, 0.75, 0.7, 1.0]})
SUMMARY = RUNS.groupby("m")["acc"].agg(["mean", "std"])
MEANS = SUMMARY["mean"]
DAYS = pd.date_range("2027-03-01", periods=2, name="day")
TABLES = [
    RUNS,
    SUMMARY,
    MEANS,
    RUNS[RUNS.acc > 0.6],
    RUNS.groupby(["m", "k"]).agg({"acc": ["min", "max"]}),
    RUNS.groupby(pd.cut(RUNS.acc, [0, 0.6, 1]), observed=False).size(),
    RUNS.iloc[:0],
    RUNS[[]],
    pd.DataFrame(),
    pd.Series([], dtype=float),
    pd.DataFrame(np.eye(2, dtype="float32")),
    pd.DataFrame([[1, 2.5], [3, 4.5]], columns=["x", "x"], index=[7, 7]),
    pd.Series([np.inf, -np.inf, np.nan], index=[0.5, np.nan, 2.0]),
    pd.Series([1, 2], index=DAYS),
    pd.Series([1, 2], index=DAYS.tz_localize("America/Sao_Paulo")),
    pd.Series([1, 2], index=DAYS.to_period("D")),
    pd.DataFrame(
        {
            "count": pd.array([1, None], dtype="Int64"),
            "flag": pd.array([None, True], dtype="boolean"),
            "name": ["it's", None],
            "text": pd.array(["a", None], dtype="string"),
            "size": pd.Categorical(["s", None], ["s", "l"], ordered=True),
            "when": pd.to_datetime(["2027-03-01 10:30", None]),
            "took": pd.to_timedelta([90, None], unit="s"),
            "mixed": [1, "a"],
            "date": [datetime.date(2027, 3, 1), None],
        },
        index=["p", "q"],
    ),
]


def run(source):
    names = {"np": np}
    exec(imports_for(source), names)
    return eval(source, names)


def accepted(got, expected):
    """Compares after the trip that a result makes from the student's process."""
    sent = msgspec.msgpack.decode(msgspec.msgpack.encode(portable(plain(got))))
    return close(plain(sent), plain(expected), 1e-6)


@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_shown_as_code_that_rebuilds_it(table):
    same = pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal
    same(run(as_source(table)), table, check_exact=True)
    stored = plain(json.loads(json.dumps(portable(plain(table)))))
    assert brief(stored) == brief(plain(table))
    assert accepted(run(brief(stored)), table)


@pytest.mark.parametrize("table", TABLES)
def test_rows_and_columns_may_come_in_any_order(table):
    assert accepted(table.iloc[::-1, ::-1] if table.ndim == 2 else table.iloc[::-1], table)


@pytest.mark.parametrize(
    "array",
    [
        *(np.array([np.nan, -np.inf]), np.zeros((0, 3)), np.zeros((2, 0), int), np.array([], int), np.array(2.0)),
        *(np.float32([0.1]), np.uint8([1]), np.array([1, "a"], object), np.array(["nan"]), DAYS.to_numpy()),
    ],
)
def test_an_array_keeps_its_values_shape_and_dtype(array):
    np.testing.assert_array_equal(run(as_source(array)), array, strict=True)


@pytest.mark.parametrize(
    ("got", "expected", "verdict"),
    [
        (SUMMARY.set_axis(["avg", "sd"], axis=1), SUMMARY, False),
        (SUMMARY.set_axis(["std", "mean"], axis=1), SUMMARY, False),
        (SUMMARY.set_axis(["c", "b", "a"]), SUMMARY, False),
        (SUMMARY.reset_index(drop=True), SUMMARY, False),
        (SUMMARY.assign(extra=1), SUMMARY, False),
        (SUMMARY.iloc[:2], SUMMARY, False),
        (SUMMARY.fillna(0), SUMMARY, False),
        (SUMMARY.to_numpy(), SUMMARY, False),
        (SUMMARY[["mean"]], MEANS, False),
        (SUMMARY.iloc[:0, :1], SUMMARY.iloc[:0], False),
        (SUMMARY.rename_axis(None).convert_dtypes(), SUMMARY, True),
        (MEANS.rename("other"), MEANS, True),
        (MEANS.to_dict(), MEANS, True),
        (MEANS, MEANS.to_dict(), True),
        (pd.Series([1, 1], ["a", "b"]), pd.Series([1, 1], ["a", "a"]), False),
        (pd.Series([1, 2], [1.0, 2.0]), pd.Series([2, 1], [2, 1]), True),
        (pd.Series([1, 2], ["1", "2"]), pd.Series([1, 2], [1, 2]), False),
        (pd.Series([1, 2], DAYS.date), pd.Series([1, 2], DAYS), True),
        (pd.Series([1, 2], DAYS.shift(1)), pd.Series([1, 2], DAYS), False),
        (pd.Series(DAYS), DAYS.to_numpy("datetime64[ns]"), True),
        (DAYS[0], DAYS[1], False),
        # Where the reference has no labels, or only pandas' numbering, position decides.
        (MEANS, MEANS.to_numpy(), True),
        (MEANS[::-1], MEANS.to_numpy(), False),
        (SUMMARY, SUMMARY.to_numpy(), True),
        ([0.5, 0.75, 0.7, 1.0], RUNS.acc, True),
        (np.eye(2), pd.DataFrame(np.eye(2)), True),
        (RUNS[1:], RUNS[1:].reset_index(drop=True), True),
        (RUNS, RUNS[::-1].reset_index(drop=True), False),
        (pd.Series([5, 6], [1, 2]), pd.Series([5, 6], pd.Index([0, 1], name="class")), False),
    ],
)
def test_labels_decide_where_the_reference_has_them(got, expected, verdict):
    assert accepted(got, expected) is verdict


def test_an_authors_own_comparison_still_gets_rows():
    @task(cases=lambda rng: {"all": [()]})
    def rows():
        return Accepts(lambda value: isinstance(value, list) and value == [[1, 2]], [[1, 2]])

    assert rows.agrees(plain(pd.DataFrame({"a": [1], "b": [2]})), rows.expected(()), ())


@pytest.mark.parametrize(
    "forged",
    [
        *(None, 3, "abc", [[1], [], []], [[1], [["a", "b"]], [[]]], [[[1], [1, 2]], [None, None], [[], []]]),
        *([[1], [None, None], [[], []]], [[1], [None] * 3, [[]] * 3], ["a", [None], [[]]], [[1], [5], [[]]]),
    ],
)
def test_a_forged_table_is_only_a_wrong_answer(forged):
    for tag in (*portable(plain(MEANS)), *portable({1: 1})):
        value = plain({tag: forged})
        assert not isinstance(value, Table) and brief(value)
        assert not any(close(value, plain(expected), 1e-6) for expected in (MEANS, SUMMARY, {"a": 1}))


def test_keys_that_are_not_text_survive_json():
    assert plain(json.loads(json.dumps(portable({1: {None: 2}})))) == {1: {None: 2}}
