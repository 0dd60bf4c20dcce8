"""Makes a student's wrong prerequisite give the judge's answers, however it is reached. The process is not kept."""

import inspect
import os
import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numpy as np

from gabarito.exercises.standalone.values import plain
from gabarito.grader.execute.inside.interpreter import limit_joblib
from gabarito.grader.execute.inside.wire import Ask

_loads, _read, _write = pickle.loads, os.read, os.write  # bound now, as a student may replace them
_SMALL_ARRAY = 1000
_SIMPLE = (int, float, str)


class StandIns:
    def __init__(self, names: dict[str, Any], ask: Callable[[Ask], bytes]) -> None:
        self._names, self._ask = names, ask
        # Threads and forks share one channel. Whoever has read the byte in this pipe may use it.
        self._turn, self._give_back = os.pipe()
        _write(self._give_back, b".")
        # joblib's workers are no forks, and so have no channel.
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"
        limit_joblib(1)
        for value in [*names.values()]:
            if type(value).__name__ == "_lru_cache_wrapper":  # It may hold what the wrong one gave.
                value.cache_clear()

    def replace(self, task: str, parameters: list[str], definitions: Iterable[Any]) -> None:
        """The functions themselves are changed, since an alias, a table or a default argument may hold them."""
        named = self._names.get(task)
        own = (_unwrapped(each) for each in (named, *definitions))
        functions = {each for each in own if type(each) is FunctionType and each.__globals__ is self._names}
        for function in functions:
            _redirect(function, self._stand_in(task, parameters, _copy_of(function)))
        if type(named) is not FunctionType or named not in functions or named.__name__ != task:
            self._names[task] = stand_in = self._stand_in(task, parameters, named)
            stand_in.__module__, stand_in.__qualname__ = "__main__", task  # by which a pool's workers find it

    def _stand_in(self, task: str, parameters: list[str], own: Any) -> Callable[..., Any]:
        """Where the judge declines, as it does outside the domain, the student's own runs."""
        count, defaults = len(parameters), list[Any]()
        with suppress(TypeError, ValueError):
            declared = inspect.signature(own).parameters
            parameters, defaults = [*declared], [each.default for each in declared.values()]
        known: dict[tuple[Any, ...], bytes] = {}  # a search for a split asks about the same few counts again and again

        def stand_in(*arguments: Any, **named: Any) -> Any:
            given = [*enumerate(arguments)]
            if named:
                given += [(place, named[name]) for place, name in enumerate(parameters) if name in named]
            # A parameter of the student's own changes nothing while it has its default.
            asked = (each for place, each in given if place < count or not _is_among(each, defaults[place : place + 1]))
            ordered = [each if _is_small_array(each) else plain(each) for each in asked]
            key = tuple(map(_content, ordered))
            if (answer := known.get(key)) is None:
                answer = known[key] = self._ask_in_turn(Ask(task, plain(ordered)))
            return _loads(answer) if answer else own(*arguments, **named)

        return stand_in

    def _ask_in_turn(self, question: Ask) -> bytes:
        _read(self._turn, 1)
        try:
            return self._ask(question)
        finally:
            _write(self._give_back, b".")


def _unwrapped(value: Any) -> Any:
    with suppress(Exception):
        return inspect.unwrap(value)
    return value


def _copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _forward(*arguments: Any, _target: Any, **named: Any) -> Any:
    return _target(*arguments, **named)


def _redirect(function: FunctionType, target: Callable[..., Any]) -> None:
    function.__code__ = _forward.__code__.replace(co_freevars=function.__code__.co_freevars)
    function.__defaults__, function.__kwdefaults__ = None, {"_target": target}


def _is_among(value: Any, defaults: list[Any]) -> bool:
    return any(np.array_equal(value, each) if isinstance(each, _SIMPLE) else value is each for each in defaults)


def _is_small_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "biuf" and value.size <= _SMALL_ARRAY


def _content(value: Any) -> Any:
    """Of such an array or of plain data. Making plain data of every array would take longer than most prerequisites."""
    return (value.dtype, value.shape, value.tobytes()) if type(value) is np.ndarray else repr(value)
