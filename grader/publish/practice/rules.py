"""A part's marking as plain data, for `practice_answers.js`, which judges by it as `Variant.mark` does."""

from typing import Any

from gabarito.exercises.parts import Numeric
from gabarito.exercises.standalone import answers
from gabarito.exercises.targets import targets
from gabarito.exercises.variants import Variant
from gabarito.templates.recognised import TRUTH_FORM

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
    mistakes = [[mistake, targets(part, wrong) or []] for mistake, wrong in part.mistakes.items()]
    form = part.form(variant.item)
    if "options" in form:  # as pairs, since the last of two alike names wins and a JSON object has no order
        form["options"] = list(form["options"].items())
    rule: dict[str, Any] = {"form": form, "right": targets(part, part.key), "mistakes": mistakes}
    if isinstance(part, Numeric):
        rule |= {"tolerance": float(part.tolerance), "floatError": part.float_error}
    if part.follows:
        rule["follows"] = part.followed
    return rule


def truth_rule(truth: bool) -> dict[str, Any]:
    return {"form": TRUTH_FORM, "right": [truth], "mistakes": []}
