"""Simulated essays on `essay_error_rate`. Most differ, and some say much the same."""

import random

from gabarito.grader import grade_class, standing
from support.courses import answered, hand_in

ESSAY = "essay_error_rate"
ESSAYS = f'[[item]]\nuse = "split_diagnostic"\n[[item]]\nuse = "{ESSAY}"\npoints = 2\n'
_PARTS = [
    [
        r"The error rate $\min(p, 1-p)$ is piecewise linear, so it only moves when a child's majority class changes. "
        r"Gini, $2p(1-p)$, and entropy are strictly concave, and reward any split that makes the children differ.",
        "Entropy and Gini react to every change in the class proportions, while the error rate ignores a split that "
        "keeps the same majority on both sides.",
        "The error rate is harder to compute than the Gini index, so libraries avoid it.",
    ],
    [
        "Take a node with 80 positives and 20 negatives, and split it like this:\n\n"
        "| child | positives | negatives | error | Gini |\n|---|---|---|---|---|\n"
        "| left | 40 | 0 | 0 | 0 |\n| right | 40 | 20 | 1/3 | 4/9 |\n\n"
        r"The weighted error stays at $0.6 \cdot \frac{1}{3} = 0.2$, but Gini falls: "
        r"$$0.32 \;\to\; 0.6 \cdot \frac{4}{9} \approx 0.267$$",
        r"For example, $(8, 2) \to (4, 0), (4, 2)$ has 2 errors before and after, though one child is pure.",
        "I think that this can be seen in many data sets.",
    ],
    [
        "It is still the right measure for pruning, where we care about the mistakes on held-out data.",
        "So a tree that is grown on it stops too early.",
    ],
]


def essay(number):
    pick = random.Random(number).choice
    return "\n\n".join([*(pick(part) for part in _PARTS), f"I checked it on a tree with {number + 2} leaves."])


def standing_of(course, student, item=ESSAY, assignment="hw"):
    return next(
        each for each in standing(course, course.assignment(assignment), student).items if each.result.id == item
    )


def rewrite(course, student, text):
    hand_in(course, student, answered(course, student, {ESSAY: text}))
    grade_class(course, course.assignment("hw"), jobs=1)
