"""What the mathematics promises, checked by brute force on small tables full of ties."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gabarito import reference as ref

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
LOSSES = [ref.SquaredError(), ref.AbsoluteError(), ref.Huber(0.7), ref.BinomialDeviance(newton=False)]


@st.composite
def tables(draw, n_classes=3):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.integers(2, 14))
    weights = rng.integers(1, 4, n_rows) if draw(st.booleans()) else np.ones(n_rows, int)
    return rng.integers(0, 5, (n_rows, 2)).astype(float), rng.integers(0, n_classes, n_rows), weights


def cost(y, weights, criterion):
    if criterion == "squared_error":
        return ref.sum_of_squares(y, weights)
    return weights.sum() * ref.node_impurity(np.bincount(y, weights), criterion)


@seeded
@given(tables(), st.sampled_from(["gini", "entropy", "error", "squared_error"]), st.integers(1, 3))
def test_the_search_scores_splits_as_brute_force_does(table, criterion, smallest):
    X, y, w = table
    expected = {
        (j, t): cost(y[left], w[left], criterion) + cost(y[~left], w[~left], criterion)
        for j in range(2)
        for t in ref.midpoints(X[:, j])
        if smallest <= (left := X[:, j] <= t).sum() <= len(y) - smallest
    }
    options = {"sample_weight": w, "min_samples_leaf": smallest}
    found = {split[:2]: split.impurity * w.sum() for split in ref.candidate_splits(X, y, criterion, **options)}
    assert found == pytest.approx(expected, abs=1e-9)
    best = [cut for cut, value in expected.items() if value < min(expected.values()) + 1e-9]
    assert [split[:2] for split in ref.optimal_splits(X, y, criterion, **options)] == best
    kind = ref.RegressionTree if criterion == "squared_error" else ref.ClassificationTree
    trace = kind(criterion, max_depth=1, min_samples_leaf=smallest).fit(X, y, w).trace
    assert [step.split[:2] for step in trace] == (best[:1] if np.ptp(y) else [])


@seeded
@given(tables(), st.sampled_from([ref.ClassificationTree, ref.RegressionTree]))
def test_a_weight_is_a_number_of_copies(table, kind):
    X, y, w = table
    w = np.append(w[:-1] - 1, 1)
    weighted, copied = kind().fit(X, y, w), kind().fit(X.repeat(w, axis=0), y.repeat(w))
    assert weighted.rules() == copied.rules()


@seeded
@given(tables())
def test_best_first_growth_always_takes_the_largest_reduction_on_offer(table):
    X, y, w = table
    tree = ref.RegressionTree(growth="best_first").fit(X, y, w)
    for index, step in enumerate(tree.trace):
        done = {earlier.node.path for earlier in tree.trace[:index]}
        waiting = [later for later in tree.trace[index:] if later.node.path[:-1] in done]
        assert all(later.split.reduction <= step.split.reduction + 1e-9 for later in waiting)
    assert tree.rules() == ref.RegressionTree().fit(X, y, w).rules()


@seeded
@given(tables())
def test_gain_is_mutual_information_and_likelihood_gained(table):
    X, y, w = table
    for split in ref.candidate_splits(X, y, "entropy", sample_weight=w):
        left = X[:, split.feature] <= split.threshold
        joint = np.array([np.bincount(y[side], w[side], 3) for side in (left, ~left)])
        parent = joint.sum(axis=0)
        for same in (
            ref.mutual_information(joint),
            ref.information_gain(joint),
            ref.entropy(parent) - ref.conditional_entropy(joint),
            ref.kl_divergence(joint.ravel(), np.outer(joint.sum(axis=1), parent).ravel()),
            (sum(map(ref.categorical_log_likelihood, joint)) - ref.categorical_log_likelihood(parent)) / w.sum(),
        ):
            assert same == pytest.approx(split.gain, abs=1e-9)


def subtrees(node):
    """The leaves of every way to prune."""
    yield [node]
    if node.children:
        yield from (left + right for left, right in itertools.product(subtrees(node.left), subtrees(node.right)))


@seeded
@given(tables(), st.sampled_from(["gini", "entropy", "error"]))
def test_pruning_finds_the_smallest_of_the_cheapest_subtrees(table, measure):
    root = ref.ClassificationTree().fit(*table).root
    options = [
        (sum(leaf.weight * ref.node_impurity(leaf.counts, measure) for leaf in leaves), len(leaves))
        for leaves in subtrees(root)
    ]
    path = ref.pruning_path(root, measure)
    ends = [step.penalty for step in path[1:]] + [path[-1].penalty + 1]
    for step, end in zip(path, ends, strict=True):
        assert step.penalty < end
        for penalty in (step.penalty, (step.penalty + 99 * end) / 100):
            least, size = min((round(total + penalty * size, 8), size) for total, size in options)
            pruned = ref.prune(root, penalty, measure)
            assert len(ref.leaves(pruned)) == size == step.n_leaves
            assert ref.cost_complexity(pruned, penalty, measure) == pytest.approx(least, abs=1e-7)


@seeded
@given(tables(), st.sampled_from([ref.ClassificationTree, ref.RegressionTree]))
def test_a_tree_survives_the_trip_through_dicts(table, kind):
    tree = kind().fit(*table)
    for before, after in zip(ref.walk(tree.root), ref.walk(ref.tree_from_dict(tree.to_dict())), strict=True):
        assert (after.path, after.feature) == (before.path, before.feature)
        assert (after.weight, after.cost, after.value) == pytest.approx((before.weight, before.cost, before.value))


@seeded
@given(tables(n_classes=2), st.sampled_from(LOSSES))
def test_pseudo_residuals_are_negative_gradients(table, loss):
    X, y, _ = table
    f = X[:, 0] - 1.95
    numerical = (loss.pointwise(y, f - 1e-6) - loss.pointwise(y, f + 1e-6)) / 2e-6
    np.testing.assert_allclose(loss.pseudo_residuals(y, f), numerical, atol=1e-6)


@seeded
@given(tables(n_classes=2), st.sampled_from(LOSSES))
def test_minimisers_are_exactly_the_steps_of_least_loss(table, loss):
    X, y, _ = table
    assume(np.ptp(y))
    f = X[:, 0] * X[:, 1] / 4 - 1
    low, high = loss.minimisers(y, f)
    least = loss(y, f + loss.leaf_value(y, f))
    assert loss(y, f + low) == pytest.approx(least) == loss(y, f + high)
    assert min(loss(y, f + low - 1e-3), loss(y, f + high + 1e-3)) > least + 1e-10


@seeded
@given(tables(n_classes=2))
def test_adaboost_keeps_its_promises(table):
    X, labels, _ = table
    assume(np.ptp(labels) and np.ptp(X, axis=0).any())
    y = 2 * labels - 1
    model = ref.AdaBoost(6).fit(X, y)
    assume(model.rounds and model.rounds[0].error > 0)
    for each in model.rounds:
        errors = {
            stump: ref.weighted_error(y, stump.predict(X), each.weights)
            for j in range(2)
            for t in ref.midpoints(X[:, j])
            for stump in (ref.Stump(j, t, -1), ref.Stump(j, t, 1))
        }
        assert dict(ref.candidate_stumps(X, y, each.weights)) == pytest.approx(errors)
        best = [stump for stump, error in errors.items() if error < min(errors.values()) + 1e-11]
        assert ref.optimal_stumps(X, y, each.weights) == best
        assert each.stump == best[0] == ref.adaboost_round(X, y, each.weights).stump
        assert ref.weighted_error(y, each.stump.predict(X), each.next_weights) == pytest.approx(0.5)
    bound = ref.training_error_bound([each.error for each in model.rounds])
    assert ref.exponential_loss(y, model.decision_function(X)) == pytest.approx(bound)
    assert np.mean(model.predict(X) != y) <= bound
    assert np.abs(model.margins(X, y, normalise=True)).max() <= 1 + 1e-12
    assert list(list(model.staged_predict(X))[-1]) == list(model.predict(X))


@settings(seeded, max_examples=25)
@given(tables(n_classes=2), st.sampled_from(LOSSES), st.sampled_from([0.2, 1.0]))
def test_an_exact_line_search_never_raises_the_training_loss(table, loss, rate):
    X, y, _ = table
    assume(np.ptp(y))
    model = ref.GradientBoosting(loss, n_estimators=4, learning_rate=rate, max_depth=2).fit(X, y)
    assert np.diff(model.train_losses).max() < 1e-9
    assert loss(y, model.decision_function(X)) == pytest.approx(model.train_losses[-1])


def test_bagging_formulas_match_simulation_and_algebra():
    covariance = 3.0 * (0.4 + 0.6 * np.eye(7))
    assert ref.bagged_variance(3.0, 0.4, 7) == pytest.approx(covariance.mean())
    rng = np.random.default_rng(0)
    missed = np.mean([ref.bootstrap_counts(10, rng) == 0 for _ in range(2000)])
    assert ref.out_of_bag_probability(10) == pytest.approx(missed, abs=0.01)
