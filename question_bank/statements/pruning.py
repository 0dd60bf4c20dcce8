"""Cost-complexity pruning: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.question_bank.small_data import three_leaves
from gabarito.reference import cost_complexity, link_strengths


def cost_complexity_of_tree(rng: Rng) -> Claim | None:
    counts, penalty = rng.integers(1, 21, size=(3, 2)), rng.integers(2, 13) / 2
    total = cost_complexity(three_leaves(counts), penalty, "error")
    return above_bound(rng, total, 1, {"counts": counts, "penalty": penalty})


def branch_worth_its_leaves(rng: Rng) -> Claim | None:
    counts = rng.integers(1, 41, size=(3, 2))
    strength = link_strengths(three_leaves(counts), "error")[""]
    return above_bound(rng, strength, 1, {"counts": counts}, {"merged": counts.sum(axis=0)})
