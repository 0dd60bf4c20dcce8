"""Shows a value as Python that a student can paste, below the line that `imports_for` gives."""

import datetime
import sys
from typing import Any

import numpy as np

from gabarito.exercises.standalone.values import float_source, is_numbered


def as_source(value: Any) -> str:
    """Python source that rebuilds an argument exactly."""
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_source(key)}: {as_source(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list | tuple):
        entries = ", ".join(map(as_source, value))
        return f"[{entries}]" if isinstance(value, list) else f"({entries}{',' * (len(value) == 1)})"
    if isinstance(value, set | frozenset) and value:  # A set's own order differs from one process to the next.
        entries = "{" + ", ".join(sorted(map(as_source, value))) + "}"
        return entries if isinstance(value, set) else f"frozenset({entries})"
    if isinstance(value, np.datetime64 | np.timedelta64):
        return f"{_array(np.array([value]))}[0]"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return float_source(value)
    if type(value).__module__.partition(".")[0] == "pandas":
        return _from_pandas(value)
    if isinstance(value, datetime.date | datetime.timedelta | datetime.time):
        return repr(value).replace("datetime.", "__import__('datetime').")
    return repr(value)


def _array(array: np.ndarray[Any, Any]) -> str:
    dtype = f", dtype={str(array.dtype)!r}"
    if array.size == 0 and array.ndim > 1:
        return f"np.empty({array.shape}{dtype * (array.dtype != float)})"
    kind = array.dtype.kind
    entries = (array.astype(str) if kind == "M" else array.astype("int64") if kind == "m" else array).tolist()
    inferred = array.dtype == float or (array.size > 0 and (kind == "U" or array.dtype in (int, bool)))
    return f"np.array({as_source(entries)}{dtype * (not inferred)})"


def _from_pandas(value: Any) -> str:
    pd = sys.modules["pandas"]
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, pd.Series):
        return _call("Series", *_values(value), index=_axis(value.index), name=_optional(value.name))
    if isinstance(value, pd.MultiIndex):
        levels = (as_source(value.get_level_values(level)) for level in range(value.nlevels))
        return _call("MultiIndex.from_arrays", f"[{', '.join(levels)}]")
    if isinstance(value, pd.RangeIndex):
        return _call("RangeIndex", *map(str, (value.start, value.stop, value.step)), name=_optional(value.name))
    if isinstance(value, pd.Index):
        frequency = value.freqstr if isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex) else None
        kind = type(value).__name__ if frequency else "Index"
        return _call(kind, *_values(value), name=_optional(value.name), freq=_optional(frequency))
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return f"{as_source(pd.Series(value))}.array"
    if isinstance(value, pd.CategoricalDtype):
        return _call("CategoricalDtype", _labels(value.categories), ordered=_optional(value.ordered or None))
    if isinstance(value, pd.Interval):
        return _call("Interval", as_source(value.left), as_source(value.right), repr(value.closed))
    return "pd.NA" if value is pd.NA else f"pd.{value!r}"


def _frame(frame: Any) -> str:
    # A dict of columns is the usual way to write a frame, but its keys cannot say all that an index can.
    simple = frame.columns.is_unique and _labels(frame.columns).startswith("[")
    columns = []
    for place, label in enumerate(frame.columns):
        entries, *dtype = _values(frame.iloc[:, place])
        columns.append(
            f"{as_source(label if simple else place)}: {_call('Series', entries, *dtype) if dtype else entries}"
        )
    text = _call("DataFrame", "{" + ", ".join(columns) + "}")
    if not columns:
        return _call("DataFrame", index=as_source(frame.index), columns=as_source(frame.columns))
    if not is_numbered(frame.index):
        text += f".set_axis({_labels(frame.index)})"
    return text if simple else f"{text}.set_axis({_labels(frame.columns)}, axis=1)"


def _values(column: Any) -> list[str]:
    """The arguments that give a Series or an Index its entries and, unless pandas infers it, its dtype."""
    pd, entries, dtype = sys.modules["pandas"], list(column), column.dtype
    if dtype.kind == "M" and not isinstance(dtype, pd.DatetimeTZDtype):
        entries = [None if entry is pd.NaT else str(entry).removesuffix(" 00:00:00") for entry in entries]
    # Text is left to the student's version of pandas, since each has its own default dtype for it.
    elif entries and (dtype in (float, int, bool) or str(dtype) == "str") and pd.Series(entries).dtype == dtype:
        return [as_source(entries)]
    return [as_source(entries), f"dtype={as_source(dtype if isinstance(dtype, pd.CategoricalDtype) else str(dtype))}"]


def _labels(index: Any) -> str:
    """An index as a list, where that says everything about it."""
    if type(index).__name__ == "Index" and index.name is None and len(arguments := _values(index)) == 1:
        return arguments[0]
    return as_source(index)


def _axis(index: Any) -> str | None:
    return None if is_numbered(index) else _labels(index)


def _optional(value: Any) -> str | None:
    return None if value is None else as_source(value)


def _call(function: str, *arguments: str, **named: str | None) -> str:
    return f"pd.{function}({', '.join([*arguments, *(f'{name}={text}' for name, text in named.items() if text)])})"
