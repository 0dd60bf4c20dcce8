"""Tells whether a function can leave anything behind. One that cannot is called without a fork, which is much faster.

This protects a student's tasks from each other, and nobody from the student. When in doubt, it says no.
"""

import dis
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_CONSTANTS = {type(None), bool, int, float, complex, str, bytes, np.float64, np.int64}
_ROUTINES = {type, FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum)}
_MODULES = {"math", "collections", "itertools", "statistics", "numpy", "numpy.linalg"}
_CHANGING_INSTRUCTIONS = {
    dis.opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME")
}
_CHANGING_NAMES = {"eval", "exec", "globals", "vars", "getattr", "setattr", "delattr", "breakpoint", "ctypes"}
_CHANGING_NAMES |= {"set_printoptions", "setbufsize", "as_strided"}


def names_used_if_pure(function: Any, notebook: dict[str, Any]) -> set[str] | None:
    """Every name in and of the functions that this one can reach, or None if they can reach anything that can change.

    Each name is looked up in every namespace within reach, whether the code uses it as a global or as an attribute.
    """
    names: set[str] = set()
    namespaces, pending, seen, reached = [notebook], [function], set(), set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        kind, new_names, new_namespace = type(value), set[str](), None
        if kind is FunctionType and value.__globals__ is notebook:
            codes = list(_with_nested(value.__code__))
            new_names = {name for code in codes for name in code.co_names} - names
            if value.__closure__ or vars(value) or any(map(_changes_things, codes)):
                return None
            pending += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            new_namespace = value.__builtins__
            reached.add(value.__name__)
        elif kind is ModuleType and value.__name__ in _MODULES:
            new_namespace = vars(value)
        elif kind is tuple or kind is frozenset:
            pending += value
        elif kind not in _CONSTANTS and not (kind in _ROUTINES and _is_pure_routine(value)):
            return None
        pending += [namespace[name] for namespace in namespaces for name in new_names if name in namespace]
        names |= new_names
        if new_namespace and not any(new_namespace is each for each in namespaces):
            namespaces.append(new_namespace)
            pending += [new_namespace[name] for name in names if name in new_namespace]
    aliases = (name for name, value in notebook.items() if type(value) is FunctionType and id(value) in seen)
    return {*names, *reached, *aliases}


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _changes_things(code: CodeType) -> bool:
    is_risky = any(name in _CHANGING_NAMES or name.startswith("__") for name in code.co_names)
    return is_risky or not _CHANGING_INSTRUCTIONS.isdisjoint(code.co_code[::2])


def _is_pure_routine(routine: Any) -> bool:
    library = str(getattr(routine, "__module__", "numpy")).partition(".")[0]  # Older ufuncs name no module.
    return (library in _MODULES or library == "builtins") and routine.__name__ not in _CHANGING_NAMES
