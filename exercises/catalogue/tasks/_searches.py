"""Searches for a split that go wrong by using another score."""

from typing import Any

import numpy as np

from gabarito.exercises.catalogue.tasks._answers import SLACK, Cut
from gabarito.exercises.catalogue.tasks._choices import Choice
from gabarito.exercises.catalogue.tasks._scores import Score


def cuts_by(score: Score, X: Any, y: Any, smallest: int = 1, one_sided: bool = False) -> list[Cut]:
    """The best cuts. `one_sided` also tries those that leave a child empty, at no cost for it."""
    node = Choice(X, y, np.ones(len(y)))
    gaps = node.gaps
    costs = score(y, node.weights, np.vstack([gaps.left, node.left]))
    costs[~np.append(np.minimum(gaps.n_left, gaps.n_right) >= smallest, one_sided)] = np.inf
    best = np.isfinite(costs) & (costs <= costs.min() + SLACK)
    cuts = list(zip(gaps.feature[best[:-1]].tolist(), ((gaps.low + gaps.high)[best[:-1]] / 2).tolist(), strict=True))
    return cuts + [(feature, edge) for feature in range(X.shape[1]) for edge in (-np.inf, np.inf) if best[-1]]
