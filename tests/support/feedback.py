"""A graded class with one student of each sort, and ways to read their feedback pages."""

import re
from html import unescape

from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.run.grade import grade_class
from support.courses import EXERCISE_AND_BLOCK, answered, hand_in, make_course, questions_of, submit

ASSIGNMENT = f"""
title = "Trees"
due = 2026-03-15T23:59:00Z
late.steps = [{{ after_hours = 0, percent = 10 }}]
{EXERCISE_AND_BLOCK}
[[item]]
use = "entropy"
points = 3

[[item]]
use = "grow_tree"
points = 3

[[item]]
use = "essay_error_rate"
"""
RIGHT, MISTAKEN, BLANK, MARKUP, UNREADABLE, ABSENT = (f"s00{number}" for number in range(1, 7))
TAG = "</code></pre><img src=x onerror=alert(1)><script>alert(2)</script>"
BITS = (
    "def entropy(counts):\n    p = np.array([c for c in counts if c]) / sum(counts)\n    return -(p * np.log2(p)).sum()"
)
ONE_LEAF = "def grow_tree(X, y, n_classes, max_depth):\n    return {'counts': np.bincount(y, minlength=n_classes)}"


def graded_course(folder, language):
    course = make_course(folder, ASSIGNMENT, students=6, language=language)
    hand_in(course, RIGHT, answered(course, RIGHT))
    exercise, block, *_ = questions_of(course, MISTAKEN)
    part = exercise.variant.parts["gini_a"]
    flipped = next(option for option in block.fields()[0].options if option != block.key()["a"])
    mistaken = {
        "split_diagnostic": exercise.key()
        | {"gini_a": part.typed(part.mistakes["unweighted"], exercise.item, language)},
        "true_false": block.key() | {"a": flipped},
        "entropy": BITS,
        "grow_tree": ONE_LEAF,
        "essay_error_rate": "It ignores purity.",
    }
    folder = submit(course, MISTAKEN, mistaken).parent
    (folder / "timestamp.txt").write_text("2026-03-16 02:29:00.000000 UTC")
    (folder / "submission_secret.txt").write_text("abc123")
    submit(course, BLANK, {})
    markup = {
        "split_diagnostic": {"err_a": TAG},
        "true_false": {"a": TAG},
        "entropy": f"def entropy(counts):\n    raise ValueError({TAG!r})",
        "grow_tree": f"def grow_tree(X, y, n_classes, max_depth):\n    return {{'label': {TAG!r}, 'counts': [1]}}",
        "essay_error_rate": f"{TAG}\n\n```svg\n<script>alert(3)</script>\n```\n\n[a](javascript:b) {'w' * 99}",
    }
    submit(course, MARKUP, markup)
    hand_in(course, UNREADABLE, b"%PDF-1.7")
    grade_class(course, course.assignment("hw"))
    return course


def publish(course, settings="", tables=""):
    (course.root / "assignments/hw.toml").write_text(f"{settings}\n{ASSIGNMENT}\n{tables}")
    return {path.parts[-3]: path for path in write_feedback(course, course.assignment("hw"))}


def section(path, id):
    return re.search(rf'<section [^>]*id="{id}">(.*?)</section>', path.read_text(), re.DOTALL)[1]


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())
