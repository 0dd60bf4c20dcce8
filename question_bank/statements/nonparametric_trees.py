"""Trees as non-parametric estimators: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import column, numbered
from gabarito.reference import ClassificationTree


def leaf_posterior(rng: Rng) -> Claim | None:
    totals, in_leaf = 10 * rng.integers(3, 13, size=2), rng.integers(1, 26, size=2)
    side = [0, 0, 1, 1]
    tree = ClassificationTree().fit(column(side), [0, 1, 0, 1], sample_weight=[*in_leaf, *(totals - in_leaf)])
    show = {"totals": totals, "in_leaf": in_leaf}
    return above_bound(rng, tree.predict_proba([[0]])[0, 0], 0.05, show, within=(0, 1))


def leaves_needed(rng: Rng) -> Claim | None:
    changes = rng.permutation(np.arange(14) < rng.integers(2, 14))
    labels = changes.cumsum() % 2
    tree = ClassificationTree().fit(numbered(labels), labels)
    return above_bound(rng, tree.n_leaves, 1, {"labels": labels}, within=(0, len(labels)))
