"""The rounds of AdaBoost: the numbers of the computed statements."""

import numpy as np

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import adaboost_alpha, update_weights, weighted_error


def alpha_of_round(rng: Rng) -> Claim | None:
    weights, missed = rng.integers(1, 16, size=5), rng.integers(5)
    error = weighted_error(np.ones(5), np.where(np.arange(5) == missed, -1, 1), weights)
    if error < 0.08:  # α is too sensitive there to the rounding of the error
        return None
    return above_bound(rng, adaboost_alpha(error), 0.1, {"weights": weights, "missed": missed + 1}, {"error": error})


def weight_ratio_after_round(rng: Rng) -> Claim | None:
    missed, hit = rng.integers(1, 7, size=2)
    percent = 5 * rng.integers(2, 10)
    after = update_weights([missed, hit], [1, 1], [-1, 1], adaboost_alpha(percent / 100))
    return above_bound(rng, after[0] / after[1], 1, {"missed": missed, "hit": hit, "percent": percent}, within=(0, 16))


def vote_of_committee(rng: Rng) -> Claim:
    percents, votes = 5 * rng.integers(1, 10, size=4), rng.permutation([1, 1, -1, -1])
    alphas = [adaboost_alpha(percent / 100) for percent in percents]
    return Claim(float(votes @ alphas), 0, 0.1, {"percents": percents, "votes": votes}, {"alphas": alphas})
