"""Answers a student's calls to a prerequisite that they got wrong, so that one mistake costs only once."""

import pickle
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from gabarito.exercises.tasks import Task

_LONGEST_QUESTION = 50_000  # bytes of the arguments that a student's code may have the judge work on
_SHORT_QUESTION = 100
_LARGEST_COUNT = 1000


def answer_for_student(task: Task, arguments: list[Any]) -> bytes:
    """The right answer to a call that the student's code made, or nothing if that call is out of bounds."""
    question = msgspec.msgpack.encode(arguments)
    if len(question) > _LONGEST_QUESTION or any(type(a) is int and abs(a) > _LARGEST_COUNT for a in arguments):
        return b""
    return (_remembered_answer if len(question) < _SHORT_QUESTION else _pickled_answer)(task, question)


def _pickled_answer(task: Task, question: bytes) -> bytes:
    try:
        return pickle.dumps(_portable(task.right_answer(tuple(map(_as_array, msgspec.msgpack.decode(question))))))
    except Exception:
        return b""


_remembered_answer = lru_cache(maxsize=20_000)(_pickled_answer)


def _as_array(value: Any) -> Any:
    """Arrays cross as lists, and the reference wants them back."""
    if not isinstance(value, list) or any(isinstance(entry, dict) for entry in value):
        return value
    try:
        return np.array(value)
    except ValueError:
        return value


def _portable(value: Any) -> Any:
    """Without our own classes, which the student's process cannot import."""
    if isinstance(value, dict):
        return {key: _portable(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_portable, value))
    return value
