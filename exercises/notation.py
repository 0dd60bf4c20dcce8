"""A course's own symbols, in place of the Greek letters that the shipped texts use."""

import re
from collections.abc import Mapping

from gabarito.exercises.errors import BadValue
from gabarito.templates.causes import nearest
from gabarito.templates.formulas import formula_fault

_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon phi chi "
    "psi omega"
)
_LETTERS = dict(zip(_NAMES.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
_NAME_OF = {letter: name for name, letter in _LETTERS.items()}
_COMMAND = re.compile(rf"\\(?:var)?({'|'.join(_LETTERS)})(?![a-zA-Z])(?=(\s*_)?)")
_SYMBOL = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`)|(?P<template><<.*?>>|<%.*?%>)"
    rf"|{_COMMAND.pattern}|(?<![\w$])(?P<letter>[α-ω])(?![\w$])",
    re.DOTALL,
)
_SUBSCRIPT = re.compile(r"_(?:\{.*\}|\\?\w+)$")


class Notation:
    """`symbols` is the [notation] table: LaTeX for each Greek letter, which may be named in any of three ways."""

    def __init__(self, symbols: Mapping[str, str] | None = None) -> None:
        self._latex = {_name(key): _latex(key, value) for key, value in (symbols or {}).items()}

    def __bool__(self) -> bool:
        return bool(self._latex)

    def apply(self, markdown: str) -> str:
        """Rewrites Markdown, or a template of it. Code stays as it is."""
        return _SYMBOL.sub(self._replaced, markdown) if self else markdown

    def _replaced(self, found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["template"]:
            # A template's own strings have their backslashes doubled.
            return re.sub(rf"\\({_COMMAND.pattern})", self._replaced_in_string, found[0])
        if letter := found["letter"]:
            return f"${self._latex[_NAME_OF[letter]]}$" if _NAME_OF.get(letter) in self._latex else letter
        return self._symbol(found[3], subscripted=bool(found[4])) or found[0]

    def _replaced_in_string(self, found: re.Match[str]) -> str:
        return self._symbol(found[2], subscripted=bool(found[3])).replace("\\", "\\\\") or found[0]

    def _symbol(self, name: str, *, subscripted: bool) -> str:
        """With `err_m` for epsilon, the second round's error is err_2."""
        latex = self._latex.get(name, "")
        return latex and f"{{{_SUBSCRIPT.sub('', latex) if subscripted else latex}}}"


def _name(key: str) -> str:
    name = _NAME_OF.get(key.replace("ϵ", "ε"), key.removeprefix("\\").removeprefix("var"))
    if name not in _LETTERS:
        raise BadValue(f"'{key}' is not a Greek letter. {nearest(name, _LETTERS)}", "notation", key)
    return name


def _latex(key: str, value: str) -> str:
    # A bare word would be set as a product of its letters.
    latex = re.sub(r"^[^\W\d_]{2,}", r"\\text{\g<0>}", value.strip().strip("$"))
    if not latex or re.search(r"[\x00-\x1f'\"]", value) or formula_fault(latex):
        remedy = "Write LaTeX in 'single quotes', as in epsilon = '\\text{err}_m'"
        raise BadValue(f"{value!r} is not a symbol that can be typeset. {remedy}", "notation", key)
    return latex
