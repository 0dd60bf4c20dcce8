"""Tasks on the losses of gradient boosting: their gradients, and the step that a leaf takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gabarito import reference
from gabarito.exercises import AnyOf, Between, Rng, task
from gabarito.exercises.catalogue.tasks._answers import GUARDED
from gabarito.exercises.catalogue.tasks._branches import Formula, gradient_branch, huber_branches
from gabarito.exercises.catalogue.tasks._draws import Arguments, Groups, decimals, labels, sizes
from gabarito.reference import make_loss

EXAMPLE_Y, EXAMPLE_F = np.array([1.0, 4.0, 9.0]), np.array([1.5, 4.0, 2.0])
EXAMPLE_LABELS, EXAMPLE_SCORES = np.array([1, 0, 1]), np.array([0.0, -1.0, 2.0])
MINIMISERS = ["scipy.optimize", "sklearn.linear_model", "sklearn.ensemble"]


def targets_and_outputs(rng: Rng, size: int) -> tuple[Any, Any]:
    return decimals(rng, -4, 12, size), decimals(rng, 0, 8, size)


def labels_and_scores(rng: Rng, size: int) -> tuple[Any, Any]:
    return labels(rng, size), decimals(rng, -3, 3, size)


def with_delta(rng: Rng, size: int) -> tuple[Any, Any, float]:
    """One residual is within δ, one beyond it, and δ is not 1."""
    y, f = targets_and_outputs(rng, size)
    y[:2] = (f[:2] + rng.choice([-1, 1], 2) * np.array([decimals(rng, 0.1, 0.4), decimals(rng, 4, 9)])).round(1)
    order = rng.permutation(size)
    return y[order], f[order], rng.pick([0.5, 1.5, 2.0, 2.5, 3.0])


def huber_inputs(rng: Rng) -> Groups:
    def on_the_boundary(size: int) -> Arguments:
        f, delta = decimals(rng, 0, 8, size, steps=4), decimals(rng, 0.5, 3, steps=4)
        return f + delta * rng.integers(-1, 2, size), f, delta

    return {
        "ordinary": [with_delta(rng, size) for size in sizes(20, 2, 9)],
        "one_regime": [(*targets_and_outputs(rng, size), delta) for size in (1, 3, 5) for delta in (0.05, 20.0)]
        + [on_the_boundary(size) for size in (2, 3, 4, 5)],
    }


@task(
    cases=huber_inputs,
    examples=[(EXAMPLE_Y, EXAMPLE_F, delta) for delta in (2.0, 10.0)],
)
def huber_loss(y: Any, f: Any, delta: float) -> float:
    # A line search may pass a single number as `f` to its own version.
    return reference.Huber(delta)(y, np.broadcast_to(f, np.shape(y)))


@huber_loss.mistake
def summed(y: Any, f: Any, delta: float) -> float:
    return reference.Huber(delta)(y, f) * len(y)


def mistaken_huber(
    y: Any,
    f: Any,
    delta: float,
    head: float = 0.5,
    tail: Callable[[Any, float], Any] = lambda size, delta: delta * (size - delta / 2),
    is_small: Callable[[Any, float], Any] = lambda error, delta: np.abs(error) <= delta,
    fixed_delta: float | None = None,
    average: Callable[[Any, Any], Any] = lambda losses, _small: [losses.mean()],
) -> AnyOf:
    """`head` is the factor of the quadratic branch, and `tail` the linear one. `average` lists what may be returned."""
    error, delta = y - f, fixed_delta or delta
    # Where the branches do not meet, it matters whether code tests `<` or `<=`.
    choices = [np.broadcast_to(is_small(error, edge), error.shape) for edge in (delta, np.nextafter(delta, 0))]
    return AnyOf(
        loss
        for small in choices
        for loss in average(np.where(small, head * error**2, tail(np.abs(error), delta)), small)
    )


def means_of_branches(losses: Any, small: Any, divisor: int) -> list[float]:
    means = [losses[side].mean() for side in (small, ~small) if side.any()]
    return [sum(means) / divisor] + [np.nan] * (len(means) == 1)


OVERALL_SIZES: list[Callable[[Any], Any]] = [
    lambda error: np.abs(error).sum(),
    lambda error: np.abs(error).mean(),
    lambda error: np.abs(error).max(),
    lambda error: np.abs(error).min(),
]
huber_loss.vary(
    mistaken_huber,
    branches_do_not_meet=[
        {"tail": lambda size, delta: delta * size},
        {"tail": lambda size, delta: size},
        {"tail": lambda size, delta: size - delta / 2},
        {"tail": lambda size, delta: delta * (size - 0.5)},
        {"tail": lambda size, delta: delta * (size - delta)},
    ],
    half_missing=[{"head": 1}],
    sign_decides_branch=[
        {"is_small": lambda error, delta: error <= delta},
        {"is_small": lambda error, delta: -error <= delta},
    ],
    delta_ignored=[{"fixed_delta": 1}],
    one_branch_for_all=[
        {"is_small": partial(lambda size_of, error, delta: size_of(error) <= delta, size_of)}
        for size_of in OVERALL_SIZES
    ],
    square_decides_branch=[{"is_small": lambda error, delta: error**2 <= delta}],
    branches_swapped=[{"is_small": lambda error, delta: np.abs(error) > delta}],
    branches_averaged_apart=[{"average": partial(means_of_branches, divisor=divisor)} for divisor in (1, 2)],
)
huber_loss.inspection(huber_branches, ["summed", "quadratic_branch_wrong", "linear_branch_wrong"])


@huber_loss.mistake
def loss_of_mean_error(y: Any, f: Any, delta: float) -> AnyOf:
    errors = (np.abs(y - f).mean(), (y - f).mean(), np.abs(y - f).sum(), np.linalg.norm(y - f))
    return AnyOf(reference.Huber(delta)([error], [0]) for error in errors)


@huber_loss.mistake
def divided_by_delta(y: Any, f: Any, delta: float) -> float:
    return reference.Huber(delta)(y, f) / delta


@huber_loss.mistake
def pseudo_huber(y: Any, f: Any, delta: float) -> AnyOf:
    smooth = float(np.mean(np.sqrt(1 + ((y - f) / delta) ** 2) - 1))
    return AnyOf(delta**power * smooth for power in (2, 1, 0))


def gradient_inputs(rng: Rng) -> Groups:
    def with_exact_fit(size: int) -> tuple[Any, Any]:
        y, f = targets_and_outputs(rng, size)
        row = rng.integers(size)
        y[row] = f[row]
        return y, f

    def with_near_fits() -> tuple[Any, Any]:
        f = decimals(rng, 0, 8, 2)
        return (f + rng.permutation([-1, 1]) * decimals(rng, 0.01, 0.09, 2, steps=100)).round(2), f

    def past_one_and_past_delta() -> tuple[Any, Any]:
        f = decimals(rng, 0, 8, 2)
        return (f + rng.permutation([1.5, -4])).round(1), f

    def delta() -> float:
        return float(decimals(rng, 0.5, 3))

    return {
        "squared_error": [(*targets_and_outputs(rng, size), "squared_error", delta()) for size in sizes(8, 1, 7)],
        "absolute_error": [(*with_exact_fit(size), "absolute_error", delta()) for size in sizes(8, 2, 7)]
        + [(*with_near_fits(), "absolute_error", delta())],
        "huber": [(y, f, "huber", width) for y, f, width in (with_delta(rng, size) for size in sizes(8, 2, 7))]
        + [(*past_one_and_past_delta(), "huber", 2.5)],
        "log_loss": [(*labels_and_scores(rng, size), "log_loss", delta()) for size in sizes(8, 2, 7)],
    }


@task(
    cases=gradient_inputs,
    examples=[(EXAMPLE_Y, EXAMPLE_F, loss, 2.0) for loss in ("squared_error", "absolute_error", "huber")]
    + [(EXAMPLE_LABELS, EXAMPLE_SCORES, "log_loss", 2.0)],
    shortcuts=["sklearn.ensemble"],
)
def negative_gradient(y: Any, f: Any, loss: str, delta: float = 1.0) -> Any:
    return make_loss(loss, delta).pseudo_residuals(y, np.broadcast_to(f, np.shape(y)))


@negative_gradient.mistake
def gradient_flipped(y: Any, f: Any, loss: str, delta: float) -> Any:
    return -make_loss(loss, delta).pseudo_residuals(y, f)


def mistaken_gradient(y: Any, f: Any, loss: str, delta: float, **formulas: Callable[[Any, Any, float], Any]) -> Any:
    """`formulas` replace the pseudo-residuals of the losses that they are named after."""
    return formulas[loss](y, f, delta) if loss in formulas else make_loss(loss, delta).pseudo_residuals(y, f)


def residual(y: Any, f: Any, _delta: float) -> Any:
    return y - f


def formula_of(loss: str) -> Callable[[Any, Any, float], Any]:
    """That loss's pseudo-residuals, whatever the targets are."""
    if loss == "log_loss":
        return lambda y, f, _: y - 1 / (1 + np.exp(-f))
    return lambda y, f, delta: make_loss(loss, delta).pseudo_residuals(y, f)


GRADIENTS: dict[str, dict[str, list[Formula]]] = {
    "squared_error": {"residual_doubled": [lambda y, f, _: 2 * (y - f)]},
    "absolute_error": {
        "sign_not_taken": [residual],
        "sign_of_zero": [lambda y, f, _: np.where(y >= f, 1, -1), lambda y, f, _: np.where(y > f, 1, -1)],
    },
    "huber": {
        "delta_missing": [lambda y, f, delta: np.where(np.abs(y - f) > delta, np.sign(y - f), y - f)],
        "not_clipped": [residual],
        "branch_missing": [formula_of("absolute_error"), formula_of("log_loss")],
        "delta_ignored": [lambda y, f, _: np.clip(y - f, -1, 1)],
        "clipped_on_one_side": [
            lambda y, f, delta: np.minimum(y - f, delta),
            lambda y, f, delta: np.maximum(y - f, -delta),
            lambda y, f, delta: np.where(np.abs(y - f) > delta, delta, y - f),
        ],
    },
    "log_loss": {
        "sigmoid_missing": [residual],
        "branch_missing": [formula_of("absolute_error"), formula_of("huber")],
        "labels_taken_for_signs": [
            lambda y, f, _: y / (1 + np.exp(y * f)),
            lambda y, f, _: 2 * y / (1 + np.exp(2 * y * f)),
        ],
        "scores_taken_for_probabilities": [
            lambda y, f, _: y / f - (1 - y) / (1 - f),
            lambda y, f, _: y - np.clip(f, 0, 1),
            lambda y, f, _: y / (p := np.clip(f, 1e-15, 1 - 1e-15)) - (1 - y) / (1 - p),
        ],
    },
}
SLIPS = ["one_loss_flipped", "gradient_averaged", "loss_not_handled"]
for loss, formulas in GRADIENTS.items():
    # Each loss is inspected alone, which finds the mistakes of several at once.
    for name, forms in formulas.items():
        negative_gradient.vary(mistaken_gradient, rare=(), **{name: [{loss: form} for form in forms]})
    negative_gradient.inspection(
        partial(gradient_branch, loss, {"": [formula_of(loss)], **formulas}), [*formulas, *SLIPS]
    )


def leaf_inputs(rng: Rng) -> Groups:
    def with_outlier(size: int) -> tuple[Any, Any]:
        y, f = targets_and_outputs(rng, size)
        y[rng.integers(size)] = rng.integers(100, 200)
        return y, f

    return {
        "squared_error": [(*targets_and_outputs(rng, size), "squared_error") for size in sizes(10, 1, 8)],
        "absolute_error": [(*targets_and_outputs(rng, size), "absolute_error") for size in sizes(8, 1, 8)]
        + [(*with_outlier(size), "absolute_error") for size in (3, 4, 5)],
        "log_loss": [(*labels_and_scores(rng, size), "log_loss") for size in sizes(8, 2, 8)]
        + [(np.full(size, label), decimals(rng, -2, 2, size), "log_loss") for size, label in ((1, 1), (3, 0))],
    }


def steps_allowed(loss: reference.Loss, y: Any, f: Any) -> Between:
    """Every minimiser; under the deviance, the Newton step."""
    if isinstance(loss, reference.BinomialDeviance):
        return Between(step := loss.leaf_value(y, f), step)
    return Between(*loss.minimisers(y, f))


@task(
    cases=leaf_inputs,
    examples=[(EXAMPLE_Y, EXAMPLE_F, loss) for loss in ("squared_error", "absolute_error")]
    + [(EXAMPLE_LABELS, EXAMPLE_SCORES, "log_loss")],
    tolerance=GUARDED,
    needs=[negative_gradient],
    shortcuts=["sklearn.ensemble"],
)
def leaf_step(y: Any, f: Any, loss: str) -> Between:
    return steps_allowed(make_loss(loss), y, f)


@leaf_step.mistake
def mean_for_median(y: Any, f: Any, loss: str) -> Between:
    return steps_allowed(make_loss("squared_error" if loss == "absolute_error" else loss), y, f)


@leaf_step.mistake
def mean_pseudo_residual(y: Any, f: Any, loss: str) -> AnyOf:
    mean = float(make_loss(loss).pseudo_residuals(y, f).mean())
    return AnyOf([mean] if loss == "log_loss" else [mean, steps_allowed(make_loss(loss), y, f)])


@leaf_step.mistake
def outputs_ignored(y: Any, f: Any, loss: str) -> AnyOf:
    from_zero = steps_allowed(make_loss(loss), y, np.zeros(len(y)))
    return AnyOf([steps_allowed(make_loss(loss), y, f), from_zero] if loss == "log_loss" else [from_zero])


@leaf_step.mistake
def step_regularised(y: Any, f: Any, loss: str) -> AnyOf:
    right = steps_allowed(make_loss(loss), y, f)
    residuals = make_loss(loss).pseudo_residuals(y, f)
    if loss == "log_loss":
        return AnyOf([residuals.sum() / (1 + np.abs(residuals) @ (1 - np.abs(residuals)))])
    return AnyOf([right, residuals.sum() / (1 + len(y))])


@leaf_step.mistake
def sigmoid_missing(y: Any, f: Any, loss: str) -> Any:
    return (y - f).sum() / (f * (1 - f)).sum() if loss == "log_loss" else steps_allowed(make_loss(loss), y, f)


def huber_leaves(rng: Rng) -> Groups:
    def lopsided() -> Arguments:
        """Two close residuals and an outlier: neither mean, median nor clipped mean is the minimiser."""
        residuals = decimals(rng, 3, 5) + np.array([0.0, decimals(rng, 0.1, 0.3), decimals(rng, 9, 20)])
        return rng.permutation(residuals.round(1)) * rng.pick([-1, 1]), decimals(rng, 1, 2)

    def far_apart(pairs: int) -> Arguments:
        residuals = np.concatenate([decimals(rng, -9, -4, pairs), decimals(rng, 2, 15, pairs)])
        return rng.permutation(residuals), decimals(rng, 0.5, 2)

    return {
        "ordinary": [(decimals(rng, -4, 9, size), decimals(rng, 1, 4)) for size in sizes(18, 3, 10)]
        + [lopsided(), lopsided()],
        "one_regime": [(decimals(rng, -4, 9, size), delta) for size in (1, 3, 5) for delta in (0.05, 20.0)]
        + [(side * decimals(rng, 29.2, 30, 3), decimals(rng, 1, 4)) for side in (-1, 1)],
        "many_minimisers": [far_apart(pairs) for pairs in (1, 1, 2, 3)],
    }


@task(
    cases=huber_leaves,
    examples=[(np.array([0.0, 1.0, 10.0]), delta) for delta in (2.0, 20.0)],
    tolerance=1e-3,
    needs=[huber_loss, negative_gradient],
    shortcuts=MINIMISERS,
)
def huber_leaf_step(residuals: Any, delta: float) -> Between:
    return steps_allowed(reference.Huber(delta), residuals, np.zeros(len(residuals)))


@huber_leaf_step.mistake
def mean_returned(residuals: Any, delta: float) -> float:
    return float(residuals.mean())


@huber_leaf_step.mistake
def median_returned(residuals: Any, delta: float) -> Between:
    return steps_allowed(reference.AbsoluteError(), residuals, np.zeros(len(residuals)))


@huber_leaf_step.mistake
def one_clipped_step(residuals: Any, delta: float) -> AnyOf:
    return AnyOf(start + float((residuals - start).clip(-delta, delta).mean()) for start in (0, np.median(residuals)))
