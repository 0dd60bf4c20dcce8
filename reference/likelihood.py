"""A leaf as a statistical model. Maximising these is minimising entropy, or the sum of squares."""

import math

from numpy.typing import ArrayLike

from gabarito.reference.information import cross_entropy
from gabarito.reference.inputs import as_counts, as_numbers, require_positive


def categorical_log_likelihood(counts: ArrayLike, probabilities: ArrayLike | None = None) -> float:
    """Σ n log p. By default p is the maximum-likelihood estimate, the leaf's own proportions."""
    n = as_counts(counts, "counts")
    if probabilities is not None and not math.isclose(as_counts(probabilities, "probabilities").sum(), 1, abs_tol=1e-6):
        raise ValueError("probabilities must add up to 1")
    return 0.0 - float(n.sum()) * cross_entropy(n, n if probabilities is None else probabilities)


def gaussian_log_likelihood(values: ArrayLike, mean: float | None = None, variance: float | None = None) -> float:
    """Σ log N(y | mean, variance). A parameter that is left out takes its maximum-likelihood estimate."""
    y = as_numbers(values, "values", 1)
    centre = y.mean() if mean is None else as_numbers(mean, "mean", 0)
    squares = float(((y - centre) ** 2).sum())
    variance = squares / len(y) if variance is None else variance
    require_positive(variance, "variance")
    return -len(y) / 2 * math.log(2 * math.pi * variance) - squares / (2 * variance)
