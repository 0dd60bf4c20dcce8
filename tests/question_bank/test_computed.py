"""A simulated student judges each computed statement from the numbers shown, by hand and without the reference.

The student works once exactly and once rounding along the way to two decimals, and must be right both times.
"""

import math
import re
from itertools import groupby, pairwise, product
from statistics import mean, median

import pytest

from gabarito.question_bank import Bank
from gabarito.question_bank.claims import Claim, draw_claim

BANK = Bank()
TOPIC_OF = {name: topic for topic in BANK.topics() for name in BANK.generators(topic)}
SEEDS = 40


class Student:
    """A method returns the quantity that is compared with `bound` or, where there is no bound, the verdict."""

    def __init__(self, places):
        self.r = lambda value: round(value, places)

    def gini(self, counts):
        return self.r(1 - sum(self.r(n / sum(counts)) ** 2 for n in counts))

    def bits(self, counts):
        shares = [self.r(n / sum(counts)) for n in counts if n]
        return self.r(-sum(p * self.r(math.log2(p)) for p in shares))

    def weighted(self, measure, *children):
        return self.r(sum(sum(child) * measure(child) for child in children) / sum(map(sum, children)))

    def gain(self, measure, *children):
        return measure(pooled(children)) - self.weighted(measure, *children)

    def squares(self, values):
        return sum(self.r((value - self.r(mean(values))) ** 2) for value in values)

    def least_squares_left(self, values):
        return min(self.squares(values[:cut]) + self.squares(values[cut:]) for cut in range(1, len(values)))

    def gini_at(self, labels, cut):
        return self.weighted(self.gini, *([side.count(0), side.count(1)] for side in (labels[:cut], labels[cut:])))

    def alpha(self, error):
        return self.r(math.log((1 - self.r(error)) / self.r(error)) / 2)

    def sigmoid(self, f):
        return self.r(1 / (1 + self.r(math.exp(-f))))


def pooled(children):
    return [sum(counts) for counts in zip(*children, strict=True)]


def errors(*leaves):
    return sum(sum(leaf) - max(leaf) for leaf in leaves)


def minus(a, b):
    return [x - y for x, y in zip(a, b, strict=True)]


def variance_of_mean(variance, correlation, trees):
    return variance * (trees + trees * (trees - 1) * correlation) / trees**2


def probability_along_path(_, thresholds, point, counts):
    leaf = counts[0 if point[0] <= thresholds[0] else 1 if point[1] <= thresholds[1] else 2]
    return leaf[1] / sum(leaf)


def stump_on_diagonal(_, width, height, threshold):
    counts = [[0, 0], [0, 0]]
    for x1, x2 in product(range(1, width + 1), range(1, height + 1)):
        counts[x2 > threshold][x2 > x1] += 1
    return errors(*counts)


BY_HAND = {
    "gini_of_node": Student.gini,
    "entropy_of_node": Student.bits,
    "gini_gain_of_split": lambda s, left, right: s.gain(s.gini, left, right),
    "more_uncertain_variable": lambda s, x, y: s.bits(x) > s.bits(y),
    "conditional_entropy_of_table": lambda s, first, second: s.weighted(s.bits, first, second),
    "information_of_table": lambda s, first, second: s.gain(s.bits, first, second),
    "more_informative_word": lambda s, a, b: (
        s.gain(s.bits, *([p, 100 - p] for p in a)) > s.gain(s.bits, *([p, 100 - p] for p in b))
    ),
    "gain_of_split": lambda s, left, right: s.gain(s.bits, left, right),
    "likelihood_of_leaf": lambda s, counts: sum(n * s.r(math.log(s.r(n / sum(counts)))) for n in counts),
    "error_rate_of_split": lambda s, left, right: s.r(errors(left, right) / sum(left + right)),
    "errors_saved_by_split": lambda s, left, right: errors(pooled([left, right])) - errors(left, right),
    "leaf_posterior": lambda s, totals, in_leaf: s.r(in_leaf[0] / sum(in_leaf)),
    "leaves_needed": lambda s, labels: len(list(groupby(labels))),
    "leaf_sum_of_squares": lambda s, targets: s.squares(targets),
    "squares_saved_by_split": lambda s, left, right: s.squares(left + right) - s.squares(left) - s.squares(right),
    "next_leaf_to_split": lambda s, a, b: (
        s.squares(a) - s.least_squares_left(a) > s.squares(b) - s.least_squares_left(b)
    ),
    "error_after_first_split": lambda s, targets: s.least_squares_left(targets),
    "better_threshold": lambda s, labels, first, second: s.gini_at(labels, int(first)) > s.gini_at(labels, int(second)),
    "best_threshold_position": lambda s, values, labels: min(
        (s.gini_at(labels, cut), mean(gap)) for cut, gap in enumerate(pairwise(values), 1)
    )[1],
    "probability_along_path": probability_along_path,
    "accuracy_of_rules": lambda s, counts: s.r(sum(map(max, counts)) / sum(map(sum, counts))),
    "errors_no_tree_avoids": lambda s, counts: errors(*counts),
    "splits_allowed_by_leaf_size": lambda s, examples, smallest: examples - 2 * smallest + 1,
    "cost_complexity_of_tree": lambda s, counts, penalty: errors(*counts) + 3 * penalty,
    "branch_worth_its_leaves": lambda s, counts: (errors(pooled(counts)) - errors(*counts)) / 2,
    "validation_error_of_leaf": lambda s, training, held_out: mean((t - s.r(mean(training))) ** 2 for t in held_out),
    "leave_one_out_error": lambda s, targets: mean((t - (sum(targets) - t) / 2) ** 2 for t in targets),
    "one_test_separates": lambda s, points: any(
        max(x[:2]) < min(x[2:]) or max(x[2:]) < min(x[:2]) for x in zip(*points, strict=True)
    ),
    "stump_on_diagonal": stump_on_diagonal,
    "threshold_after_removal": lambda s, a, b, removed: (max(set(a) - {removed}) + min(set(b) - {removed})) / 2,
    "root_after_removal": lambda s, a, b: (
        s.weighted(s.gini, minus(a[0], [1, 0]), a[1]) < s.weighted(s.gini, minus(b[0], [1, 0]), b[1])
    ),
    "jump_at_threshold": lambda s, inputs, threshold: (
        s.r(mean(x * x for x in inputs if x > threshold)) - s.r(mean(x * x for x in inputs if x <= threshold))
    ),
    "prediction_beyond_range": lambda s, slope, intercept, far: 5 * slope + intercept,
    "variance_of_bagged_mean": lambda s, **shown: s.r(variance_of_mean(**shown)),
    "noisier_ensemble": lambda s, trees, correlations: (
        s.r(variance_of_mean(1, correlations[0], trees[0])) > s.r(variance_of_mean(1, correlations[1], trees[1]))
    ),
    "step_along_gradient": lambda s, target, current, rate: current + rate * (target - current),
    "leaf_fitted_to_gradient": lambda s, targets, current: s.r(mean(minus(targets, current))),
    "alpha_of_round": lambda s, weights, missed: s.alpha(weights[missed - 1] / sum(weights)),
    "weight_ratio_after_round": lambda s, missed, hit, percent: (
        missed * s.r(math.exp(s.alpha(percent / 100))) / (hit * s.r(math.exp(-s.alpha(percent / 100))))
    ),
    "vote_of_committee": lambda s, percents, votes: (
        sum(vote * s.alpha(percent / 100) for percent, vote in zip(percents, votes, strict=True)) > 0
    ),
    "mean_exponential_loss": lambda s, labels, scores: mean(
        s.r(math.exp(-y * f)) for y, f in zip(labels, scores, strict=True)
    ),
    "probability_from_score": lambda s, score: s.sigmoid(2 * score),
    "sum_of_huber_residuals": lambda s, targets, current, delta: sum(
        max(-delta, min(delta, residual)) for residual in minus(targets, current)
    ),
    "deviance_residual": lambda s, label, score: label - s.sigmoid(score),
    "absolute_leaf_value": lambda s, targets, current: median(minus(targets, current)),
    "prediction_after_shrunk_step": lambda s, targets, current, rate: current + rate * (mean(targets) - current),
    "residual_after_rounds": lambda s, residual, rate, rounds: residual * s.r((1 - rate) ** rounds),
    "partial_dependence_of_model": lambda s, observed, at: at * s.r(mean(x * x for x in observed)),
    "more_important_feature": lambda s, counts: (
        sum(pooled(counts)) * s.gain(s.gini, counts[0], pooled(counts[1:]))
        > sum(pooled(counts[1:])) * s.gain(s.gini, *counts[1:])
    ),
}


@pytest.mark.parametrize("name", TOPIC_OF)
def test_a_student_reaches_the_key_from_the_numbers_shown(name):
    texts = set()
    for seed, side in product(range(SEEDS), ("true", "false")):
        statement = BANK.statement(TOPIC_OF[name], f"{name}/{side}", f"{side}{seed}".encode())
        shown = dict(statement.numbers)
        bound = shown.pop("bound", None)
        exact, rounded = (BY_HAND[name](Student(places), **shown) for places in (12, 2))
        verdicts = [exact, rounded] if bound is None else [exact > bound, rounded > bound]
        assert verdicts == [side == "true"] * 2, statement.text("en")
        if bound is not None:
            assert exact == pytest.approx(statement.work["value"], abs=1e-9)
        texts.add(statement.text("pt-BR"))
    assert len(texts) > SEEDS


@pytest.mark.parametrize("name", TOPIC_OF)
def test_both_sides_share_a_wording_that_shows_all_the_numbers(name):
    true, false = (BANK.statement(TOPIC_OF[name], f"{name}/{side}", b"") for side in ("true", "false"))
    assert true.wording == false.wording
    assert true.numbers != false.numbers
    assert true.numbers == Bank().statement(TOPIC_OF[name], true.id, b"").numbers
    for wording in true.wording.values():
        assert set(re.findall(r"<< (\w+)", wording)) == true.numbers.keys()


def test_a_claim_near_its_boundary_is_never_used():
    def too_close(rng):
        return Claim(0.501, 0.5, margin=0.01, show={})

    with pytest.raises(ValueError, match="too_close"):
        draw_claim(too_close, None, True)
