"""What the boosting exercises share: small draws, and AdaBoost's arithmetic as it is done on paper.

Where a value is commonly reached in several ways, its `by_hand` returns one result a way, and the widest drift counts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Numeric, Rng
from gabarito.exercises.rounding import ByHand, Round

Tree = dict[str, Any]


def signed(labels: Any) -> list[str]:
    return ["+1" if label > 0 else "−1" for label in labels]


def distinct(rng: Rng, low: int, high: int, size: int) -> Any:
    """Different whole numbers from `low` to `high`, both included, in random order."""
    return low + rng.permutation(high - low + 1)[:size]


def hundredths(rng: Rng, size: int, least: int) -> Any:
    """Uneven weights of two decimals that add up to 1."""
    spare = 100 - size * least
    return (least + np.diff([0, *np.sort(rng.integers(0, spare + 1, size - 1)), spare])) / 100


def alpha_by_hand(r: Round, error: Any) -> Any:
    return r(np.log(r((1 - error) / error))) / 2


def reweighted_by_hand(r: Round, weights: Any, hits: Any, alpha: float) -> Any:
    """The new weights, not normalised."""
    return weights * np.where(hits, r(np.exp(-alpha)), r(np.exp(alpha)))


def loss_factor_by_hand(r: Round, error: float) -> Any:
    """The factor by which the best step shrinks the exponential loss, from its closed form."""
    return 2 * r(np.sqrt(r(error * (1 - error))))


def sigmoid_by_hand(r: Round, score: Any) -> Any:
    odds = r(np.exp(score))
    return np.array([1 / (1 + r(np.exp(-score))), odds / (1 + odds)])


def alpha_part(error: float, error_by_hand: ByHand, places: int, **options: Any) -> Numeric:
    """Asks for α, and knows the usual slips."""
    alpha = reference.adaboost_alpha(error)
    return Numeric(
        alpha,
        places,
        lambda r: alpha_by_hand(r, r(error_by_hand(r))),
        mistakes={"no_half": 2 * alpha, "odds_inverted": -alpha, "log_base_10": alpha / np.log(10)},
        **options,
    )


def shows_work(alpha: float) -> bool:
    """Whether a student's own α leaves a real update to compute: near 0 nothing moves, and far out the hits vanish."""
    return 0.02 < abs(alpha) < 3


def random_tree(rng: Rng, features: Sequence[int]) -> tuple[Tree, list[Tree]]:
    """A tree that splits on `features` in turn, and its empty leaves. Points in 1..9 can reach every leaf."""
    root: Tree = {}
    leaves = [(root, dict.fromkeys(features, (1, 9)))]
    for feature in features:
        roomy = [index for index, (_, box) in enumerate(leaves) if box[feature][0] < box[feature][1]]
        node, box = leaves.pop(rng.pick(roomy))
        low, high = box[feature]
        margin = (high - low) // 4
        cut = rng.integers(low + margin, high - margin)
        node.update(feature=feature, threshold=cut + 0.5, left={}, right={})
        leaves += [(node["left"], {**box, feature: (low, cut)}), (node["right"], {**box, feature: (cut + 1, high)})]
    return root, [leaf for leaf, _ in leaves]


def as_node(tree: Tree, path: str = "") -> reference.Node:
    """A drawn tree for the reference. A node's one number, `value`, serves as its prediction or as its cost."""
    value = tree.get("value", 0)
    node = reference.Node(path, n_samples=1, weight=1, cost=value, value=value)
    if "left" in tree:
        node.feature, node.threshold = tree["feature"], tree["threshold"]
        node.children = as_node(tree["left"], path + "L"), as_node(tree["right"], path + "R")
    return node
