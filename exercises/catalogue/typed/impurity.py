"""Impurity of a node, and what a split does to it."""

from functools import partial

from gabarito import reference
from gabarito.exercises import Choice, Numeric, Parts, Rng, Unit, exercise
from gabarito.exercises.catalogue.typed._measures import (
    formulas,
    gain_part,
    hand_error,
    hand_weighted,
    lower,
    unweighted,
    weighted_gini_part,
)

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
    pairs = [(a, b) for a in splits for b in splits if abs(_quick_gini(a) - _quick_gini(b)) > 0.015]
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
