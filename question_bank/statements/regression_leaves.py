"""The best constant in a regression leaf: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import sum_of_squares, sum_of_squares_reduction


def leaf_sum_of_squares(rng: Rng) -> Claim | None:
    targets = rng.integers(1, 16, size=4)
    return above_bound(rng, sum_of_squares(targets), 5, {"targets": targets})


def squares_saved_by_split(rng: Rng) -> Claim | None:
    left, right = rng.integers(1, 10, size=2), rng.integers(5, 18, size=3)
    work = {"parent": sum_of_squares([*left, *right]), "children": [sum_of_squares(left), sum_of_squares(right)]}
    return above_bound(rng, sum_of_squares_reduction(left, right), 5, {"left": left, "right": right}, work)
