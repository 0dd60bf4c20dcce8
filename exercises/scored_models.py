"""Scored models: the student's function trains and predicts, and earns credit by a metric on rows that stay hidden."""

import io
import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from gabarito.errors import InputError
from gabarito.exercises.code_item import CodeItem, Function
from gabarito.exercises.randomness import Rng, stream
from gabarito.exercises.standalone.predictions import METRICS, Column, usable
from gabarito.templates.causes import nearest

Predicts = Literal["labels", "numbers", "probabilities", "scores"]
_FEWEST_ROWS = 8


class Rows(NamedTuple):
    features: Any  # a DataFrame
    labels: Any  # a Series

    def at(self, places: Any) -> "Rows":
        # The old row numbers would give the labels away in a table that was sorted by them.
        return Rows(*(each.iloc[places].reset_index(drop=True) for each in self))


class Tables(NamedTuple):
    training: Rows
    hidden: Rows
    file: bytes  # the training rows as CSV


class ScoredModel(CodeItem):
    """See `scored_model`."""

    kind = "scored_model"

    def __init__(
        self,
        reference: Function,
        *,
        data: Callable[[Rng], tuple[Any, Any]],
        metric: str | Function,
        zero_at: float,
        full_at: float,
        predicts: Predicts | None,
        hidden: float | Function,
        sample: float,
        cpu_seconds: float,
    ) -> None:
        super().__init__(reference)
        if len(self.parameters) != 3:
            raise ValueError(f"{self.id} must take three parameters, such as (X_train, y_train, X_test)")
        if zero_at == full_at:
            raise ValueError("zero_at and full_at must differ")
        if not 0 < sample <= 1 or not (callable(hidden) or 0 < hidden < 1):
            raise ValueError("`hidden` and `sample` are shares of the rows, such as 0.25")
        if isinstance(metric, str):
            if metric not in METRICS:
                raise ValueError(f"there is no metric '{metric}'. {nearest(metric, METRICS)}")
            self.predicts, higher_is_better, self._formula = METRICS[metric]
            if higher_is_better != (full_at > zero_at):
                raise ValueError(
                    f"a {'higher' if higher_is_better else 'lower'} {metric} is better: swap the thresholds"
                )
        elif predicts in ("labels", "numbers", "probabilities", "scores"):
            self.predicts, self._formula = predicts, metric
        else:
            raise ValueError('a metric of your own needs predicts="labels", "numbers", "probabilities" or "scores"')
        self.metric = metric if isinstance(metric, str) else ""
        self.zero_at, self.full_at, self.cpu_seconds = zero_at, full_at, cpu_seconds
        self._data, self._hidden, self._sample = data, hidden, sample

    @property
    def file_name(self) -> str:
        return f"{self.id}.csv"

    @cached_property
    def tables(self) -> Tables:
        """The same for everybody: if the split were personal, a classmate's handout would hold one's hidden labels."""
        import pandas as pd

        rng = stream(b"scored model", self.id)
        table = self._table(*self._data(rng))
        order = rng.permutation(len(table))
        if callable(self._hidden):
            is_hidden = np.asarray(self._hidden(table.iloc[:, :-1]), dtype=bool)[order]
        else:
            is_hidden = np.arange(len(table)) < round(self._hidden * len(table))
        if min(is_hidden.sum(), (~is_hidden).sum()) < _FEWEST_ROWS:
            raise InputError(f"'{self.id}' needs at least {_FEWEST_ROWS} rows to train on, and as many hidden ones.")
        file, rest = (
            table.iloc[order[which]].to_csv(index=False, header=header, lineterminator="\n").encode()
            for which, header in ((~is_hidden, True), (is_hidden, False))
        )
        # The function gets the types that the student gets by reading the file.
        read = pd.read_csv(io.BytesIO(file + rest), low_memory=False)
        rows, count = Rows(read.iloc[:, :-1], read.iloc[:, -1]), int((~is_hidden).sum())
        tables = Tables(rows.at(slice(count)), rows.at(slice(count, None)), file)
        self._check_labels(rows.labels, tables)
        return tables

    def sample_of(self, seed: bytes) -> Any:
        """The places of the hidden rows that one student is scored on, in an order of their own."""
        count = len(self.tables.hidden.labels)
        return stream(seed, "rows").permutation(count)[: math.ceil(self._sample * count)]

    def measure(self, column: Column | None, labels: Any) -> tuple[float, int]:
        """The metric, and how many predictions were unusable. Raises `NoPredictions` if none can be measured."""
        predictions, unusable = usable(column, len(labels), self.tables.training.labels, self.predicts)
        with np.errstate(all="ignore"):
            return float(self._formula(np.asarray(labels), predictions)), unusable

    def share(self, value: float) -> float:
        share = round((value - self.zero_at) / (self.full_at - self.zero_at), 9)
        return 0.0 if math.isnan(share) else min(max(share, 0.0), 1.0)

    def _table(self, features: Any, labels: Any) -> Any:
        """One frame, with the labels in its last column."""
        import pandas as pd

        table = pd.DataFrame(features).reset_index(drop=True)
        table.columns = [name if isinstance(name, str) else f"x{name}" for name in table.columns]
        name = str(getattr(labels, "name", None) or "y")
        if np.shape(labels) != (len(table),):
            raise InputError(f"the data of '{self.id}' must be a table and one label for each of its rows.")
        if name in table.columns:
            raise InputError(f"the table of '{self.id}' has a column '{name}', like its labels. Drop or rename it.")
        return table.assign(**{name: np.asarray(labels)})

    def _check_labels(self, labels: Any, tables: Tables) -> None:
        if labels.isna().any():
            problem = 'some are missing, or are words such as "NA" and "None" that pandas reads as missing'
        elif self.predicts == "numbers":
            problem = "" if labels.dtype.kind in "iuf" else "its metric needs numbers"
        elif not tables.hidden.labels.isin(tables.training.labels).all():
            problem = "its metric needs classes, and some occur only in the hidden rows"
        else:
            problem = "its metric needs two classes" if self.predicts != "labels" and labels.nunique() != 2 else ""
        if problem:
            raise InputError(f"the labels of '{self.id}' cannot be used: {problem}.")


def scored_model(
    *,
    data: Callable[[Rng], tuple[Any, Any]],
    metric: str | Function,
    zero_at: float,
    full_at: float,
    predicts: Predicts | None = None,
    hidden: float | Function = 0.25,
    sample: float = 0.9,
    cpu_seconds: float = 60,
) -> Callable[[Function], ScoredModel]:
    """Makes an item of a model solution `function(X_train, y_train, X_test)` that returns predictions.

    Args:
        data: `data(rng)` gives the whole table and its labels, as pandas or NumPy objects.
        metric: "accuracy", "balanced_accuracy", "macro_f1", "auc", "log_loss", "rmse", "mae", "r2", or a
            `function(labels, predictions)`.
        zero_at: The value of the metric that earns nothing.
        full_at: The value that earns full marks. Credit is linear between the two.
        predicts: What a metric of your own takes: "labels", "numbers", "probabilities" or "scores".
        hidden: The share of the rows that is hidden, or a `function(table)` that is true for those rows.
        sample: The share of the hidden rows that each student is scored on.
        cpu_seconds: The time to train and predict, unless the assignment's [[item]] sets another.
    """
    return partial(
        ScoredModel,
        data=data,
        metric=metric,
        zero_at=zero_at,
        full_at=full_at,
        predicts=predicts,
        hidden=hidden,
        sample=sample,
        cpu_seconds=cpu_seconds,
    )
