"""The error rate as a splitting criterion: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import impurity_gain, weighted_impurity


def error_rate_of_split(rng: Rng) -> Claim | None:
    children = [rng.permutation([*rng.integers(0, 7, size=2), rng.integers(3, 20)]) for _ in range(2)]
    show = {"left": children[0], "right": children[1]}
    return above_bound(rng, weighted_impurity(children, "error"), 0.04, show, within=(0, 2 / 3))


def errors_saved_by_split(rng: Rng) -> Claim | None:
    left, right = children = rng.integers(1, 41, size=(2, 2))
    saved = impurity_gain(children, "error") * children.sum()
    return above_bound(rng, saved, 1, {"left": left, "right": right}, {"parent": left + right})
