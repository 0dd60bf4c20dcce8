"""What the items that are answered with code have in common."""

import ast
import inspect
import symtable
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gabarito.exercises.text import Item

Arguments = tuple[Any, ...]
Function = Callable[..., Any]


class CodeItem(Item):
    """The student defines a function or a class that has the item's id for its name."""

    def __init__(self, reference: Function) -> None:
        super().__init__(reference.__name__)
        self.reference = reference
        self.parameters = list(inspect.signature(reference).parameters)

    def model_in(self, path: Path) -> str:
        """The model solution, for an item whose table has no `code`. `path` is the file that defines the item."""
        return definition_source(path, self.id)

    def model(self) -> Function:
        """What the model solution defines. It is the instructor's code, so it may run in this process."""
        names: dict[str, Any] = {"np": np}
        for code in self.model_cells():
            exec(code, names)
        function: Function = names[self.id]
        return function

    def model_cells(self) -> list[str]:
        return [self.entry.code]

    def stub(self, body: str) -> str:
        """The definition for a student to fill in, with `body` in each function."""
        return f"def {self.id}({', '.join(self.parameters)}):\n{indented(body)}"

    def statement(self, language: str, /, **values: Any) -> str:
        return self.render(self.text(language).statement, language, values)

    def solution(self, language: str, /, **values: Any) -> str:
        explanation = self.render(self.text(language).solution, language, values)
        return f"{explanation}\n\n```python\n{self.entry.code.strip()}\n```"


def indented(code: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in code.splitlines())


def definition_source(path: Path, name: str) -> str:
    """A top-level definition without its decorators, below the imports, constants and helpers that it uses."""
    text = path.read_text("utf-8-sig")
    statements = ast.parse(text).body
    wanted, kept = {name}, dict[int, ast.stmt]()
    while found := {each.lineno: each for each in statements if each.lineno not in kept and wanted & _bound_by(each)}:
        kept |= found
        for statement in found.values():
            if getattr(statement, "name", None) == name and hasattr(statement, "decorator_list"):
                statement.decorator_list = []
            wanted |= _globals_read(symtable.symtable(ast.unparse(statement), str(path), "exec"))
    source = ""
    for _, statement in sorted(kept.items()):
        is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        start = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        source += "\n\n" * is_definition + "\n".join(text.split("\n")[start - 1 : statement.end_lineno]) + "\n"
    return source.lstrip("\n")


def _globals_read(scope: symtable.SymbolTable) -> set[str]:
    """A parameter named `X` must not bring in the file's own `X`, which may be the hidden data."""
    own = {each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced()}
    return own.union(*map(_globals_read, scope.get_children()))


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign):
        return {node.id for target in statement.targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {statement.name} if isinstance(statement, ast.FunctionDef | ast.ClassDef) else set()
