"""AdaBoost and the exponential loss: the numbers of the computed statements."""

from gabarito.exercises.randomness import Rng
from gabarito.question_bank.claims import Claim, above_bound
from gabarito.reference import exponential_loss, margins, sigmoid


def mean_exponential_loss(rng: Rng) -> Claim | None:
    labels, scores = rng.choice([-1, 1], 3), rng.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2], 3)
    show, work = {"labels": labels, "scores": scores}, {"margins": margins(labels, scores)}
    return above_bound(rng, exponential_loss(labels, scores), 0.2, show, work)


def probability_from_score(rng: Rng) -> Claim | None:
    score = rng.pick([-1, 1]) * rng.integers(20, 121) / 100
    return above_bound(rng, float(sigmoid(2 * score)), 0.04, {"score": score}, within=(0, 1))
