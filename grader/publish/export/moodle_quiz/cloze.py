"""Gaps in the syntax of Moodle's cloze questions, as in `{2:NUMERICAL:%100%0.693:0.001~%0%1:0.001#feedback}`."""

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction

from gabarito.exercises.gaps import Gap, Outcome, Range
from gabarito.grader.publish.export.moodle_quiz.html import plain_text, to_feedback

_SYNTAX = re.compile(r"[&{}~#\\]")
# Moodle makes a box as wide as its longest answer, which would tell 0 from -1 or 0.5 from 1/3. No other is longer.
_WIDEST = Outcome(Range(-1.2345678901234e99, -1.2345678901234e99), 0)


def whole_weights(gaps: Sequence[Gap], points: float) -> list[int]:
    """A gap's weight must be whole. Moodle takes their sum for the default mark, so it is `points` if it can be."""
    fractions = [Fraction(gap.weight).limit_denominator(10_000) for gap in gaps]
    shares = [each / sum(fractions) for each in fractions]
    total = math.lcm(*(share.denominator for share in shares))
    if points and points % total == 0:
        total = int(points)
    return [int(share * total) for share in shares]


def cloze(gap: Gap, weight: int, tell: Callable[[Sequence[str]], str]) -> str:
    """`tell` gives the Markdown for a student who made those mistakes."""
    is_box = isinstance(gap.outcomes[0].answer, Range)
    kind, outcomes = ("NUMERICAL", [*gap.outcomes, _WIDEST]) if is_box else ("MULTICHOICE", gap.outcomes)
    return f"{{{weight}:{kind}:{'~'.join(_alternative(each, tell(each.mistakes)) for each in outcomes)}}}"


def _alternative(outcome: Outcome, feedback: str) -> str:
    if isinstance(outcome.answer, Range):
        low, high = outcome.answer
        # Always with a dot, which Moodle imports alike in every language. It stores 14 digits.
        answer = f"{(low + high) / 2:.14g}:{(high - low) / 2:.14g}"
    else:
        answer = _escaped(plain_text(outcome.answer))
    return f"%{outcome.share * 100:g}%{answer}" + (f"#{_escaped(to_feedback(feedback))}" if feedback else "")


def _escaped(html: str) -> str:
    """Moodle decodes the entities in a gap once, and then drops a backslash that stands before a brace or a hash."""
    doubled = re.sub(r"\\(?=[}#])", r"\\\\", html)
    return _SYNTAX.sub(lambda found: "&amp;" if found[0] == "&" else f"&#{ord(found[0])};", doubled)
