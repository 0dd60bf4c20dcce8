"""Tells an item's author what failed, in which file and on which line, and what to do about it."""

import inspect
import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from gabarito.errors import InputError
from gabarito.exercises.figures import FIGURES
from gabarito.exercises.places import Place
from gabarito.exercises.standalone.values import DEEPEST_NESTING, MOST_VALUES, TooLarge
from gabarito.exercises.text import Item
from gabarito.templates.causes import nearest
from gabarito.templates.html import formula_faults

_TEMPLATE = re.compile(r"<<.*?>>|<%.*?%>", re.DOTALL)
_TOO_LARGE = (
    f"a value has more than {MOST_VALUES:,} entries or {DEEPEST_NESTING} levels. Use smaller data in `show`, in a "
    "task's cases and in its results. A large data set can go out as a file in source/<assignment>/."
)


def describe(error: Exception, item: Item | None = None, code: Path | None = None) -> str:
    """What an exception means to the author of `item`, or of the Python file `code`."""
    if isinstance(error, InputError):
        return str(error)
    if item and item.entry.place:
        code = item.entry.place.path.with_suffix(".py")
        if type(error).__name__ == "LatexError" and (located := next(formula_problems(item), None)):
            return located
    where = _last_own_line(error, code) if code else ""
    where = where or (definition_of(item) if item else str(code or ""))
    return f"{where}: {_cause(error)}" if where else _cause(error)


def definition_of(item: Item) -> str:
    """The file and line of an own item's function, or else of its table. Empty for a shipped item."""
    if not (place := item.entry.place):
        return ""
    code = place.path.with_suffix(".py")
    return line_defining(item.id, code) or str(place)


def line_defining(name: str, code: Path) -> str:
    lines = code.read_text("utf-8", errors="replace").split("\n") if code.is_file() else []
    defines = re.compile(rf"(?:def|class) {re.escape(name)}\b|{re.escape(name)} *=")
    return next((f"{code}, line {number}" for number, line in enumerate(lines, 1) if defines.match(line)), "")


def template_fault(item: Item, source: str, values: Mapping[str, Any], error: Exception) -> Exception:
    """The error to raise for one that was met while filling `source`."""
    if not item.entry.place:
        return error
    places = (place for place, piece in item.entry.pieces() if piece.strip() and piece in source)
    exact = (place for place, piece in item.entry.pieces() if piece == source)
    place = next(exact, None) or next(places, item.entry.place)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
    line = getattr(error, "lineno", None) or (frames[-1].lineno if frames else None) or 1
    place = replace(place, snippet="".join(source.split("\n")[line - 1 : line]).strip()[:20])
    if isinstance(error, jinja2.TemplateSyntaxError):
        remedy = "A value goes between << and >>. For the sign 'much less than', write $\\ll$."
        return InputError(f"{place}: the template cannot be read: {str(error.message).rstrip('.')}. {remedy}")
    if isinstance(error, jinja2.UndefinedError):
        if name := re.fullmatch(r"'(\w+)' is undefined", str(error)):
            known = nearest(name[1], [each for each in values if each not in ("unit", "words")])
            remedy = f"Put it in the exercise's show={{...}}, or in work={{...}} for the solution alone. {known}"
            return InputError(f"{replace(place, snippet=name[1])}: there is no value '{name[1]}'. {remedy}".rstrip())
        return InputError(f"{place}: {error}. Check the name: `key` has the fields, and `words` the table's words.")
    return InputError(f"{place}: {_cause(error)}")


def formula_problems(item: Item) -> Iterator[str]:
    """Each formula of an own item that cannot be typeset."""
    for place, source in item.entry.pieces():
        yield from formula_problems_at(place, _TEMPLATE.sub(lambda found: "1" if found[0][1] == "<" else "", source))


def formula_problems_at(place: Place, markdown: str) -> Iterator[str]:
    for latex, fault in formula_faults(markdown):
        remedy = "Mend its LaTeX: packages and macros of your own are not available."
        yield f"{replace(place, snippet=latex[:12])}: the formula ${latex}$ cannot be typeset: {fault}. {remedy}"


def _last_own_line(error: Exception, code: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename == str(code):
        return f"{code}, line {error.lineno}"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent == code.parent]
    return f"{own[-1].filename}, line {own[-1].lineno}" if own else ""


def _cause(error: Exception) -> str:
    if isinstance(error, TooLarge):
        return _TOO_LARGE
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    remedy = _remedy(error)
    return (
        f"{type(error).__name__}: {message.rstrip('.')}. {remedy}" if remedy else f"{type(error).__name__}: {message}"
    )


def _remedy(error: Exception) -> str:
    from gabarito import exercises

    name = getattr(error, "name", None) or ""
    if isinstance(error, NameError) and name in exercises.__all__:
        return f"Add `from gabarito.exercises import {name}`."
    if isinstance(error, NameError):
        return "Add `import numpy as np`." if name == "np" else "Define or import it, or mend its spelling."
    if isinstance(error, ModuleNotFoundError):
        return "Install it beside Gabarito. One file of items cannot import another: keep shared code in the same file."
    if isinstance(error, ImportError) and name.startswith("gabarito"):
        return f"`gabarito.exercises` has {', '.join(exercises.__all__)}."
    if isinstance(error, TypeError) and (call := re.match(r"(\w+)\(\) (?:takes|missing|got)", str(error))):
        if call[1] == "exercise":
            return "Write @exercise with no brackets."
        if call[1] in FIGURES:
            return f"It takes {', '.join(inspect.signature(FIGURES[call[1]]).parameters)}."
        if call[1] in exercises.__all__:
            parameters = ", ".join(inspect.signature(getattr(exercises, call[1])).parameters)
            return f"Write @{call[1]}(cases=...). It takes {parameters}."
    if isinstance(error, AttributeError) and type(error.obj).__name__ == "Rng":
        return "`rng` is NumPy's RandomState, with `integers` and `pick` added."
    return ""
