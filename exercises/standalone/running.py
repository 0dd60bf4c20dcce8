"""Runs a student's class through a sequence of calls, and a student's function for what it shows."""

import ast
import copy
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

_WHOLE_TABLES = ("display.max_rows", 200, "display.max_columns", 50, "display.width", 200)


def run_calls(name: str, definition: Any, code: str, values: dict[str, Any]) -> Any:
    """The value of the last line of `code`, in which the class goes by `name`."""
    *steps, last = ast.parse(code).body
    assert isinstance(last, ast.Expr)
    # Each value is copied apart, as it is when the calls are pasted.
    names = {"np": __import__("numpy"), name: definition, **{key: copy.deepcopy(each) for key, each in values.items()}}
    exec(compile(ast.Module(steps, []), "<calls>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<calls>", "eval"), names)


def run_and_show(function: Callable[..., Any], *arguments: Any) -> None:
    """Displays the figures that the call leaves open, and the figure, table or text that it returns."""
    display, pandas = __import__("IPython.display").display.display, sys.modules.get("pandas")
    with pandas.option_context(*_WHOLE_TABLES) if pandas else nullcontext():
        value = function(*arguments)
        pyplot = sys.modules.get("matplotlib.pyplot")
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []
        for part in value if isinstance(value, tuple) else [value]:
            if (figure := _figure_of(part)) is not None:
                figures.append(figure)
            elif isinstance(part, str):
                print(part)
            elif part is not None:
                display(part.data if type(part).__name__ == "Styler" else part)
        for figure in dict.fromkeys(figures):
            display(figure)
        if pyplot:
            pyplot.close("all")


def _figure_of(value: Any) -> Any:
    """The figure of what a plotting function returns: a figure, axes, lines, or a list or an array of those."""
    if type(value).__name__ in ("list", "ndarray"):
        value = next(iter(getattr(value, "flat", value)), None)
    figure = value if hasattr(value, "add_subplot") else getattr(value, "figure", None)
    return figure if hasattr(figure, "add_subplot") else None
