"""A part's marking as plain data, for `practice_answers.js`, which judges by it as `Variant.mark` does."""

import inspect
from typing import Any

import numpy as np

from gabarito.exercises.expected import Accepts, AnyOf, Between
from gabarito.exercises.parts import Numeric, Part, Split, Vector
from gabarito.exercises.standalone import answers
from gabarito.exercises.variants import Variant
from gabarito.templates.recognised import TRUTH_FORM

_KNOWN_COMPARISONS = (Numeric.same, Vector.same, Split.same)
# The parser's tables, for the page's copy of it. JavaScript names a group in a replacement with a dollar sign.
GRAMMAR = {
    "longest": answers.LONGEST_ANSWER,
    "quotes": answers.QUOTES.pattern,
    "patterns": answers.PATTERNS,
    "grouping": answers.GROUPING,
    "notation": [[pattern, replacement.replace("\\", "$")] for pattern, replacement in answers.NOTATION],
}


def rule_of(variant: Variant, name: str) -> dict[str, Any]:
    """`right` lists the targets that earn credit. It is None where only Python can tell."""
    part = variant.parts[name]
    mistakes = [[mistake, _targets(part, wrong) or []] for mistake, wrong in part.mistakes.items()]
    form = part.form(variant.item)
    if "options" in form:  # as pairs, since the last of two alike names wins and a JSON object has no order
        form["options"] = list(form["options"].items())
    rule: dict[str, Any] = {"form": form, "right": _targets(part, part.key), "mistakes": mistakes}
    if isinstance(part, Numeric):
        rule["tolerance"] = float(part.tolerance)
    if part.follows:
        rule["follows"] = list(inspect.signature(part.follows).parameters)
    return rule


def truth_rule(truth: bool) -> dict[str, Any]:
    return {"form": TRUTH_FORM, "right": [truth], "mistakes": []}


def _targets(part: Part, expected: Any) -> list[Any] | None:
    if part.kind == "choice":
        return [option for option in part.options if part.matches(option, expected)]
    if isinstance(expected, Accepts) or type(part).same not in _KNOWN_COMPARISONS or type(part).matches != Part.matches:
        return None
    if isinstance(expected, AnyOf):
        options = [_targets(part, option) for option in expected.options]
        return None if None in options else [target for option in options for target in option or []]
    if isinstance(part, Split):
        return _thresholds(part, *expected)
    if isinstance(expected, Between):
        return [[float(expected.low), float(expected.high)]]
    value = part.value_of(expected)
    # JSON has no NaN, and no typed answer is near one. A number is the interval from itself to itself.
    return [value if isinstance(part, Vector) else [value, value]] if np.isfinite(value).all() else []


def _thresholds(part: Split, feature: str, threshold: float) -> list[Any]:
    """Each [feature, low, high] such that low <= t < high sends the same rows left. None is no bound."""
    left = part.columns[feature] <= threshold
    ranges = []
    for name, column in part.columns.items():
        low = float(column[left].max()) if left.any() else None
        high = None if left.all() else float(column[~left].min())
        if low is None or high is None or low < high:
            ranges.append([name, low, high])
    return ranges
