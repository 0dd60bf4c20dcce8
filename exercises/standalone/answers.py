"""Reads typed answers. The text is parsed, never executed."""

import math
import re
import textwrap
import unicodedata
from typing import Any

LONGEST_ANSWER = 1000
_ASSIGNMENT = re.compile(r"([ \t]*)([^\W\d]\w*)[ \t]*=(?!=)(.*)")
_QUOTES = re.compile("[\"'`“”‘’]")
_DECIMAL = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"[≈~]? ?({_DECIMAL})(?: ?/ ?({_DECIMAL}))? ?(%|nats?|bits?)?")
_TRUTHS = dict.fromkeys(("v", "t", "true", "verdadeiro", "verdadeira"), True)
_TRUTHS |= dict.fromkeys(("f", "false", "falso", "falsa"), False)


class Unreadable(ValueError):
    """The text is not blank, and is not an answer of the kind asked for."""


def read_fields(source: str) -> dict[str, str]:
    """The text after each `name =` in a cell. A blank never replaces an answer; otherwise the last one counts."""
    fields: dict[str, str] = {}
    lines = textwrap.dedent(source).splitlines()
    for index, line in enumerate(lines):
        match = _ASSIGNMENT.fullmatch(line)
        if not match or (match[1] and "@param" not in line):
            continue
        text = match[3].partition("#")[0].strip()
        for following in lines[index + 1 : index + 50]:
            if text.count("[") + text.count("(") <= text.count("]") + text.count(")") or "=" in following:
                break
            text += " " + following.partition("#")[0].strip()
        text = "" if text in ("None", "...") else _QUOTES.sub("", text).strip()
        if text or match[2].lower() not in fields:
            fields[match[2].lower()] = text
    return fields


def parse(text: str, form: dict[str, Any]) -> Any:
    """The value of `text`, or None if it is blank. `form` is what a part's `form()` returns."""
    if len(text) > LONGEST_ANSWER:
        raise Unreadable
    text = _simplify(text)
    if not text:
        return None
    if form.get("any_text"):
        return text
    if form["kind"] == "number":
        return _number(text)
    if form["kind"] == "vector":
        return _vector(text, form["length"])
    if form["kind"] == "truth":
        return _option(text, _TRUTHS)
    names = {_simplify(name).rstrip("."): key for key, labels in form["options"].items() for name in (key, *labels)}
    if form["kind"] == "choice":
        return _option(text, names)
    feature, sign, limit = [*re.split("(< ?=|≤|<|⩽)", text, maxsplit=1), "", ""][:3]
    threshold = _number(limit)
    # `x < 5` sends a 5 to the right, and `x <= 5` to the left.
    return _option(feature, names), math.nextafter(threshold, -math.inf) if sign == "<" else threshold


def _simplify(text: str) -> str:
    # Canonical decomposition only: the compatibility form would read "10²" as 102.
    letters = (c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) not in ("Mn", "Cf"))
    return " ".join(_QUOTES.sub("", "".join(letters)).casefold().replace("−", "-").replace("–", "-").split())


def _option(text: str, options: dict[str, Any]) -> Any:
    for name in (text.strip(" ."), text.strip(" .()"), text.replace("_", "").replace(" ", "")):
        if name in options:
            return options[name]
    raise Unreadable


def _number(text: str) -> float:
    match = _NUMBER.fullmatch(re.sub(r"^([-+]) ", r"\1", text.strip(" ()")))
    if not match:
        raise Unreadable
    top, bottom = (float(part.replace(",", ".")) for part in (match[1], match[2] or "1"))
    if bottom == 0 or not math.isfinite(top / bottom):
        raise Unreadable
    return top / bottom / (100 if match[3] == "%" else 1)


def _vector(text: str, length: int) -> list[float]:
    text = re.sub(r" ?/ ?", "/", text.removeprefix("np.array")).replace(" %", "%").strip(" ()[]{},;")
    # From the separator that cannot be a decimal comma to the one that can.
    for separator in (";", ", ", " ", " ?, ?"):
        entries = re.split(separator, text)
        if len(entries) == length:
            return [_number(entry) for entry in entries]
    raise Unreadable
