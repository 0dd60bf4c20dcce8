"""Parses what it can of a cell, so that a bad line or a pasted log does not cost the definitions around it."""

import ast
import re
import textwrap
from collections.abc import Callable

from gabarito.grader.execute.inside.plain_cells import STATEMENT_START
from gabarito.grader.execute.inside.shell import describe

_UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
_LONGEST_STATEMENT = 30  # in pieces, as when a string or a bracket goes on at the margin
_LONGEST_TRANSLATION = 300  # lines; IPython's time grows with the square of their number
_MAGIC = re.compile(r"(?:^|=)[ \t]*[%!]", re.MULTILINE)
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, RuntimeError)


def parse_cell(source: str, translate: Callable[[str], str]) -> tuple[list[ast.stmt], dict[str, str]]:
    """The statements, and the error of each function that does not parse. `translate` turns magics into Python."""
    try:
        return ast.parse(source).body, {}
    except _UNPARSABLE:
        pass
    try:
        if source.count("\n") < _LONGEST_TRANSLATION or source.lstrip().startswith("%%"):
            return ast.parse(translate(source)).body, {}
    except _UNPARSABLE:
        pass
    pieces = STATEMENT_START.split(textwrap.dedent(source))
    statements, errors, start, line = [], {}, 0, 0
    while start < len(pieces):
        try:
            tree, end = _first_statement(pieces, start, translate)
            statements += ast.increment_lineno(tree, line).body
        except _UNPARSABLE as error:
            end = start + 1
            if function := re.match(r"(?:def|class)\s+(\w+)", pieces[start]):
                errors[function[1]] = describe(error).replace("<unknown>, ", "")
        line += sum(piece.count("\n") for piece in pieces[start:end])
        start = end
    return statements, errors


def _first_statement(pieces: list[str], start: int, translate: Callable[[str], str]) -> tuple[ast.Module, int]:
    """Parses the fewest pieces from `start` that make a statement, and says where they end."""
    errors = []
    for end in range(start + 1, min(start + _LONGEST_STATEMENT, len(pieces)) + 1):
        text = "".join(pieces[start:end])
        try:
            return ast.parse(translate(text) if _MAGIC.search(text) else text), end
        except SyntaxError as error:
            errors.append(error)
            if not pieces[end - 1].startswith("@") and not any(words in error.msg for words in _UNFINISHED):
                break
    raise errors[0]
