"""A lab in five steps: a field key for the Palmer penguins.

The first step puts the table in the notebook. Each exercise has its own seed, so each step draws its own sample of
rows, under a name of its own, so that a step can be run again after later ones.
No key depends on how a library breaks ties: a sample with a tie that matters is drawn again.
"""

import csv
import textwrap
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Choice, Numeric, Parts, Prediction, Rng, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import (
    difference,
    formulas,
    hand_gini,
    shares,
    weighted_gini_part,
)
from gabarito.exercises.catalogue.typed._trees import child_counts, goes_left, only_best, split_part

SPECIES = ("Adelie", "Chinstrap", "Gentoo")
FEATURES = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
FLIPPER = 2


@cache
def _penguins() -> tuple[Any, Any, str]:
    """The measurements, the species as 0 to 2, and both as text, without the two unmeasured birds."""
    with (Path(__file__).parents[1] / "data" / "penguins.csv").open(encoding="utf-8", newline="") as file:
        rows = [[row[name] for name in ("species", *FEATURES)] for row in csv.DictReader(file)]
    rows = [row for row in rows if "NA" not in row]
    X, y = np.array([row[1:] for row in rows], dtype=float), np.array([SPECIES.index(row[0]) for row in rows])
    return X, y, textwrap.fill(" ".join(map(",".join, rows)), 116)


def _sample(rng: Rng) -> tuple[Any, Any, Any]:
    """Row numbers, with their measurements and species."""
    X, y, _ = _penguins()
    rows = np.sort(rng.choice(len(y), rng.integers(100, 141), replace=False))
    return rows, X[rows], y[rows]


def _untied_tree(X: Any, y: Any, depth: int) -> reference.ClassificationTree | None:
    """The tree that any greedy search by Gini grows, or None if a split or a leaf's majority is tied."""
    tree = reference.ClassificationTree(max_depth=depth).fit(X, y)
    if any(len(reference.optimal_splits(X[step.rows], y[step.rows])) > 1 for step in tree.trace):
        return None
    counts = (np.sort(np.asarray(leaf.counts)) for leaf in reference.leaves(tree.root))
    return None if any(ranked[-1] == ranked[-2] for ranked in counts) else tree


def _prediction(options: Sequence[str], usual_outcome: str) -> Prediction:
    """Any option earns the credit; solutions show what usually happens."""
    part = Prediction(options)
    part.key = usual_outcome
    return part


@exercise
def penguins_meet(rng: Rng) -> Parts:
    rows, _, y = _sample(rng)
    counts = np.bincount(y, minlength=3)
    gini = reference.gini(counts)
    return Parts(
        {"birds": _penguins()[2], "rows": rows},
        {**formulas(), "counts": counts},
        n_k=Vector(counts, 0, mistakes={"whole_table": np.bincount(_penguins()[1])}),
        g_0=Numeric(
            gini,
            by_hand=partial(hand_gini, counts),
            mistakes={"sum_of_squares": 1 - gini},
            follows=lambda n_k: reference.gini(n_k),
        ),
        guess=_prediction(SPECIES, "Gentoo"),
    )


@exercise
def penguins_one_question(rng: Rng) -> Parts:
    rows, X, y = _sample(rng)
    threshold = rng.integers(203, 214)
    children = child_counts(y, X[:, FLIPPER] <= threshold)
    errors, weighted = int(len(y) - children.max(axis=1).sum()), weighted_gini_part(children)
    return Parts(
        {"rows": rows, "threshold": threshold},
        {**formulas(), "children": children},
        n_err=Numeric(errors, 0, mistakes={"counted_hits": len(y) - errors}),
        g_cut=weighted,
        guess=_prediction(FEATURES, FEATURES[FLIPPER]),
    )


@exercise
def penguins_root(rng: Rng) -> Parts:
    rows, X, y = _sample(rng)
    best = reference.optimal_splits(X, y)
    before = reference.gini(np.bincount(y))
    return Parts(
        {"rows": rows},
        {"before": before},
        cut=split_part(best, X, FEATURES),
        g_cut=Numeric(
            best[0].impurity,
            follows=lambda cut: reference.weighted_impurity(child_counts(y, goes_left(X, cut, FEATURES))),
        ),
        delta=Numeric(
            best[0].gain,
            by_hand=lambda r: r(before) - r(best[0].impurity),
            follows=lambda g_cut: difference(before, g_cut),
        ),
        guess=_prediction(["under_70", "from_70_to_90", "over_90"], "over_90"),
    )


@exercise
def penguins_key(rng: Rng) -> Parts | None:
    rows, X, y = _sample(rng)
    if (tree := _untied_tree(X, y, depth=2)) is None:
        return None
    others, truth = (np.delete(table, rows, axis=0) for table in _penguins()[:2])
    # scikit-learn compares in single precision, so a bird on a threshold could go either way.
    if any(np.isclose(others[:, step.split.feature], step.split.threshold).any() for step in tree.trace):
        return None
    predicted, species = tree.predict(others), rng.integers(3)
    if species not in predicted:
        return None
    bird = rng.pick(others[predicted == species])
    leaf = reference.leaf_rows(tree.root, bird[None])[0][0]
    wrong, accuracy = round(tree.error(X, y) * len(y)), 1 - tree.error(others, truth)
    return Parts(
        {"rows": rows, "bird": bird},
        {"tree": tree.to_dict(), "path": leaf.path, "n_others": len(truth)},
        proba=Vector(shares(leaf.counts), mistakes={"raw_counts": leaf.counts}),
        y_hat=Choice(SPECIES[species], SPECIES, follows=lambda proba: only_best(proba, SPECIES)),
        n_err=Numeric(wrong, 0, mistakes={"counted_hits": len(y) - wrong}),
        acc=Numeric(accuracy, mistakes={"error_rate": 1 - accuracy}),
        guess=_prediction(["near_40", "near_70", "near_100"], "near_100"),
    )


@exercise
def penguins_noise(rng: Rng) -> Parts | None:
    rows, X, _ = _sample(rng)
    shuffled = rng.permutation(_penguins()[1])
    y = shuffled[rows]
    if (stump := _untied_tree(X, y, depth=1)) is None or len(np.unique(X, axis=0)) < len(X):
        return None
    counts = np.bincount(y)
    return Parts(
        {"rows": rows, "labels": "".join(SPECIES[label][0] for label in shuffled)},
        {"counts": counts},
        acc_1=Numeric(1 - stump.error(X, y)),
        # No two birds measure the same, so growing until pure fits every label, whatever the ties.
        acc_full=Numeric(1.0),
        acc_0=Numeric(1 - reference.error_rate(counts), mistakes={"one_in_three": 1 / 3}),
        acc_luck=Numeric(
            1 - reference.gini(counts),
            by_hand=lambda r: 1 - hand_gini(counts, r),
            mistakes={"one_in_three": 1 / 3, "chance_of_differing": reference.gini(counts)},
        ),
    )
