"""Surprise, entropy and mutual information."""

import math
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import Choice, Numeric, Parts, Rng, Unit, Vector, exercise
from gabarito.exercises.catalogue.typed._measures import (
    by_any_route,
    deal,
    difference,
    entropy_part,
    formulas,
    hand_entropy,
    hand_surprise_sum,
    hand_weighted,
    information_part,
    lower,
    shares,
    unweighted,
)
from gabarito.exercises.rounding import Round


def _hand_mutual_information(joint: Any, r: Round) -> Any:
    """By three entropies, the route with the most rounding."""
    p = r(joint / joint.sum())
    margins = hand_surprise_sum(r(p.sum(axis=0)), r) + hand_surprise_sum(r(p.sum(axis=1)), r)
    return margins - hand_surprise_sum(p.ravel(), r)


def _mutual_information_part(joint: Any, unit: Unit, places: int = 3) -> Numeric:
    mistakes = {"entropy_left": reference.conditional_entropy(joint)}
    by_hand = partial(_hand_mutual_information, joint)
    return information_part(reference.mutual_information(joint), by_hand, unit, mistakes, places=places)


def _conditional_entropy_part(joint: Any, unit: Unit) -> Numeric:
    by_hand = by_any_route(
        partial(hand_weighted, hand_entropy, joint),
        lambda r: hand_entropy(joint.ravel(), r) - hand_entropy(joint.sum(axis=1), r),
    )
    mistakes = {"reversed": reference.conditional_entropy(joint.T), "unweighted": unweighted(reference.entropy, joint)}
    return information_part(reference.conditional_entropy(joint), by_hand, unit, mistakes)


def _dependent_table(rng: Rng, rows: int, columns: int) -> Any:
    """Counts in which the mistakes stand well apart from the keys, or None."""
    for _ in range(20):
        joint = np.reshape(deal(rng, rng.pick([40, 50]), rows * columns), (rows, columns))
        if reference.mutual_information(joint) < 0.09:
            continue
        if abs(reference.conditional_entropy(joint) - unweighted(reference.entropy, joint)) > 0.025:
            return joint
    return None


@exercise
def surprise_and_entropy(rng: Rng, unit: Unit) -> Parts | None:
    percent, asked = deal(rng, 100, 4, least=4), rng.integers(4)
    p, most = shares(percent), reference.entropy([1] * 4)
    surprise, shortfall = reference.surprise(p[asked]), most - reference.entropy(p)
    if shortfall < 0.06:
        return None
    return Parts(
        {"p": p, "asked": asked},
        formulas(unit),
        s=information_part(surprise, lambda r: r(surprise), unit, {"one_term": p[asked] * surprise}),
        h=entropy_part(percent, unit, unweighted=unweighted(reference.surprise, p)),
        h_gap=information_part(
            shortfall,
            lambda r: r(most) - hand_entropy(percent, r),
            unit,
            follows=lambda h: difference(most / math.log(unit.base), h),
        ),
    )


@exercise
def twenty_questions(rng: Rng, unit: Unit) -> Parts | None:
    total = rng.integers(30, 201)
    yes = rng.integers(total // 10, total * 2 // 5)
    sizes = np.array([yes, total - yes])
    before, bits_after_no = reference.surprise(1 / total), math.log2(total - yes)
    if bits_after_no.is_integer():
        return None
    by_hand = by_any_route(
        lambda r: r(r(shares(sizes)) * r(np.log(sizes))).sum(), lambda r: r(before) - hand_entropy(sizes, r)
    )
    return Parts(
        {"total": total, "yes": yes},
        formulas(unit),
        h_0=information_part(before, lambda r: r(before), unit),
        h_q=entropy_part(sizes, unit),
        h_1=information_part(
            before - reference.entropy(sizes),
            by_hand,
            unit,
            {"unweighted": unweighted(math.log, sizes)},
            lambda h_0, h_q: difference(h_0, h_q),
        ),
        n_q=Numeric(math.ceil(bits_after_no), 0, mistakes={"rounded_down": math.floor(bits_after_no)}),
    )


@exercise
def chain_rule(rng: Rng, unit: Unit) -> Parts | None:
    if (joint := _dependent_table(rng, 2, 3)) is None:
        return None
    h_x, h_y = reference.entropy(joint.sum(axis=1)), reference.entropy(joint.sum(axis=0))
    conditional = _conditional_entropy_part(joint, unit)
    conditional.follows = lambda h_x, h_xy: difference(h_xy, h_x)
    return Parts(
        {"joint": joint.tolist()},
        {**formulas(unit), "rows": joint.sum(axis=1), "cells": joint.ravel()},
        h_x=entropy_part(joint.sum(axis=1), unit, other_margin=h_y),
        h_xy=entropy_part(joint.ravel(), unit, added_margins=h_x + h_y),
        h_y_x=conditional,
    )


@exercise
def shared_information(rng: Rng, unit: Unit) -> Parts | None:
    if (joint := _dependent_table(rng, 3, 2)) is None:
        return None
    mutual = _mutual_information_part(joint, unit)
    mutual.follows = lambda h_y, h_y_x: difference(h_y, h_y_x)
    return Parts(
        {"joint": joint.tolist()},
        {**formulas(unit), "columns": joint.sum(axis=0), "total": joint.sum()},
        h_y=entropy_part(joint.sum(axis=0), unit, other_margin=reference.entropy(joint.sum(axis=1))),
        h_y_x=_conditional_entropy_part(joint, unit),
        i_xy=mutual,
    )


@exercise
def two_words(rng: Rng, unit: Unit) -> Parts | None:
    prior = rng.integers(3, 8) / 10
    spam, other = rng.integers(6, 10, 2) / 10, rng.integers(1, 6, 2) / 20
    priors = np.array([prior, 1 - prior])
    by_class = np.array([np.outer([u, 1 - u], [v, 1 - v]) for u, v in (spam, other)])
    terms = priors[:, None] * by_class.reshape(2, 4)
    joint = terms.sum(axis=0).reshape(2, 2)
    margins = joint.sum(axis=1), joint.sum(axis=0)
    mutual = _mutual_information_part(joint, unit, places=4)

    def of_typed(p_uv: list[float]) -> float | None:
        information = reference.mutual_information(np.reshape(p_uv, (2, 2)), unit.base)
        return information if information > 0.002 else None

    mutual.follows = of_typed
    given_class = priors @ [reference.mutual_information(table, unit.base) for table in by_class]
    return Parts(
        {"prior": prior, "spam": spam, "other": other},
        {**formulas(unit), "margins": margins, "terms": terms},
        p_uv=Vector(
            joint.ravel(),
            4,
            lambda r: r(priors[:, None] * r(by_class.reshape(2, 4))).sum(axis=0),
            mistakes={"multiplied_margins": np.outer(*margins).ravel()},
        ),
        i_uv=mutual,
        i_uv_c=Numeric(given_class, 4, lambda r: given_class, mistakes={"ignored_class": mutual.key}, weight=0.5),
    )


@exercise
def telling_word(rng: Rng, unit: Unit) -> Parts | None:
    sizes = np.array(rng.pick([[20, 30], [30, 20], [15, 25], [25, 15], [25, 25], [20, 20]]))
    # One word marks spam and the other marks the rest, so that counting spam alone settles nothing.
    common = [rng.integers(size * 3 // 5, size) for size in sizes.tolist()]
    rare = [rng.integers(1, size // 4) for size in sizes.tolist()]
    found = rng.permutation([[common[0], rare[1]], [rare[0], common[1]]])
    tables = [np.array([row, sizes - row]) for row in found]
    i_a, i_b = (_mutual_information_part(table, unit) for table in tables)
    if abs(i_a.key - i_b.key) < 0.04:
        return None
    return Parts(
        {"sizes": sizes, "found": found},
        {**formulas(unit), "tables": tables},
        i_a=i_a,
        i_b=i_b,
        best=Choice(lower(i_b.key, i_a.key), ["A", "B"], follows=lambda i_a, i_b: lower(i_b, i_a)),
    )


def _hand_cross_entropy(p: Any, q: Any, r: Round) -> Any:
    return -r(p * r(np.log(q))).sum()


def _divergence_part(p: Any, q: Any, unit: Unit) -> Numeric:
    by_hand = by_any_route(
        lambda r: r(p * r(np.log(r(p / q)))).sum(), lambda r: _hand_cross_entropy(p, q, r) - hand_surprise_sum(p, r)
    )
    return information_part(reference.kl_divergence(p, q), by_hand, unit, {"swapped": reference.kl_divergence(q, p)})


@exercise
def divergence_both_ways(rng: Rng, unit: Unit) -> Parts | None:
    p, q = shares(deal(rng, 20, 3)), shares(deal(rng, 20, 3))
    forward, backward = _divergence_part(p, q, unit), _divergence_part(q, p, unit)
    if abs(forward.key - backward.key) < 0.03:
        return None
    forward.follows = lambda h_pq: difference(h_pq, reference.entropy(p, unit.base))
    swapped = {"swapped": reference.cross_entropy(q, p)}
    return Parts(
        {"p": p, "q": q},
        formulas(unit),
        h_pq=information_part(reference.cross_entropy(p, q), partial(_hand_cross_entropy, p, q), unit, swapped),
        kl_pq=forward,
        kl_qp=backward,
    )
