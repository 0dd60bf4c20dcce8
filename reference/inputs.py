"""Turn what callers pass into arrays, or say clearly why that cannot be done."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[Any]


def as_numbers(values: ArrayLike, name: str, ndim: int | None = None) -> Floats:
    """A non-empty array of finite numbers."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, in rows of equal length") from error
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), but its shape is {array.shape}")
    if np.count_nonzero(np.isfinite(array)) < array.size:  # On small arrays, counting is quicker than `all`.
        raise ValueError(f"{name} contains NaN or infinity")
    return array


def as_counts(values: ArrayLike, name: str, ndim: int = 1) -> Floats:
    """Counts, weights or probabilities: none negative, not all zero."""
    array = as_numbers(values, name, ndim)
    if array.item(array.argmin()) < 0:
        raise ValueError(f"{name} contains a negative value")
    if not np.count_nonzero(array):
        raise ValueError(f"{name} is all zero")
    return array


def as_proportions(values: ArrayLike, name: str, ndim: int = 1) -> Floats:
    counts = as_counts(values, name, ndim)
    return counts / float(counts.sum())


def as_table(X: ArrayLike, n_features: int | None = None) -> Floats:
    table = as_numbers(X, "X", 2)
    if n_features is not None and table.shape[1] != n_features:
        raise ValueError(f"X has {table.shape[1]} feature(s), but the model was fitted on {n_features}")
    return table


def as_column(values: ArrayLike, name: str, n_rows: int) -> Floats:
    column = as_numbers(values, name, 1)
    require_length(column, name, n_rows)
    return column


def as_weights(weights: ArrayLike | None, n_rows: int) -> Floats:
    if weights is None:
        return np.ones(n_rows)
    column = as_counts(weights, "the array of weights")
    require_length(column, "the array of weights", n_rows)
    return column


def as_signs(values: ArrayLike, name: str, n_rows: int | None = None) -> Floats:
    signs = as_numbers(values, name, 1)
    if n_rows is not None:
        require_length(signs, name, n_rows)
    if (np.abs(signs) != 1).any():
        raise ValueError(f"{name} must hold only -1 and +1")
    return signs


def encode_labels(y: ArrayLike, n_rows: int) -> tuple[Labels, Indices]:
    """The sorted distinct labels, and each row's position among them."""
    labels = np.asarray(y)
    if labels.ndim != 1:
        raise ValueError(f"y must have 1 dimension(s), but its shape is {labels.shape}")
    require_length(labels, "y", n_rows)
    # NumPy would turn the NaN in ["a", nan] into the label "nan", so look at the original objects.
    originals = np.asarray(y, dtype=object) if labels.dtype.kind == "U" else labels
    try:
        if np.count_nonzero(originals != originals):
            raise ValueError("y contains NaN")
        ordered = np.sort(labels)
        classes = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])  # `np.unique` is slower.
        return classes, classes.searchsorted(labels)
    except TypeError as error:
        raise ValueError("y has missing labels, or mixes labels that cannot be sorted") from error


def encode_two_classes(y: ArrayLike, n_rows: int) -> tuple[Labels, Indices]:
    classes, codes = encode_labels(y, n_rows)
    if len(classes) != 2:
        raise ValueError(f"y must have exactly 2 classes, but it has {len(classes)}")
    return classes, codes


def require_length(values: Labels, name: str, n_rows: int) -> None:
    if len(values) != n_rows:
        raise ValueError(f"{name} has {len(values)} entries, but {n_rows} were expected")


def require_whole(value: int | None, name: str, minimum: int) -> None:
    """Refuse anything but None or a whole number from `minimum` up."""
    if value is not None and (not isinstance(value, int | np.integer) or value < minimum):
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")


def require_positive(value: float, name: str) -> None:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")


def require_fitted(model: object, attribute: str) -> None:
    if not hasattr(model, attribute):
        raise ValueError(f"this {type(model).__name__} is not fitted yet: call fit first")
