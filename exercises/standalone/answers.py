"""Reads one typed answer. The text is parsed, never executed.

The practice site gets `PATTERNS`, `NOTATION` and `GROUPING` as they are, so they use only what Python's and
JavaScript's regular expressions share. `practice_answers.js` repeats the functions.
"""

import contextlib
import itertools
import math
import re
import unicodedata
from typing import Any

LONGEST_ANSWER = 1000
QUOTES = re.compile("[\"'`“”‘’„«»]")
# Handouts from version 0.1.0 do not list these words in their forms.
TRUTHS = dict.fromkeys(("v", "t", "true", "verdadeiro", "verdadeira", "verdade"), True)
TRUTHS |= dict.fromkeys(("f", "false", "falso", "falsa"), False)

_DIGITS = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_DECIMAL = rf"[-+]?{_DIGITS}(?:e[-+]?\d+)?"
PATTERNS = {
    "number": rf"^(?:({_DECIMAL})(?:/({_DECIMAL}))?|([-+]?)(?:({_DIGITS})x)?10\^([-+]?\d+)) ?(%|nats?|bits?)?$",
    # What names an answer, as in `G(A) = 0.25` or `Answer: B`.
    "label": r"^([a-zα-ω\\][a-zα-ω\d_{}\\₀-₉]*(?:\([^()]*\))?)? ?(?:==?|:=?|≈|~) ?",
    "lead_in": r"^(?:[a-z]\)|option|letter|opcao|alternativa|letra) ",
}
# Other ways to write the same thing, replaced in this order. What is dropped leaves a space, and a fraction keeps its
# brackets, so that two numbers never run together into a third.
NOTATION = [
    (r"\\begin\{[pb]?matrix\}|\\end\{[pb]?matrix\}|\\left|\\right", " "),
    (r"\\\\|&", ";"),
    (r"(?<![a-z])(?:r|us) ?\\?\$|[€£]|(?<=[\d ])(?:reais|real|dolar(?:es)?|dollars?|euros?)(?![a-z])", " "),
    (r"\\[,;! ()\[\]]|\$|^\*+|\*+(?=\.?$)", " "),
    (r"\{,\}", ","),
    (r"\\%", "%"),
    (r"\\(?:text|mathrm|mathbf|textbf)\{([^{}]*)\}", r" \1 "),
    (rf"\\[dt]?frac ?\{{ ?({_DECIMAL}) ?\}} ?\{{ ?({_DECIMAL}) ?\}}", r"(\1/\2)"),
    (r"\\[dt]?frac ?(\d)(\d)", r"(\1/\2)"),
    (r"\\boxed|(?:np\.|numpy\.)?(?:array|float(?:32|64)?|int(?:32|64))(?= ?[(\[])", " "),
    (r"\\approx|[≅≃]|~=|^(?:about|approximately|aproximadamente|cerca de|app?rox\.?) ", "≈"),
    (r"\\le(?:qslant|q)?(?![a-z])|< ?=|=<|[⩽≦]", "≤"),
    (r"\\ge(?:qslant|q)?(?![a-z])|> ?=|[⩾≧]", "≥"),
    (r" +", " "),
    (r"10 ?(?:\^|\*\*) ?(?:\{([-+]?\d+)\}|\(([-+]?\d+)\)|([-+]?\d+))", r"10^\1\2\3"),
    (r" ?(?:[x×*·⋅]|\\times|\\cdot) ?10\^", "x10^"),
    (r" ?[/⁄∕÷] ?", "/"),
    (r" %", "%"),
]
# Numbers in which a character can only be there to group the digits, so it is dropped. `1.234` is not among them.
GROUPING = [
    (r"^[-+]?[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})$", "."),
    (r"^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})$", ","),
    (r"^[-+]?(?:[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?|0[.,] \d+|\d+[.,] 0\d+)$", " "),
]
_NUMBER, _LABEL, _LEAD_IN = (re.compile(PATTERNS[name]) for name in ("number", "label", "lead_in"))
_REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in NOTATION]
# A point or a comma in front may be a decimal separator, so it stays.
_OPENING, _CLOSING = " ()[]{};≈~", " ()[]{}.,;?…"


class Unreadable(ValueError):
    """The text is not blank, and is not an answer of the kind asked for."""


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
        return _result(_plain_notation(text))
    if form["kind"] == "vector":
        return _vector(_plain_notation(text), form["length"])
    if form["kind"] == "truth":
        return _option(text, form.get("words", TRUTHS))
    names = {_simplify(name).rstrip("."): key for key, labels in form["options"].items() for name in (key, *labels)}
    return _option(text, names) if form["kind"] == "choice" else _split(_plain_notation(text), names)


def _simplify(text: str) -> str:
    if not text.isascii():
        # The compatibility form of the whole text would read "10²" as 102.
        text = "".join(map(_plain_character, unicodedata.normalize("NFD", text)))
    return " ".join(QUOTES.sub("", text).casefold().split())


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    # The stroke through "≠" is a combining mark too, and dropping it would reverse the meaning.
    if category in ("Mn", "Cf") and character != "\u0338":
        return ""
    if category == "Nd":
        return str(int(character))
    if character in "−‐‑‒–—﹣":
        return "-"
    return unicodedata.normalize("NFKC", character) if "！" <= character <= "～" else character


def _plain_notation(text: str) -> str:
    if not text.strip("0123456789.,-"):  # Most answers are plain already.
        return text
    if not text.isascii():
        text = re.sub("[¼-¾⅐-⅞]", lambda found: f"({unicodedata.normalize('NFKC', found[0])})", text)
        text = re.sub(
            "([x×*·⋅] ?10)([⁺⁻]?[⁰¹²³⁴-⁹]+)",
            lambda found: f"{found[1]}^{_simplify(unicodedata.normalize('NFKC', found[2]))}",
            text,
        )
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip(" ")


def _bare(text: str) -> str:
    return text.lstrip(_OPENING).rstrip(_CLOSING)


def _ungrouped(text: str) -> str:
    return next((text.replace(mark, "") for pattern, mark in GROUPING if re.match(pattern, text)), text)


def _number(text: str) -> float:
    text = re.sub(r"^([-+]) ?\(?", r"\1", _bare(text))
    match = _NUMBER.match(text) or _NUMBER.match(_ungrouped(text))
    if not match:
        raise Unreadable
    written = match[1] or f"{match[3]}{match[4] or 1}e{match[5]}"
    top, bottom = (float(part.replace(",", ".")) for part in (written, match[2] or "1"))
    if bottom == 0 or not math.isfinite(top / bottom):
        raise Unreadable
    return top / bottom / (100 if match[6] == "%" else 1)


def _result(text: str) -> float:
    """The number that ends a chain such as `G = 1/3 ≈ 0.333`, in which every step must say the same."""
    steps = re.split("[=≈]", _LABEL.sub("", text).lstrip(_OPENING))
    for step, following in itertools.pairwise(steps):
        decimals = re.search(r"[.,](\d+)", following)
        rounding = float(f"1e-{len(decimals[1])}") if decimals and "/" in step else 0
        if abs(_number(step) - _number(following)) > max(rounding, 1e-12):
            raise Unreadable
    return _number(steps[-1])


def _vector(text: str, length: int) -> list[float]:
    text = _bare(_LABEL.sub("", text))
    # From the separator that cannot be a decimal comma to the one that can.
    for separator in (";", ", ", " ", " ?, ?"):
        entries = re.split(f",? (?:and|e) |{separator}", text)
        if len(entries) == length:
            return [_number(entry) for entry in entries]
    raise Unreadable


def _split(text: str, names: dict[str, str]) -> tuple[str, float]:
    pieces = re.split("([≤<≥>])", text)
    if len(pieces) != 3:
        raise Unreadable
    feature, sign, limit = pieces if pieces[1] in "≤<" else pieces[::-1]
    threshold = _number(limit)
    # `x < 5` sends a 5 to the right, and `x <= 5` to the left.
    return _option(feature, names), math.nextafter(threshold, -math.inf) if sign in "<>" else threshold


def _option(text: str, options: dict[str, Any]) -> Any:
    if (exact := text.rstrip(" .")) in options:
        return options[exact]
    text = _plain_notation(text)
    fitting = _fitting(text, options) or _fitting(_LEAD_IN.sub("", text), options)
    # In `A = B`, where both are options, A is no label.
    if not fitting and (label := _LABEL.match(text)) and not _fitting(label[1] or "", options):
        fitting = _fitting(text[label.end() :], options)
    if len(fitting) != 1:
        raise Unreadable
    return fitting.pop()


def _fitting(text: str, options: dict[str, Any]) -> set[Any]:
    wanted = _essence(text)
    return {key for name, key in options.items() if wanted != "" and _essence(_plain_notation(name)) == wanted}


def _essence(name: str) -> str | float:
    """What is left of an option's name without punctuation, spacing and the way that a number is written."""
    with contextlib.suppress(Unreadable):
        return _number(name)
    lowered = re.sub("[₀-₉]", lambda found: unicodedata.normalize("NFKC", found[0]), name.rstrip("!"))
    return re.sub("[_ {}]", "", _bare(lowered).lstrip("."))
