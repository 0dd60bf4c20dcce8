"""Finds what a cell gives each typed field. The grader and the notebook's check both read cells through this."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from gabarito.exercises.standalone.answers import QUOTES, Unreadable, parse
from gabarito.exercises.standalone.marks import ANSWER_MARK

Forms = dict[str, dict[str, Any]]
_LONGEST_LINE = 5000
_ASSIGNMENT = re.compile(r"([ \t]*)([^\W\d]\w*)(?:: ?(?:float|int|str|bool|list))?[ \t]*=(?!=)(.*)")
# Colab's form control, as the handout has it.
_CONTROL = re.compile(r"""# ?@param(?: ?\{ ?"?type"?: ?"[a-z]+" ?\}| ?\[""(?:, ?"(?:[^"\\]|\\.)*"){2,}\])?""")
_BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')
_ONE_OF_SEVERAL = re.compile(r"""\w+ ?= ?(?:"[^"]*"[;,]?|'[^']*'[;,]?|[^"'#=;]*;) *(?=[^\W\d]\w* ?=(?!=))""")
_CONVERSION = re.compile(
    r"(?:(?:np\.)?(?:float|float64|int|str|bool|list|eval|round|array|asarray|Fraction)\( ?)*(\w+)"
    r"""(?:\.(?:strip|upper|lower)\(\)|\.replace\(["'],["'], ?["']\.["']\)|(?:, ?\d+)? ?\))*;?"""
)
# A field's name without its `=`, as in `a: 0.25`, `a) T` or `**a** = 0.25`.
_LOOSE_ASSIGNMENT = re.compile(r"[-*` ]*([^\W\d]\w*)[*`]*(?: ?(?:==?|:=?|＝|\)|->)| (?=[\d\"']|-\d)|(?=[\"']))(.*)")
_NO_ANSWER = re.compile(r"(?:from [\w.]+ )?import \w.*|@title.*|[%!]\w.*|gabarito_\w+\(.*|print\([a-z_][\w, ]*\)|\W*")


class FieldLine(NamedTuple):
    name: str  # of what it assigns, in lower case, or empty
    text: str  # the value assigned, or else the whole line, without a comment
    comment: str


class Reading(NamedTuple):
    typed: dict[str, str]  # the fields that are not blank
    stray: list[str]  # text that gives no field its value, and may be meant as an answer

    def needs_marker(self, forms: Forms) -> bool:
        """Whether only a person can tell what was answered: a field has no readable value, and there is stray text."""
        return bool(self.stray) and not all(is_readable(self.typed.get(name, ""), forms[name]) for name in forms)


def is_readable(text: str, form: dict[str, Any]) -> bool:
    try:
        return parse(text, form) is not None
    except Unreadable:
        return False


def read_fields(source: str) -> dict[str, str]:
    """The text after each `name =` in a cell. A blank never replaces an answer; otherwise the last one counts."""
    fields: dict[str, str] = {}
    for line in _lines(source):
        if line.name and (line.text or line.name not in fields):
            fields[line.name] = line.text
    return fields


def read_answer(source: str, forms: Forms) -> Reading:
    """Reads a question's own cell, where a field may also be answered on a damaged line or in a comment."""
    typed: dict[str, str] = {}
    stray: list[tuple[str, str, str]] = []  # the text, the field that it seems meant for, and its value there
    only_field = next(iter(forms)) if len(forms) == 1 else ""
    for name, text, comment in _lines(ANSWER_MARK.sub("", source)):
        if name in forms and text:
            if name in typed and not is_readable(text, forms[name]):
                stray.append((f"{name} = {typed[name]}", "", ""))
            typed[name] = text
        elif name and text:
            stray.append((f"{name} = {text}", "", ""))
        elif (loose := _LOOSE_ASSIGNMENT.match(text)) and loose[1].lower() in forms:
            stray.append((text, loose[1].lower(), _value(loose[2])))
        elif text.lower() not in forms and not _NO_ANSWER.fullmatch(text):
            stray.append((text, only_field, _value(text)))
        if not _NO_ANSWER.fullmatch(comment):
            # An assignment that was commented out may have been withdrawn, and a comment beside other code is about it.
            meant_for = "" if _ASSIGNMENT.match(comment) else name or ("" if text else only_field)
            stray.append((comment, meant_for, _value(comment)))
    for name in forms.keys() - typed.keys():
        values = {value for _, meant_for, value in stray if meant_for == name}
        if len(values) == 1 and is_readable(min(values), forms[name] | {"any_text": False}):
            typed[name] = values.pop()
            stray = [each for each in stray if each[1] != name]
    return Reading(typed, [text for text, _, _ in stray])


def _lines(source: str) -> Iterator[FieldLine]:
    rows = [row for line in textwrap.dedent(source).splitlines() for row in _separated(line[:_LONGEST_LINE])]
    in_block, continued_to = False, 0
    for index, (code, comment, is_control) in enumerate(rows):
        if index < continued_to:
            continue
        match = _ASSIGNMENT.fullmatch(code)
        if code[:1].strip():
            # After a whole assignment, indentation can only be a slip.
            in_block = not match or _is_unfinished(code)
        if not match or (match[1] and in_block and not is_control):
            yield FieldLine("", code.strip(), comment)
            continue
        name, text, continued_to = match[2].lower(), match[3].strip(), index + 1
        for following, _, _ in rows[index + 1 : index + 50]:
            if not _is_unfinished(text) or "=" in following.replace("<=", ""):
                break
            text, continued_to = text.removesuffix("\\") + " " + following.strip(), continued_to + 1
        # `a = float(a)` gives no new answer.
        converted = _CONVERSION.fullmatch(text) if "(" in text else None
        yield FieldLine(name, "" if converted and converted[1].lower() == name else _value(text), comment)


def _separated(line: str) -> Iterator[tuple[str, str, bool]]:
    """Each statement on a line, with its comment and whether it has a form control. Lines get joined by accident."""
    while several := _ONE_OF_SEVERAL.match(line):
        yield several[0].rstrip(" ;,"), "", False
        line = line[several.end() :]
    *controlled, last = _CONTROL.split(line)
    if controlled and not _ASSIGNMENT.match(last):
        yield from ((*_code_and_comment(code, last), True) for code in controlled)
    else:
        yield from ((*_code_and_comment(code, ""), True) for code in controlled)
        yield *_code_and_comment(last, ""), "@param" in line


def _code_and_comment(text: str, more_comment: str) -> tuple[str, str]:
    code = match[0] if (match := _BEFORE_COMMENT.match(text.partition("# @param")[0])) else ""
    return code.rstrip(), f"{text[len(code) :]} {more_comment}".strip(" \t#")


def _is_unfinished(text: str) -> bool:
    unclosed = text.count("[") + text.count("(") > text.count("]") + text.count(")")
    return unclosed or text.endswith("\\") or text.count('"""') == 1


def _value(text: str) -> str:
    value = QUOTES.sub("", text).strip()
    return "" if text in ("None", "...") or not value.strip(";,") else value
