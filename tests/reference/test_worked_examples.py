"""Every worked number of the lectures, recomputed by the reference."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from gabarito import reference as ref

SHARED = Path(__file__).resolve().parents[3] / "shared"
EXAMPLES = json.loads(Path(__file__).with_name("worked_examples.json").read_text(encoding="utf-8"))
BASES = {"nats": math.e, "bits": 2}
CHURN_FEATURES = ["tenure", "bill"]
TENURE = [2, 3, 5, 6, 8, 11, 14, 19, 24, 30, 38, 50]
BILL = [95, 120, 60, 110, 45, 130, 70, 115, 55, 125, 100, 65]
CHURN = [1, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0, 0]


def bernoulli_entropy(p, unit):
    return {"entropy": [ref.entropy([q, 1 - q], BASES[unit]) for q in p]}


def spam_words(prior_spam, p_g_given_spam, p_w_given_spam, p_g_given_ham, p_w_given_ham):
    def given(prior, g, w):
        return prior * np.outer([1 - g, g], [1 - w, w])

    cube = np.array(
        [given(prior_spam, p_g_given_spam, p_w_given_spam), given(1 - prior_spam, p_g_given_ham, p_w_given_ham)]
    )
    joint = cube.sum(axis=0)
    g, w = joint.sum(axis=1), joint.sum(axis=0)
    return {
        "joint_rows_g_columns_w": joint.tolist(),
        "p_g": g[1],
        "p_w": w[1],
        "product_of_marginals": g[1] * w[1],
        "entropy_g": ref.entropy(g),
        "entropy_w": ref.entropy(w),
        "joint_entropy": ref.joint_entropy(joint),
        "mi_g_w": ref.mutual_information(joint),
        "mi_g_class": ref.mutual_information(cube.sum(axis=2)),
        "mi_w_class": ref.mutual_information(cube.sum(axis=1)),
    }


def categorical_log_likelihood(counts, candidates):
    values = [ref.categorical_log_likelihood(counts, candidate) for candidate in candidates]
    return {"log_likelihood": values, "mle": candidates[values.index(ref.categorical_log_likelihood(counts))]}


def impurities(counts, unit):
    return {"entropy": ref.entropy(counts, BASES[unit]), "gini": ref.gini(counts)}


def split_scores(left_counts, right_counts, unit):
    children = [left_counts, right_counts]
    return {
        "weighted_error": ref.weighted_impurity(children, "error"),
        "weighted_gini": ref.weighted_impurity(children),
        "gini_gain": ref.impurity_gain(children),
        "weighted_entropy": ref.weighted_impurity(children, "entropy", BASES[unit]),
        "information_gain": ref.information_gain(children, BASES[unit]),
    }


def gini_entropy_disagree(splits, unit):
    scores = [split_scores(*split, unit) for split in splits]
    return {
        "scores": scores,
        "gini_prefers": np.argmax([score["gini_gain"] for score in scores]),
        "entropy_prefers": np.argmax([score["information_gain"] for score in scores]),
    }


def churn_tree(criterion, max_depth=None):
    return ref.ClassificationTree(criterion, max_depth=max_depth).fit(np.column_stack([TENURE, BILL]), CHURN)


def churn_all_root_splits(criterion):
    X, y = np.column_stack([TENURE, BILL]), np.array(CHURN)
    splits = sorted(ref.candidate_splits(X, y, criterion), key=lambda split: round(split.impurity, 12))
    return {
        "ranked": [
            {
                "feature": CHURN_FEATURES[feature],
                "threshold": threshold,
                "weighted_gini": impurity,
                "left_counts": np.bincount(y[X[:, feature] <= threshold], minlength=2).tolist(),
                "right_counts": np.bincount(y[X[:, feature] > threshold], minlength=2).tolist(),
            }
            for feature, threshold, impurity, *_ in splits
        ]
    }


def churn_best_split(**inputs):
    root = churn_tree(**inputs).root
    [by_tenure] = ref.optimal_splits(np.array(TENURE)[:, None], CHURN)
    return {
        "feature": CHURN_FEATURES[root.feature],
        "threshold": root.threshold,
        "left_counts": root.left.counts.tolist(),
        "right_counts": root.right.counts.tolist(),
        "left_gini": root.left.impurity,
        "right_gini": root.right.impurity,
        "best_tenure_threshold": by_tenure.threshold,
        "best_tenure_weighted_gini": by_tenure.impurity,
    }


def churn_growth(**inputs):
    root = churn_tree(**inputs).root
    for node in ref.walk(root):
        node.feature = CHURN_FEATURES[node.feature]
    return {"tree": ref.tree_to_dict(root)}


def churn_leaf_probabilities(queries, **inputs):
    tree = churn_tree(**inputs)
    rows = {name: np.array([[query["tenure"], query["bill"]]]) for name, query in queries.items()}
    return {
        name: {
            "leaf_counts": ref.leaf_rows(tree.root, row)[0][0].counts.tolist(),
            "probabilities": tree.predict_proba(row)[0].tolist(),
        }
        for name, row in rows.items()
    }


def churn_pruning_path(**inputs):
    root = churn_tree(**inputs).root
    return {
        "leaves": [step.n_leaves for step in ref.pruning_path(root)],
        "lambda_summed_gini": [step.penalty for step in ref.pruning_path(root)],
        "lambda_per_sample_gini": [step.penalty for step in ref.pruning_path(root, per_sample=True)],
    }


def adaboost_alpha(weighted_error):
    return {"alpha": [ref.adaboost_alpha(error) for error in weighted_error]}


def adaboost_weight_ratio(weighted_error):
    updated = [ref.update_weights([1, 1], [1, 1], [-1, 1], ref.adaboost_alpha(error)) for error in weighted_error]
    return {"wrong_to_right_ratio": [wrong / right for wrong, right in updated]}


def adaboost_first_update(points, wrong):
    y, predictions = [1] * points, [-1] * wrong + [1] * (points - wrong)
    arguments = [1 / points] * points, y, predictions, ref.adaboost_alpha(ref.weighted_error(y, predictions))
    raw, normalised = ref.update_weights(*arguments, normalise=False), ref.update_weights(*arguments)
    return {
        "raw_wrong": raw[0],
        "raw_right": raw[-1],
        "raw_total": raw.sum(),
        "normalised_wrong": normalised[0],
        "normalised_right": normalised[-1],
    }


def exponential_loss(margin):
    return {"loss": ref.exponential_loss([1], [margin])}


def gaussian_leaf(targets, variance, candidates):
    return {
        "mean": ref.RegressionTree(max_depth=0).fit(np.zeros((len(targets), 1)), targets).root.value,
        "log_likelihood": [ref.gaussian_log_likelihood(targets, mean, variance) for mean in candidates],
    }


def pruning_demo(data, criterion, cost):
    table = pd.read_csv(SHARED / data)
    train, validation = (
        (rows[["x1", "x2"]], rows["label"]) for rows in (table[table.part == "train"], table[table.part != "train"])
    )
    tree = ref.ClassificationTree(criterion).fit(*train)
    choice = ref.choose_penalty_by_validation(tree, *validation, per_sample=cost == "per_sample")
    return {"full_leaves": tree.n_leaves, "best_lambda": choice.penalty, "pruned_leaves": choice.tree.n_leaves}


def housing_tree(data, min_samples_leaf):
    table = pd.read_csv(SHARED / data)
    tree = ref.RegressionTree(min_samples_leaf=min_samples_leaf, growth="best_first")
    return tree.fit(table.iloc[:, :2], table.MedHouseVal), table.columns


def housing_nodes(**inputs):
    return {node.path: ref.tree_to_dict(node) for node in ref.walk(housing_tree(**inputs)[0].root)}


def housing_thresholds(**inputs):
    tree, names = housing_tree(**inputs)
    return {
        node.path or "root": {"feature": names[split.feature], "threshold": split.threshold}
        for node, _, split in tree.trace
    }


def housing_reductions(**inputs):
    tree, _ = housing_tree(**inputs)
    steps = {
        node.path: {"after": split.impurity * node.weight, "reduction": split.reduction}
        for node, _, split in tree.trace
    }
    return {"root_before": tree.root.cost, "root_after": steps[""]["after"], **steps}


def housing_best_first_order(**inputs):
    return {"split_order": [step.node.path or "root" for step in housing_tree(**inputs)[0].trace[:5]]}


def housing_boosting(data, first_rows, train_size, test_size, split_seed, trees, learning_rate, **inputs):
    table = pd.read_csv(SHARED / data).to_numpy()[:first_rows]
    train, test = train_test_split(table, train_size=train_size, test_size=test_size, random_state=split_seed)

    def mse(model):
        return np.mean((model.fit(train[:, :-1], train[:, -1]).predict(test[:, :-1]) - test[:, -1]) ** 2)

    boosting = {"n_estimators": trees, "learning_rate": learning_rate}
    forest = {
        "n_estimators": trees,
        "max_features": inputs["forest_max_features"],
        "random_state": inputs["model_seed"],
    }
    return {
        "train_mean": ref.SquaredError().initial_value(train[:, -1]),
        "constant_mse": mse(ref.GradientBoosting(n_estimators=0)),
        "stump_mse": mse(ref.RegressionTree(max_depth=1)),
        "boosted_stumps_mse": mse(ref.GradientBoosting(max_depth=1, **boosting)),
        "boosted_depth_3_mse": mse(ref.GradientBoosting(max_depth=3, **boosting)),
        "forest_mse": mse(ref.RandomForest(**forest)),
    }


SHARED_SOLVERS = {
    "balanced_parent": impurities,
    "churn_root_impurity": impurities,
    "balanced_split_1": split_scores,
    "balanced_split_2": split_scores,
    "churn_depth_2_tree": churn_growth,
    "churn_full_tree": churn_growth,
    "exponential_loss_margin_10": exponential_loss,
    "exponential_loss_margin_5": exponential_loss,
}


def assert_matches(got, expected, tolerance, where):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(got[key], value, tolerance, f"{where}.{key}")
        if "counts" in expected:
            assert got.keys() == expected.keys(), where
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(got, expected, strict=True)):
            assert_matches(*pair, tolerance, f"{where}[{index}]")
    elif isinstance(expected, str):
        assert got == expected, where
    else:
        assert got == pytest.approx(expected, rel=tolerance, abs=1e-12), where


@pytest.mark.parametrize("name", EXAMPLES)
def test_worked_example(name):
    inputs, expected = EXAMPLES[name]["inputs"], EXAMPLES[name]["expected"]
    if "data" in inputs and not (SHARED / inputs["data"]).exists():
        pytest.skip(f"the lectures' data set ../shared/{inputs['data']} is not here")
    solver = SHARED_SOLVERS.get(name) or globals()[name]
    assert_matches(solver(**inputs), expected, 0.03 if "library" in inputs else 1e-9, name)
