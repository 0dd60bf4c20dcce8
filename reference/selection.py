"""Choosing the pruning penalty λ on rows that the tree has not seen."""

import copy
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarito.reference.inputs import Floats, Indices, as_table, require_fitted, require_whole
from gabarito.reference.pruning import pruning_path
from gabarito.reference.splits import first_best
from gabarito.reference.trees import Tree


class PenaltyChoice(NamedTuple):
    """The chosen λ and its tree, with every λ tried and its error. A tie goes to the smaller tree."""

    penalty: float
    tree: Tree
    penalties: list[float]
    errors: list[float]


def choose_penalty_by_validation(
    tree: Tree, X: ArrayLike, y: ArrayLike, measure: str | None = None, per_sample: bool = False
) -> PenaltyChoice:
    """Try each subtree on the pruning path of a fitted tree against the validation rows X, y."""
    require_fitted(tree, "root")
    penalties = [step.penalty for step in pruning_path(tree.root, measure, per_sample)]
    errors = _errors_along(tree, penalties, X, y, measure, per_sample)
    return _choose(tree, penalties, errors, measure, per_sample)


def choose_penalty_by_cross_validation(
    tree: Tree,
    X: ArrayLike,
    y: ArrayLike,
    folds: int = 5,
    measure: str | None = None,
    per_sample: bool = False,
    random_state: int = 0,
) -> PenaltyChoice:
    """Grow trees with the settings of `tree` on all folds but one, and pool their errors on the fold left out."""
    table, targets = as_table(X), np.asarray(y)
    full = copy.copy(tree).fit(table, y)
    breakpoints = [step.penalty for step in pruning_path(full.root, measure, per_sample)]
    # Each subtree is best over an interval of λ, which its geometric middle stands for. The root's has no end.
    penalties = [math.sqrt(low * high) for low, high in pairwise(breakpoints)] + [math.inf]
    errors = np.zeros(len(penalties))
    for held_out in k_folds(len(table), folds, random_state):
        kept = np.delete(np.arange(len(table)), held_out)
        fitted = copy.copy(tree).fit(table[kept], targets[kept])
        # Summed costs shrink with the number of rows, so λ shrinks with them.
        scaled = [penalty * (1 if per_sample else len(kept) / len(table)) for penalty in penalties]
        fold_errors = _errors_along(fitted, scaled, table[held_out], targets[held_out], measure, per_sample)
        errors += fold_errors * len(held_out) / len(table)
    return _choose(full, breakpoints, errors, measure, per_sample)


def k_folds(n_rows: int, folds: int, random_state: int = 0) -> list[Indices]:
    """The row numbers, shuffled and dealt into folds whose sizes differ by at most one."""
    require_whole(folds, "folds", 2)
    if folds > n_rows:
        raise ValueError(f"{n_rows} rows cannot fill {folds} folds")
    return np.array_split(np.random.default_rng(random_state).permutation(n_rows), folds)


def _errors_along(
    tree: Tree, penalties: list[float], X: ArrayLike, y: ArrayLike, measure: str | None, per_sample: bool
) -> Floats:
    errors = []
    for penalty in penalties:
        tree = tree.pruned(penalty, measure, per_sample)  # The subtrees are nested, so each is cut from the last.
        errors.append(tree.error(X, y))
    return np.array(errors)


def _choose(tree: Tree, penalties: list[float], errors: Floats, measure: str | None, per_sample: bool) -> PenaltyChoice:
    penalty = penalties[::-1][first_best(-errors[::-1], float(errors.min()))]
    return PenaltyChoice(penalty, tree.pruned(penalty, measure, per_sample), penalties, errors.tolist())
