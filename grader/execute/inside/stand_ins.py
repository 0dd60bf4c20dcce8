"""Puts the judge's answers in the place of a student's wrong prerequisites. The process is not kept afterwards."""

import inspect
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gabarito.exercises.standalone.values import close, plain
from gabarito.grader.execute.inside.interpreter import limit_joblib
from gabarito.grader.execute.inside.wire import Ask, Prerequisite

_loads, _read, _write = pickle.loads, os.read, os.write  # bound now, as a student may replace them
_SMALL_ARRAY = 1000
_NEGLIGIBLE = 1e-7
_SIMPLE = (int, float, str)
# The caller may rely on the type that the student's own returns: what is converted to it, and how.
_CONVERSIONS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "float": (np.floating, float),
    "float64": (float, np.float64),
    "ndarray": (list | tuple, np.array),
    "list": (np.ndarray | tuple, lambda value: value.tolist() if isinstance(value, np.ndarray) else [*value]),
    "tuple": (np.ndarray | list, tuple),
}


class StandIns:
    def __init__(self, names: dict[str, Any], needs: list[Prerequisite], ask: Callable[[Ask], bytes]) -> None:
        self._names, self._needs, self._ask = names, needs, ask
        self._made: dict[tuple[str, int], Callable[..., Any]] = {}  # by the id of the student's own, and of itself
        # Threads and forks share one channel. Whoever has read the byte in this pipe may use it.
        self._turn, self._give_back = os.pipe()
        _write(self._give_back, b".")
        # joblib's workers are no forks, and so have no channel.
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"
        limit_joblib(1)

    def step_in(self) -> None:
        """Takes over each prerequisite's name, from whatever has it now."""
        for need in self._needs:
            own = self._names.get(need.task)
            if not (stand_in := self._made.get((need.task, id(own)))):
                stand_in = self._stand_in(need, own)
                stand_in.__module__, stand_in.__qualname__ = "__main__", need.task  # A pool's workers find it so.
                self._made[need.task, id(own)] = self._made[need.task, id(stand_in)] = stand_in
            self._names[need.task] = stand_in

    def _stand_in(self, need: Prerequisite, own: Any) -> Callable[..., Any]:
        """Where the judge declines, as it does outside the domain, the student's own runs."""
        parameters, count, defaults = need.parameters, len(need.parameters), list[Any]()
        convertible, convert = _CONVERSIONS.get(need.returns or "float64", ((), plain))
        with suppress(TypeError, ValueError):
            declared = inspect.signature(own).parameters
            parameters, defaults = [*declared], [each.default for each in declared.values()]
        known: dict[tuple[Any, ...], bytes] = {}  # a search for a split asks about the same few counts again and again

        def stand_in(*arguments: Any, **named: Any) -> Any:
            given = [*enumerate(arguments)]
            if named:
                given += [(place, named[name]) for place, name in enumerate(parameters) if name in named]
            asked = [each for place, each in given if place < count]
            extras = (not _is_among(each, defaults[place : place + 1]) for place, each in given if place >= count)
            # A parameter of the student's own, such as a base, can make it another function. A tiny epsilon does not.
            if any(extras) and not close(_outcome(own, *arguments, **named), _outcome(own, *asked), _NEGLIGIBLE):
                return own(*arguments, **named)
            ordered = [each if _is_small_array(each) else plain(each) for each in asked]
            key = tuple(map(_content, ordered))
            if (answer := known.get(key)) is None:
                answer = known[key] = self._ask_in_turn(Ask(need.task, plain(ordered)))
            if not answer:
                return own(*arguments, **named)
            return convert(value) if isinstance(value := _loads(answer), convertible) else value

        return stand_in

    def _ask_in_turn(self, question: Ask) -> bytes:
        _read(self._turn, 1)
        try:
            return self._ask(question)
        finally:
            _write(self._give_back, b".")


def _outcome(function: Any, /, *arguments: Any, **named: Any) -> Any:
    try:
        return plain(function(*arguments, **named))
    except Exception as error:
        return type(error).__name__


def _is_among(value: Any, defaults: list[Any]) -> bool:
    return any(np.array_equal(value, each) if isinstance(each, _SIMPLE) else value is each for each in defaults)


def _is_small_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "biuf" and value.size <= _SMALL_ARRAY


def _content(value: Any) -> Any:
    """Of such an array or of plain data. Making plain data of every array would take longer than most prerequisites."""
    return (value.dtype, value.shape, value.tobytes()) if type(value) is np.ndarray else repr(value)
