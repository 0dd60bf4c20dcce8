"""Finds the imports that a function depends on and that grading will refuse."""

import os
import re
import sys
from collections.abc import Collection, Iterable
from types import CodeType, FunctionType
from typing import Any

_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|[^#;\n]*)", re.MULTILINE)


def refused_imports(
    function: Any, own_cell: str, other_cells: Iterable[str], names: dict[str, Any], importable: Collection[str]
) -> list[str]:
    """Those in the function's own cell, and those elsewhere that it or its helpers use."""
    used = _names_used(function, names)
    modules = [module for module, _ in _imports(own_cell)]
    for source in other_cells:
        modules += [module for module, bound in _imports(source) if module in used or bound in used or bound == "*"]
    allowed = {*importable, *sys.stdlib_module_names, "google"}  # Grading skips imports from `google.colab`.
    return sorted({m for m in modules if m not in allowed and not os.path.exists(m) and not os.path.exists(f"{m}.py")})


def _imports(source: str) -> list[tuple[str, str]]:
    """Each imported package, with the name that the import binds."""
    found = []
    for package, listed in _IMPORT.findall(source):
        for words in (entry.split() for entry in listed.strip("()").split(",") if entry.strip()):
            found.append(((package or words[0]).partition(".")[0], words[-1].partition(".")[0]))
    return found


def _names_used(function: Any, names: dict[str, Any]) -> set[str]:
    used: set[str] = set()
    pending, seen = [function], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, CodeType):
            used.update(name.partition(".")[0] for name in value.co_names)
            pending += [*value.co_consts, *map(names.get, value.co_names)]
        elif isinstance(value, FunctionType) and value.__globals__ is names:
            pending.append(value.__code__)
        elif isinstance(value, type) and value.__module__ == "__main__":
            pending += vars(value).values()
    return used
