"""Reads a model's predictions in whatever form they come, and measures them against the labels."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

Column = list[float | str | None]  # None stands for an entry that is missing, or is neither a number nor text


class NoPredictions(Exception):
    """Its argument names the phrase that says why the value cannot be measured."""


def as_column(value: Any, predicts: str) -> Column | None:
    """One plain entry for each row, or None if the value is not a column."""
    if hasattr(value, "iloc") and value.index.dtype.kind in "iu" and sorted(value.index) == list(range(len(value))):
        value = value.sort_index()  # The rows were reordered, and their labels still say which is which.
    try:
        array = np.asarray(value if hasattr(value, "shape") else list(value), dtype=object)
    except (TypeError, ValueError):
        return None
    # Two columns are what `predict_proba` gives, and the second is the positive class.
    if array.ndim == 2 and array.shape[1] in ((1, 2) if predicts in ("probabilities", "scores") else (1,)):
        array = array[:, -1]
    return [_entry(each) for each in array] if array.ndim == 1 else None


def _entry(value: Any) -> float | str | None:
    if isinstance(value, str):
        return value[:200].encode(errors="replace").decode()
    if getattr(value, "size", None) == 1 and hasattr(value, "item"):
        return _entry(value.item())
    return float(value) if isinstance(value, numbers.Real) and math.isfinite(value) else None


def _as_float(entry: float | str | None) -> float:
    try:
        return float({"True": 1, "False": 0}.get(entry, entry))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return math.nan


def usable(column: Column | None, rows: int, training_labels: Any, predicts: str) -> tuple[Any, int]:
    """The predictions as an array like the labels', and how many were unusable and gave way to a constant guess."""
    if column is None or len(column) != rows:
        raise NoPredictions("wrong_length")
    guess = constant_guess(training_labels, predicts)
    if predicts == "labels":
        classes = np.unique(np.asarray(training_labels))
        known = {_entry(label): place for place, label in enumerate(classes)}
        # A label may come as a number where the table has text, or the other way round.
        known = {_as_float(key): place for key, place in known.items() if not math.isnan(_as_float(key))} | known
        places = np.array([known.get(each, known.get(_as_float(each), -1)) for each in column])
        predictions, good = classes[places], places >= 0
    else:
        predictions = np.array([_as_float(each) for each in column])
        good = (predictions >= 0) & (predictions <= 1) if predicts == "probabilities" else np.isfinite(predictions)
    if not good.any():
        raise NoPredictions(f"not_{predicts}")
    predictions[~good] = guess
    return predictions, int((~good).sum())


def constant_guess(training_labels: Any, predicts: str) -> Any:
    if predicts == "numbers":
        return float(np.mean(training_labels))
    classes, counts = np.unique(np.asarray(training_labels), return_counts=True)
    return classes[counts.argmax()] if predicts == "labels" else counts[-1] / counts.sum()


def _is_positive(y: Any) -> Any:
    return y == max(y)


def _f1(y: Any, p: Any, label: Any) -> Any:
    return 2 * np.sum((y == label) & (p == label)) / (np.sum(y == label) + np.sum(p == label))


def _auc(y: Any, p: Any) -> Any:
    negatives, positives = np.sort(p[~_is_positive(y)]), p[_is_positive(y)]
    return np.mean([np.searchsorted(negatives, positives, side) for side in ("left", "right")]) / len(negatives)


# Each has what it takes for predictions, whether higher is better, and its formula.
METRICS: dict[str, tuple[str, bool, Callable[[Any, Any], Any]]] = {
    "accuracy": ("labels", True, lambda y, p: np.mean(y == p)),
    "balanced_accuracy": ("labels", True, lambda y, p: np.mean([np.mean(p[y == k] == k) for k in np.unique(y)])),
    "macro_f1": ("labels", True, lambda y, p: np.mean([_f1(y, p, k) for k in np.union1d(y, p)])),
    "auc": ("scores", True, _auc),
    "log_loss": ("probabilities", False, lambda y, p: -np.log(np.where(_is_positive(y), p, 1 - p).clip(1e-15)).mean()),
    "rmse": ("numbers", False, lambda y, p: np.sqrt(np.mean((y - p) ** 2))),
    "mae": ("numbers", False, lambda y, p: np.mean(abs(y - p))),
    "r2": ("numbers", True, lambda y, p: 1 - np.mean((y - p) ** 2) / np.var(y)),
}


def try_on_training_table(function: Callable[..., Any], check: dict[str, Any]) -> dict[str, Any]:
    """The visible check: trains on three quarters of the handout's table, and predicts the rest."""
    table = __import__("pandas").read_csv(check["file"], low_memory=False)
    labels, cut = table.pop(check["label"]), len(table) * 3 // 4
    rest = table[cut:].reset_index(drop=True)
    column = as_column(function(table[:cut].copy(), labels[:cut].copy(), rest), check["predicts"])
    found: dict[str, Any] = {"rows": len(table) - cut}
    try:
        predictions, found["unusable"] = usable(column, found["rows"], labels[:cut], check["predicts"])
    except NoPredictions as reason:
        return found | {"problem": str(reason)}
    if check["metric"] in METRICS:
        found["value"] = float(METRICS[check["metric"]][2](np.asarray(labels[cut:]), predictions))
    return found
