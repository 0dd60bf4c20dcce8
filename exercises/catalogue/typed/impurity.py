"""Impurity of a node, and what a split does to it."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Accepts, Choice, Numeric, Parts, Rng, Unit, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import (
    by_any_route,
    deal,
    entropy_part,
    formulas,
    gain_part,
    hand_entropy,
    hand_error,
    hand_gain,
    hand_gini,
    hand_weighted,
    information_part,
    lower,
    shares,
    unweighted,
    weighted_gini_part,
)
from gabarito.exercises.rounding import Round
from gabarito.reference.criteria import CLASS_COSTS

Children = list[list[int]]


def _with_errors(parent: list[int], errors: int, on_left: int) -> Children:
    """The split whose left child votes for class 0 and holds `on_left` of the errors."""
    on_right = errors - on_left
    return [[parent[0] - on_right, on_left], [on_right, parent[1] - on_left]]


def _quick_gini(children: Children) -> float:
    """For sifting two-class candidates; keys come from the reference."""
    return sum(2 * a * b / (a + b) for a, b in children) / sum(map(sum, children))


def _weights_matter(children: Children) -> bool:
    """Whether a plain average of the children's impurities would be visibly wrong."""
    (a, b), (c, d) = children
    imbalance = (a + b) / (a + b + c + d) - 0.5
    return abs(imbalance * (a * b / (a + b) ** 2 - c * d / (c + d) ** 2)) > 0.007


def _error_part(children: Children) -> Numeric:
    return Numeric(
        reference.weighted_impurity(children, "error"),
        by_hand=partial(hand_weighted, hand_error, children),
        mistakes={"unweighted": unweighted(reference.error_rate, children)},
    )


@exercise
def split_diagnostic(rng: Rng, unit: Unit) -> Parts | None:
    total = rng.pick([40, 50, 60, 80, 100])
    first = rng.integers(total * 3 // 10, total * 7 // 10 + 1)
    parent = [first, total - first]
    errors = rng.integers(total * 3 // 20, min(parent) * 3 // 4 + 1)
    splits = [s for on_left in range(errors + 1) if _weights_matter(s := _with_errors(parent, errors, on_left))]
    scored = [(split, _quick_gini(split)) for split in splits]
    pairs = [(a, b) for a, gini_of_a in scored for b, gini_of_b in scored if abs(gini_of_a - gini_of_b) > 0.015]
    if not pairs:
        return None
    a, b = rng.pick(pairs)
    gini_a, gini_b, ig_a, ig_b = weighted_gini_part(a), weighted_gini_part(b), gain_part(a, unit), gain_part(b, unit)
    better = lower(gini_a.key, gini_b.key)
    if better != lower(ig_b.key, ig_a.key) or abs(ig_a.key - ig_b.key) < 0.025:
        return None
    return Parts(
        {"parent": parent, "a": a, "b": b},
        {**formulas(unit), "errors": errors, "total": total},
        err_a=_error_part(a),
        err_b=_error_part(b),
        gini_a=gini_a,
        gini_b=gini_b,
        ig_a=ig_a,
        ig_b=ig_b,
        best=Choice(better, ["A", "B"], follows=lambda gini_a, gini_b: lower(gini_a, gini_b)),
    )


@exercise
def impurity_of_node(rng: Rng, unit: Unit) -> Parts:
    counts = deal(rng, rng.integers(18, 41), 3, least=2)
    error, gini = reference.error_rate(counts), reference.gini(counts)
    return Parts(
        {"counts": counts},
        formulas(unit),
        err=Numeric(
            error,
            by_hand=lambda r: r(np.sort(shares(counts))[:-1]).sum(),
            mistakes={"accuracy": 1 - error, "rarest_class": min(counts) / sum(counts)},
        ),
        g=Numeric(gini, by_hand=partial(hand_gini, counts), mistakes={"sum_of_squares": 1 - gini}),
        h=entropy_part(counts, unit),
    )


def _weighted_entropy_part(children: Children, unit: Unit) -> Numeric:
    mistakes = {"unweighted": unweighted(reference.entropy, children), "gain": reference.information_gain(children)}
    by_hand = partial(hand_weighted, hand_entropy, children)
    return information_part(reference.weighted_impurity(children, "entropy"), by_hand, unit, mistakes, places=4)


@exercise
def criteria_disagree(rng: Rng, unit: Unit) -> Parts | None:
    parent = rng.integers(7, 21, 2)
    # Each split once: the left child is the one with at most half of class 0.
    left = np.indices((parent[0] // 2 + 1, parent[1] + 1)).reshape(2, -1)[:, 1:]
    right = parent[:, None] - left
    gini, entropy = (
        (CLASS_COSTS[name](left) + CLASS_COSTS[name](right)) / parent.sum() for name in ("gini", "entropy")
    )
    pairs = np.argwhere((gini[:, None] < gini - 0.005) & (entropy[:, None] > entropy + 0.005))
    if not len(pairs):
        return None
    a, b = (rng.permutation([left[:, index], right[:, index]]).tolist() for index in rng.permutation(rng.pick(pairs)))
    gini_a, gini_b = weighted_gini_part(a, 4), weighted_gini_part(b, 4)
    h_a, h_b = _weighted_entropy_part(a, unit), _weighted_entropy_part(b, unit)
    return Parts(
        {"parent": parent, "a": a, "b": b},
        formulas(unit),
        gini_a=gini_a,
        gini_b=gini_b,
        h_a=h_a,
        h_b=h_b,
        best_g=Choice(lower(gini_a.key, gini_b.key), ["A", "B"], follows=lambda gini_a, gini_b: lower(gini_a, gini_b)),
        best_h=Choice(lower(h_a.key, h_b.key), ["A", "B"], follows=lambda h_a, h_b: lower(h_a, h_b)),
    )


@exercise
def build_tied_splits(rng: Rng) -> Vector | None:
    parent = rng.integers(30, 151, 2).tolist()
    errors = rng.integers(6, 26)

    def fault(typed: Sequence[float]) -> str | None:
        lefts = np.reshape(typed, (2, 2))
        splits = np.stack([lefts, parent - lefts], axis=1)
        if np.any(splits % 1) or splits.min() < 0 or not splits.sum(axis=2).all():
            return "not_a_split"
        if np.any(splits.min(axis=2).sum(axis=1) != errors):
            return "other_error_count"
        gini_a, gini_b = (reference.weighted_impurity(split) for split in splits)
        return "same_impurity" if math.isclose(gini_a, gini_b) else None

    def having(wanted: str | None, example: list[int]) -> Accepts:
        return Accepts(lambda typed: fault(typed) == wanted, example)

    a, b = _with_errors(parent, errors, 0), _with_errors(parent, errors, errors // 2)
    if fault(a[0] + b[0]):
        return None
    examples = {"not_a_split": parent + b[0], "other_error_count": [1, 0, *b[0]], "same_impurity": a[0] + a[1]}
    return Vector(
        having(None, a[0] + b[0]),
        places=0,
        mistakes={name: having(name, example) for name, example in examples.items()},
        show={"parent": parent, "errors": errors},
        work={**formulas(), "a": a, "b": b},
    )


def _hand_log_likelihood(counts: Any, p: Any, r: Round) -> Any:
    return r(np.asarray(counts) * r(np.log(r(p)))).sum()


def _likelihood_mistakes(value: float, total: int) -> dict[str, float]:
    return {"lost_sign": -value, "not_natural_log": value / math.log(2), "per_example": value / total}


def _fitted_log_likelihood_part(leaves: Children) -> Numeric:
    """The log-likelihood of leaves that each predict their own proportions."""
    value = sum(map(reference.categorical_log_likelihood, leaves))
    table = np.array(leaves)
    by_hand = by_any_route(
        partial(_hand_log_likelihood, table, shares(table)), lambda r: -table.sum(axis=1) @ hand_entropy(table, r)
    )
    return Numeric(value, by_hand=by_hand, mistakes=_likelihood_mistakes(value, table.sum()))


@exercise
def categorical_leaf(rng: Rng) -> Parts | None:
    counts = deal(rng, rng.pick([20, 25]), 3, least=2)
    rival = shares(deal(rng, 10, 3))
    fitted, other = _fitted_log_likelihood_part([counts]), reference.categorical_log_likelihood(counts, rival)
    if fitted.key - other < 0.5:
        return None
    fitted.follows = lambda p_hat: reference.categorical_log_likelihood(counts, p_hat) if len(set(p_hat)) > 1 else None
    return Parts(
        {"counts": counts, "rival": rival},
        formulas(),
        p_hat=Vector(shares(counts), 2, mistakes={"raw_counts": counts}),
        ll_hat=fitted,
        ll_q=Numeric(
            other,
            by_hand=partial(_hand_log_likelihood, counts, rival),
            mistakes=_likelihood_mistakes(other, sum(counts)),
        ),
    )


@exercise
def gain_is_likelihood(rng: Rng, unit: Unit) -> Parts | None:
    children = rng.permutation([[rng.integers(6, 17), rng.integers(1, 5)], [rng.integers(1, 6), rng.integers(6, 17)]])
    parent, total, gain = children.sum(axis=0).tolist(), int(children.sum()), reference.information_gain(children)
    if gain < 0.06:
        return None

    def per_example(ll_node: float, ll_split: float) -> float | None:
        return (ll_split - ll_node) / total / math.log(unit.base) if ll_node and ll_split else None

    by_hand = partial(hand_gain, hand_entropy, children)
    return Parts(
        {"parent": parent, "children": children.tolist()},
        {**formulas(unit), "total": total},
        ll_node=_fitted_log_likelihood_part([parent]),
        ll_split=_fitted_log_likelihood_part(children.tolist()),
        ig=information_part(gain, by_hand, unit, {"not_divided": gain * total}, per_example),
    )
