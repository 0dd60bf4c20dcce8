"""Mutual information: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import leaning_table
from gabarito.reference import conditional_entropy, entropy, mutual_information


def information_of_table(rng: Rng) -> Claim | None:
    first, second = joint = leaning_table(rng)
    work = {"before": entropy(first + second, base=2), "after": conditional_entropy(joint, base=2)}
    show = {"first": first, "second": second}
    return above_bound(rng, mutual_information(joint, base=2), 0.08, show, work, within=(0, 1))


def more_informative_word(rng: Rng) -> Claim:
    a, b = 10 * rng.integers(1, 10, size=(2, 2))
    return Claim(mutual_information([a, 100 - a]), mutual_information([b, 100 - b]), 0.04, {"a": a, "b": b})
