"""The exercises on boosting and bagging, solved from what the statement shows by a simulated student.

The student uses neither the reference nor `by_hand`, often takes another route, and rounds as the hint allows.
"""

import itertools
import math
import statistics
import tomllib
from functools import cache

import pytest

from gabarito.exercises.lookup import SHIPPED, Catalogue
from gabarito.exercises.validation import seed_number, stress

FILES = ("adaboost", "exponential_loss", "losses", "gradient_boosting", "interpretation", "bagging")
IDS = [id for name in FILES for id in tomllib.loads((SHIPPED / "typed" / f"{name}.toml").read_text("utf-8"))]
CATALOGUE = Catalogue()
SEEDS = 60


@cache
def variants(id):
    return [CATALOGUE.get(id).variant(seed_number(index)) for index in range(SEEDS)]


def signs(labels):
    return [1 if label == "+1" else -1 for label in labels]


def alpha_of(r, error):
    return r(r(math.log(r((1 - error) / error))) / 2)


def sigmoid(r, f):
    return r(1 / (1 + r(math.exp(-f))))


def output(tree, x):
    while "left" in tree:
        tree = tree["left" if x[tree["feature"]] <= tree["threshold"] else "right"]
    return tree["value"]


def side_means(r, values, left):
    return [r(statistics.mean(v for v, own in zip(values, left, strict=True) if own == side)) for side in (True, False)]


def adaboost_first_round(r, points, y, feature, threshold, sides, boundary):
    h = [signs(sides)[point[feature - 1] > threshold] for point in points]
    eps = r(sum(a != b for a, b in zip(h, y, strict=True)) / len(y))
    alpha = alpha_of(r, eps)
    return eps, alpha, r(math.exp(alpha)) * r(1 / len(y)), r(math.exp(-alpha)) * r(1 / len(y))


def adaboost_reweighting(r, weights, y, h):
    rows = [(r(w / sum(weights)), a != b) for w, a, b in zip(weights, y, h, strict=True)]
    eps = sum(w for w, missed in rows if missed)
    alpha = alpha_of(r, eps)
    raw = [r(w * r(math.exp(alpha if missed else -alpha))) for w, missed in rows]
    return eps, alpha, [w / sum(raw) for w in raw]


def adaboost_stump_choice(r, points, y, weights):
    def error(k, t, left):
        return sum(w for p, label, w in zip(points, signs(y), weights, strict=True) if (p[k] <= t) != (label == left))

    cuts = [(k, t) for k in (0, 1) for t in sorted(p[k] for p in points)[:-1]]
    eps, k, t = min((error(k, t, left), k, t) for k, t in cuts for left in (-1, 1))
    return f"x{k + 1} <= {t}", eps


def adaboost_three_rounds(r, points, y, weights, stumps, point):
    answers, f = [], 0
    for k, t, *sides in stumps:
        missed = [sides[p[k - 1] > t] != label for p, label in zip(points, y, strict=True)]
        eps = r(sum(itertools.compress(weights, missed)) / sum(weights))
        alpha = alpha_of(r, eps)
        weights = [r(w * r(math.exp(alpha if m else -alpha))) for w, m in zip(weights, missed, strict=True)]
        answers += [eps, alpha]
        f += alpha * signs(sides)[point[k - 1] > t]
    return *answers[1:], f


def committee_vote(r, errors, votes, y):
    f = sum(alpha_of(r, error) * vote for error, vote in zip(errors, signs(votes), strict=True))
    return f, "1" if f > 0 else "−1", math.exp(-y * f)


def weight_ratio(r, errors, start, hits):
    ratios = [r(start[0] / start[1])]
    for error, (a, b) in zip(errors, hits, strict=True):
        ratios.append(r(ratios[-1] * r(((1 - error) / error) ** (b - a))))
    return ratios[1], ratios[4]


def half_log_odds(r, positives, negatives, score):
    p = r(positives / (positives + negatives))
    return alpha_of(r, 1 - p), 2 * r(math.sqrt(r(p * (1 - p)))), sigmoid(r, 2 * score)


def outlier_weight(r, y, scores, row):
    losses = [r(math.exp(-label * f)) for label, f in zip(signs(y), scores, strict=True)]
    logistic = [r(math.log(1 + loss)) for loss in losses]
    return sum(losses) / 5, losses[row - 1] / sum(losses), logistic[row - 1] / sum(logistic)


def stagewise_step(r, missed, hit, trial):
    loss = r(hit * r(math.exp(-trial))) + r(missed * r(math.exp(trial)))
    return loss, r(math.log(r(hit / missed))) / 2, 2 * r(math.sqrt(hit * missed))


def best_constant(r, y, zeros, ones):
    return sum(y) / 6, statistics.median_low(y), r(math.log(ones)) - r(math.log(zeros))


def regression_gradients(r, y, f, delta):
    e = [a - b for a, b in zip(y, f, strict=True)]
    return e, [(v > 0) - (v < 0) for v in e], [max(-delta, min(delta, v)) for v in e]


def deviance_gradients(r, y, f):
    rows = [(label, sigmoid(r, score)) for label, score in zip(y, f, strict=True)]
    loss = -sum(r(math.log(p if label else 1 - p)) for label, p in rows) / 4
    return [p for _, p in rows], [label - p for label, p in rows], loss


def mean_and_median_leaf(r, y, f):
    e = [a - b for a, b in zip(y, f, strict=True)]
    return sum(e) / 6, statistics.median_high(e)


def huber_leaf(r, e, delta):
    def total(gamma):
        return sum(v**2 / 2 if v <= delta else delta * (v - delta / 2) for v in (abs(each - gamma) for each in e))

    return total(0), min((step / 40 for step in range(-160, 161)), key=total)


def deviance_leaf(r, p, rate, ones, zeros):
    n, f = ones + zeros, r(math.log(r(p / (1 - p))))
    newton = r((ones - n * p) / r(n * p * (1 - p)))
    return newton, r(math.log(r(ones / zeros))) - f, sigmoid(r, f + r(rate * newton))


def shrunken_step(r, x, y, rate, point):
    start = r(sum(y) / 6)
    cut = min(range(1, 6), key=lambda k: k * statistics.pvariance(y[:k]) + (6 - k) * statistics.pvariance(y[k:]))
    gamma = side_means(r, [v - start for v in y], [k < cut for k in range(6)])
    return start, f"x < {x[cut]}", *gamma, start + r(rate * gamma[point >= x[cut]])


def two_boosting_rounds(r, points, y, rate, start, questions, point):
    f, prediction = [start] * 5, start
    for k, t in questions:
        residuals, left = [a - b for a, b in zip(y, f, strict=True)], [p[k - 1] <= t for p in points]
        gamma = side_means(r, residuals, left)
        f = [v + r(rate * gamma[not side]) for v, side in zip(f, left, strict=True)]
        prediction += r(rate * gamma[point[k - 1] > t])
    return residuals, gamma, prediction


def shrinkage_and_rounds(r, start, mean, rounds, fast, slow, goal):
    gap, trees = mean - start, 0
    while gap > goal:
        gap, trees = r(gap * (1 - slow)), trees + 1
    return mean - (mean - start) * r((1 - fast) ** rounds), trees


def stopping_with_patience(r, losses, patience):
    stop = next(m for m in range(patience + 1, 15) if min(losses[:m]) == min(losses[: m - patience]))
    return stop, losses.index(min(losses[:stop])) + 1, min(losses[:stop]) - min(losses)


def interactions_in_a_tree(r, tree, corners, pair, leaves):
    def order(node, seen):
        sides = [side for side in ("left", "right") if side in node]
        return max((order(node[side], seen | {node["feature"]}) for side in sides), default=len(seen))

    a, b, c, d = (output(tree, corner) for corner in corners)
    return order(tree, set()), a + d - b - c, leaves - 1


def importance_from_splits(r, trees):
    squared, nodes = [0, 0, 0], list(trees)
    for node in nodes:
        if "left" in node:
            squared[node["feature"]] += (node["value"] - node["left"]["value"] - node["right"]["value"]) / 2
            nodes += [node["left"], node["right"]]
    return squared, r(math.sqrt(min(squared))) / r(math.sqrt(max(squared)))


def dependence_on_one_feature(r, trees, start, points, grid):
    return [start + sum(output(tree, [value, p[1]]) for tree in trees for p in points) / 5 for value in grid]


def variance_of_an_average(r, variance, correlation, trees, goal):
    def of(b):
        return variance * (b + b * (b - 1) * correlation) / b**2

    return of(trees), correlation * variance, next(b for b in itertools.count(1) if of(b) <= goal)


def bias_survives_averaging(r, truth, mean, variance, correlation, trees, noise):
    rest = (mean - truth) ** 2 + noise
    return rest + variance, rest + variance * r(correlation + (1 - correlation) / trees)


def left_out_of_the_bag(r, n, row, samples, outputs):
    return r(1 - 1 / n) ** n, statistics.mean(itertools.compress(outputs, (row not in sample for sample in samples)))


def as_typed(answer, places):
    if isinstance(answer, list):
        return "; ".join(as_typed(entry, places) for entry in answer)
    return answer if isinstance(answer, str) else f"{answer:.{places}f}".replace(".", ",")


@pytest.mark.parametrize("rounding", [False, True], ids=["exact", "rounding"])
@pytest.mark.parametrize("id", IDS)
def test_a_careful_student_is_right_on_every_part(id, rounding):
    for variant in variants(id):
        places = max(getattr(part, "places", 0) for part in variant.parts.values())
        answers = globals()[id](lambda value, places=places: round(value, places if rounding else 12), **variant.show)
        typed = {name: as_typed(answer, places) for name, answer in zip(variant.parts, answers, strict=True)}
        assert {mark.verdict for mark in variant.mark(typed)} == {"correct"}, (variant.show, typed, variant.key("en"))


@pytest.mark.parametrize("id", IDS)
def test_validation_is_clean(id):
    findings = stress(CATALOGUE.get(id), 8)
    assert (findings.problems, findings.distinct) == ([], 8)


@pytest.mark.parametrize("id", IDS)
def test_the_same_number_in_every_field_never_follows(id):
    for variant, filler in itertools.product(variants(id)[:10], ("0", "1000", "-1000", "1e300")):
        typed = {name: "; ".join([filler] * form.get("length", 1)) for name, form in variant.forms().items()}
        assert "follows" not in {mark.verdict for mark in variant.mark(typed)}, (filler, variant.show)


def test_a_missing_half_is_named_and_costs_only_its_own_part():
    for variant in variants("adaboost_first_round"):
        eps, n = variant.parts["eps"].key, len(variant.show["y"])
        odds = (1 - eps) / eps
        typed = {"eps": eps, "alpha": math.log(odds), "w_up": odds / n, "w_down": 1 / odds / n}
        marks = variant.mark({name: as_typed(value, 4) for name, value in typed.items()})
        assert [mark.mistakes or mark.verdict for mark in marks] == ["correct", ["no_half"], "follows", "follows"]


def test_the_committees_class_cannot_be_guessed():
    item = CATALOGUE.get("committee_vote")
    assert 0.43 < statistics.mean(item.variant(seed_number(k)).parts["h"].key == "1" for k in range(400)) < 0.57
