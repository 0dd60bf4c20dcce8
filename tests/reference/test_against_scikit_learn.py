"""scikit-learn and SciPy as a second opinion, where their conventions are ours."""

import numpy as np
import pytest
from scipy import stats
from sklearn import ensemble, inspection, metrics, tree

from gabarito import reference as ref


def data(seed, n_rows=150):
    """Features that survive scikit-learn's float32, a target, and weights irregular enough to rule out ties."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    return X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(scale=0.5, size=n_rows), rng.uniform(0.5, 2, n_rows)


LIMITS = [{"max_depth": 3}, {"min_samples_leaf": 9}, {"min_samples_split": 30}, {"max_leaf_nodes": 7}]


@pytest.mark.parametrize("limits", [*LIMITS, {}], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_regression_trees_agree(limits, weighted):
    X, y, weights = data(0)
    weights = weights if weighted else None
    ours = ref.RegressionTree(**limits).fit(X, y, weights)
    theirs = tree.DecisionTreeRegressor(**limits, random_state=0).fit(X, y, weights)
    assert (ours.n_leaves, ours.depth) == (theirs.get_n_leaves(), theirs.get_depth())
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_classification_trees_agree(limits, criterion):
    X, signal, weights = data(1)
    y = np.array(["low", "middle", "high"])[np.digitize(signal, [-0.5, 0.5])]
    ours = ref.ClassificationTree(criterion, **limits).fit(X, y, weights)
    theirs = tree.DecisionTreeClassifier(criterion=criterion, **limits, random_state=0).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    assert list(ours.predict(X)) == list(theirs.predict(X))


def test_pruning_paths_and_importances_agree():
    X, y, weights = data(2)
    ours = ref.RegressionTree(min_samples_leaf=8).fit(X, y, weights)
    theirs = tree.DecisionTreeRegressor(min_samples_leaf=8, random_state=0).fit(X, y, weights)
    path, expected = ref.pruning_path(ours.root, per_sample=True), theirs.cost_complexity_pruning_path(X, y, weights)
    np.testing.assert_allclose([step.penalty for step in path], expected.ccp_alphas)
    np.testing.assert_allclose([step.cost for step in path], expected.impurities)
    np.testing.assert_allclose(ours.feature_importances, theirs.feature_importances_)


@pytest.mark.parametrize("size", [{"max_depth": 2}, {"max_depth": None, "max_leaf_nodes": 5}], ids=str)
def test_boosted_regression_agrees_at_every_stage(size):
    X, y, _ = data(3)
    settings = {"n_estimators": 15, "learning_rate": 0.3, "min_samples_leaf": 8, **size}
    ours = ref.GradientBoosting(**settings).fit(X, y)
    theirs = ensemble.GradientBoostingRegressor(**settings, random_state=0).fit(X, y)
    np.testing.assert_allclose(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))
    np.testing.assert_allclose(ours.feature_importances, theirs.feature_importances_)
    curve = inspection.partial_dependence(theirs, X, [0], method="brute", grid_resolution=7)
    np.testing.assert_allclose(ref.partial_dependence(ours.predict, X, 0, curve.grid_values[0]), curve.average[0])


def test_boosted_classification_agrees():
    X, signal, _ = data(4)
    y = np.where(signal > 0.3, "yes", "no")
    ours = ref.GradientBoosting("log_loss", n_estimators=15, max_depth=1).fit(X, y)
    theirs = ensemble.GradientBoostingClassifier(n_estimators=15, max_depth=1, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    assert list(ours.predict(X)) == list(theirs.predict(X))


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_robust_boosting_is_about_as_good(loss):
    (X, y, _), (X_test, y_test, _) = data(5, 400), data(6, 400)
    models = (
        ref.GradientBoosting(loss, n_estimators=40),
        ensemble.GradientBoostingRegressor(loss=loss, n_estimators=40, random_state=0),
    )
    ours, theirs = (metrics.mean_absolute_error(y_test, model.fit(X, y).predict(X_test)) for model in models)
    assert ours == pytest.approx(theirs, rel=0.1)


def test_a_forest_classifies_about_as_well():
    (X, y, _), (X_test, y_test, _) = data(7, 300), data(8, 1000)
    models = ref.RandomForest("gini", n_estimators=40), ensemble.RandomForestClassifier(40, random_state=0)
    ours, theirs = (np.mean(model.fit(X, y > 0).predict(X_test) == (y_test > 0)) for model in models)
    assert ours == pytest.approx(theirs, abs=0.03)


def test_information_and_likelihood_agree():
    table = np.array([[4, 0, 7], [1, 9, 2]])
    assert ref.entropy(table[0], base=2) == pytest.approx(stats.entropy(table[0], base=2))
    assert ref.kl_divergence(*table) == pytest.approx(stats.entropy(*table))
    assert ref.kl_divergence(*table[::-1]) == stats.entropy(*table[::-1]) == np.inf
    assert ref.mutual_information(table) == pytest.approx(metrics.mutual_info_score(None, None, contingency=table))
    values = [1.0, 4.0, 2.5]
    assert ref.gaussian_log_likelihood(values) == pytest.approx(
        stats.norm(*stats.norm.fit(values)).logpdf(values).sum()
    )
