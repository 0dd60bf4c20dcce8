"""Classes, scored models and outputs to mark, without the sandbox."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest

from gabarito.errors import InputError
from gabarito.exercises import calls, class_task, scored_model, task
from gabarito.exercises.code_item import definition_source
from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.standalone.predictions import METRICS, NoPredictions, as_column, usable
from gabarito.exercises.tasks import Case
from gabarito.exercises.validation import outcomes_of, seed_number, stress
from support.class_solutions import ARRAYS, LOOPS, WRONG

CATALOGUE = Catalogue()


@cache
def cases_of(id, seed):
    return CATALOGUE.get(id).cases(seed_number(seed))


def assessed(id, code, seed):
    item, names = CATALOGUE.get(id), {"np": np}
    exec(f"import random; random.seed({seed})\n{code}", names)
    cases = cases_of(id, seed)
    cases = [*cases, *(Case("visible", each) for each in item.examples())]
    return item.assess(cases, outcomes_of(item.as_function(names[id]), cases))


@pytest.mark.parametrize("id", ["DecisionTree", "AdaBoost", "GradientBoosting"])
def test_every_way_of_breaking_ties_earns_full_marks(id):
    assert stress(CATALOGUE.get(id), 1).problems == []
    assert [assessed(id, code, seed).share for seed, code in enumerate([LOOPS, ARRAYS])] == [1, 1]


def test_a_wrong_class_loses_points_and_gets_no_other_mistakes_name():
    named = 0
    for id, right, wrong, mistake in WRONG:
        assessment = assessed(id, LOOPS.replace(right, wrong), 0)
        assert assessment.share < 1, wrong
        assert assessment.mistakes in ([mistake], []), wrong
        named += bool(assessment.mistakes)
    # Wrong weights or residuals can tie where the right ones do not, and then nothing is named.
    assert named >= 12


def test_the_stub_has_the_public_methods():
    assert CATALOGUE.get("DecisionTree").stub("pass") == (
        "class DecisionTree:\n    def __init__(self, max_depth=None):\n        pass\n\n"
        "    def fit(self, X, y):\n        pass\n\n    def predict(self, X):\n        pass"
    )


def test_the_model_solution_takes_what_it_uses_and_not_the_data(tmp_path):
    (path := tmp_path / "item.py").write_text(
        "import math, os\nimport json\nX = json.load(open('hidden'))\nSCALE = 2\n"
        "def double(x):\n    return SCALE * x\n@decorated(data=X)\ndef model(X):\n    return double(math.sqrt(X))\n"
    )
    source = definition_source(path, "model")
    exec(source, names := {})
    assert (names["model"](9), "json" in source, "decorated" in source) == (6, False, False)


def model(**options):
    def data(rng):
        return rng.normal(size=(40, 2)), np.arange(40) // 20

    return scored_model(**{"data": data, "metric": "accuracy", "zero_at": 0.5, "full_at": 0.9, **options})(
        lambda X, y, new: None
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: calls("model = KNN()"), "must end in the value"),
        (lambda: class_task(cases=dict)(len), "above a class"),
        (lambda: class_task(cases=lambda rng: {"a": [(1,)]})(type("A", (), {})).cases(b""), "made with `calls`"),
        (lambda: task(cases=dict, needs=[CATALOGUE.get("AdaBoost")])(len), "no classes"),
        (lambda: model(metric="acuracy"), "accuracy"),
        (lambda: model(metric="rmse"), "swap the thresholds"),
        (lambda: model(metric=max), "needs predicts="),
        (lambda: model(hidden=25), "shares of the rows"),
        (lambda: model(data=lambda rng: (np.ones((40, 2)), np.ones(39))).tables, "one label for each"),
        (lambda: model(data=lambda rng: (np.ones((40, 2)), rng.normal(size=40))).tables, "needs classes"),
        (lambda: model(data=lambda rng: (frame := pd.DataFrame({"a": range(40)}), frame.a)).tables, "like its labels"),
    ],
)
def test_an_authors_slip_is_explained(make, words):
    with pytest.raises((ValueError, TypeError, InputError), match=words):
        make()


def test_credit_is_linear_in_either_direction():
    higher, lower = model(), model(metric="mae", zero_at=10, full_at=2)
    assert [higher.share(value) for value in (0.2, 0.5, 0.6, 0.9, 1, math.nan)] == [0, 0, 0.25, 1, 1, 0]
    assert [lower.share(value) for value in (math.inf, 10, 4, 2, 0)] == [0, 0, 0.75, 1, 1]


def test_no_hidden_row_is_handed_out_and_their_order_says_nothing():
    item = model()
    training, hidden, file = item.tables
    assert (len(training.labels), len(hidden.labels), file.count(b"\n")) == (30, 10, 31)
    assert not set(training.features.x0) & set(hidden.features.x0)
    assert list(hidden.features.index) == list(range(10))
    assert not hidden.labels.is_monotonic_increasing
    assert list(item.sample_of(b"one")) != list(item.sample_of(b"other"))
    assert (model(hidden=lambda table: table.x0 > 0).tables.hidden.features.x0 > 0).all()


@pytest.mark.parametrize(
    "value",
    [
        [1, 0, 1],
        (True, False, True),
        np.array([True, False, True]),
        np.array([[1.0], [0.0], [1.0]]),
        [np.array([1]), np.array([0]), np.array([1])],
        ["1", "0", "1.0"],
        pd.Series([0, 1, 1], index=[1, 2, 0]),
        pd.Series([1, 0, 1], index=[7, 5, 9], dtype="Int64"),
        pd.DataFrame({"p": [1, 0, 1]}),
        pd.Categorical([1, 0, 1]),
    ],
)
@pytest.mark.parametrize("labels", [[0, 0, 1], [False, False, True]])
def test_predictions_are_read_in_any_form(value, labels):
    predictions, unusable = usable(as_column(value, "labels"), 3, labels, "labels")
    assert (list(predictions), unusable) == ([1, 0, 1], 0)


@pytest.mark.parametrize(
    ("value", "predicts", "labels", "read"),
    [
        (["b", None, "c"], "labels", ["a", "a", "b"], ["b", "a", "a"]),
        ([1.5, math.nan, math.inf], "numbers", [2, 4], [1.5, 3, 3]),
        (pd.Series([1.5, pd.NA, 2]), "numbers", [2, 4], [1.5, 3, 2]),
        ([[0.9, 0.1], [0.2, 0.8], [-1, 2]], "probabilities", [0, 0, 0, 1], [0.1, 0.8, 0.25]),
    ],
)
def test_a_constant_guess_takes_the_place_of_an_unusable_prediction(value, predicts, labels, read):
    predictions, unusable = usable(as_column(value, predicts), 3, labels, predicts)
    assert (list(predictions), unusable > 0) == (read, True)


@pytest.mark.parametrize(
    "value", [None, 1, [], ["a"], ["a"] * 4, [["a", "b"]] * 3, [0, 1, 0], [math.nan] * 3, object()]
)
def test_what_is_no_prediction_is_not_measured(value):
    with pytest.raises(NoPredictions):
        usable(as_column(value, "labels"), 3, ["a", "b"], "labels")


def test_the_metrics_are_scikit_learns():
    from sklearn import metrics

    rng = np.random.default_rng(0)
    words, numbers = np.array(["no", "yes", "maybe"], dtype=object), rng.normal(size=(2, 60))
    inputs = {"labels": words[rng.integers(3, size=(2, 60))], "numbers": numbers}
    chances = words[rng.integers(2, size=60)], rng.integers(1, 10, 60) / 10
    theirs = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "macro_f1": lambda y, p: metrics.f1_score(y, p, average="macro"),
        "auc": metrics.roc_auc_score,
        "log_loss": metrics.log_loss,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, (predicts, _, formula) in METRICS.items():
        pair = inputs.get(predicts, chances)
        assert formula(*pair) == pytest.approx(theirs[name](*pair)), name
