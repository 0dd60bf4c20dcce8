"""Information theory, in nats unless `base` says otherwise. Counts and probabilities are both accepted."""

import math

from numpy.typing import ArrayLike

from gabarito.reference.inputs import as_proportions, require_length


def surprise(probability: float, base: float = math.e) -> float:
    """-log p: infinite for an impossible event."""
    if not 0 <= probability <= 1:
        raise ValueError(f"a probability lies between 0 and 1, not {probability!r}")
    return _in_base(0.0 - math.log(probability) if probability else math.inf, base)


def entropy(counts: ArrayLike, base: float = math.e) -> float:
    """H = -Σ p log p, the expected surprise, with 0 log 0 = 0."""
    proportions = as_proportions(counts, "counts").tolist()
    return _in_base(sum(-p * math.log(p) for p in proportions if p > 0), base)


def joint_entropy(joint: ArrayLike, base: float = math.e) -> float:
    """H(X, Y) of a table with one row for each value of X and one column for each value of Y."""
    return entropy(as_proportions(joint, "joint", 2).ravel(), base)


def conditional_entropy(joint: ArrayLike, base: float = math.e) -> float:
    """H(Y | X) = Σ p(x) H(Y | X = x): what is left to know of the column once the row is known."""
    table = as_proportions(joint, "joint", 2)
    return float(sum(row.sum() * entropy(row, base) for row in table if row.any()))


def mutual_information(joint: ArrayLike, base: float = math.e) -> float:
    """I(X; Y) = H(X) + H(Y) - H(X, Y)."""
    table = as_proportions(joint, "joint", 2)
    separately = entropy(table.sum(axis=1), base) + entropy(table.sum(axis=0), base)
    return max(0.0, separately - entropy(table.ravel(), base))


def cross_entropy(p: ArrayLike, q: ArrayLike, base: float = math.e) -> float:
    """-Σ p log q: infinite if q rules out something that p allows."""
    truth, model = as_proportions(p, "p"), as_proportions(q, "q")
    require_length(model, "q", len(truth))
    return float(sum(a * surprise(b, base) for a, b in zip(truth.tolist(), model.tolist(), strict=True) if a > 0))


def kl_divergence(p: ArrayLike, q: ArrayLike, base: float = math.e) -> float:
    """KL(p ‖ q) = Σ p log(p / q): the extra surprise of believing q when p is true."""
    return max(0.0, cross_entropy(p, q, base) - entropy(p, base))


def _in_base(nats: float, base: float) -> float:
    if not 1 < base < math.inf:
        raise ValueError(f"the base of the logarithm must be greater than 1, not {base!r}")
    return nats / math.log(base)
