"""Inspections of a formula that has branches, each of which may be wrong in its own way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gabarito.exercises.diagnosis.data import failure_of
from gabarito.exercises.standalone.values import close, plain
from gabarito.exercises.tasks import Result

Formula = Callable[[Any, Any, float], Any]  # of the targets, the outputs and δ
_EXACTLY = 1e-7
_SPARE_CASES = 8  # beyond one for each unknown factor, so that an exact fit is no chance
_SLIPS: dict[str, Callable[[Any], Any]] = {
    "": np.positive,
    "one_loss_flipped": np.negative,
    "gradient_averaged": lambda gradient: gradient / len(gradient),
    "one_loss_flipped+gradient_averaged": lambda gradient: -gradient / len(gradient),
}


def huber_branches(results: Sequence[Result]) -> list[str] | None:
    """Finds the factors of the student's two branches by least squares, and names those that are wrong."""
    terms, losses, sizes = [], [], []
    for value, (y, f, delta) in results:
        error, size = y - f, np.abs(y - f)
        if not np.isclose(size, delta).any():  # On the boundary, code may take either branch.
            small, large = size < delta, size > delta
            head = [error**2, size, delta * error**2, error**2 / delta]
            tail = [delta * size, np.full(len(y), delta**2), size, np.full(len(y), delta), np.ones(len(y))]
            tail += [error**2, delta * error, error]
            terms.append(np.concatenate([np.array(head) @ small, np.array(tail) @ large]))
            losses.append(float(value))
            sizes.append(len(y))
    right = np.array([0.5, 0, 0, 0, 1, -0.5, 0, 0, 0, 0, 0, 0])
    if len(terms) < len(right) + _SPARE_CASES or not np.isfinite(losses).all():
        return None
    for totals, reduction in ((np.multiply(losses, sizes), []), (np.array(losses), ["summed"])):
        factors, _, rank, _ = np.linalg.lstsq(np.array(terms), totals)
        if np.allclose(np.array(terms) @ factors, totals, rtol=_EXACTLY, atol=_EXACTLY):
            # With too few distinct terms, other factors would fit as well.
            is_off = ~np.isclose(factors, right, atol=1e-4)
            parts = {"quadratic_branch_wrong": is_off[:4], "linear_branch_wrong": is_off[4:]}
            return [*reduction, *(name for name, off in parts.items() if off.any())] if rank == len(right) else None
    return None


def gradient_branch(
    loss: str, formulas: Mapping[str, Sequence[Formula]], results: Sequence[Result]
) -> list[str] | None:
    """The mistakes in one loss's pseudo-residuals. `formulas` has the forms of each, and the right one under ""."""
    own = [(value, (y, f, delta)) for value, (y, f, name, delta) in results if name == loss]
    others = (value for value, (_, _, name, _) in results if name != loss)
    if all(failure_of(value) in ("raises_on", "returns_none_on") for value, _ in own):
        return None if all(map(failure_of, others)) else ["loss_not_handled"]
    for slips, slip in _SLIPS.items():
        for name, forms in formulas.items():
            if any(all(close(value, plain(slip(form(*case))), 1e-6) for value, case in own) for form in forms):
                return [each for each in (name, *slips.split("+")) if each]
    return None
