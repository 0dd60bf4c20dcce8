"""A course's own task that takes and returns DataFrames, from the handout to the feedback."""

import html
import re

import numpy as np
import pandas as pd

from gabarito.grader.kinds.digests import canonical
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli
from support.kernel import printed
from support.notebooks import code

ITEM = """
import pandas as pd
from gabarito.exercises import task

def runs(rng):
    return (pd.DataFrame({"m": list("abaabc"), "acc": rng.uniform(0, 1, 6).round(2)}),)

@task(cases=lambda rng: {"ordinary": [runs(rng) for _ in range(5)]})
def summary(df):
    return df.groupby("m")["acc"].agg(["mean", "std"])
"""
TEXT = """
[summary]
code = 'def summary(df): return df.groupby("m")["acc"].agg(["mean", "std"])'
[summary.en]
title = "Summary"
statement = "The mean and the standard deviation of each model."
solution = "Group, then aggregate."
"""
ANSWERS = {
    "s001": 'def summary(df):\n    return df.groupby("m")["acc"].agg(["std", "mean"])[::-1]',
    "s002": 'def summary(df):\n    return df.groupby("m")["acc"].agg(avg="mean", sd="std")',
}


def test_a_frame_is_judged_by_label_and_shown_as_code_that_runs(tmp_path):
    files = {"items/summary.py": ITEM, "items/summary.toml": TEXT, "course.toml": 'libraries = ["numpy", "pandas"]'}
    course = make_course(tmp_path, '[[item]]\nuse = "summary"', 2, files=files)
    notebooks = {student: answered(course, student, {"summary": source}) for student, source in ANSWERS.items()}
    paths = [hand_in(course, student, notebook) for student, notebook in notebooks.items()]
    for command in ("grade", "feedback"):
        assert run_cli(course, command, "hw").returncode == 0
    assert [result_of(course, student).score for student in ANSWERS] == [1, 0]
    assert run_cli(tmp_path, "check", paths[0]).returncode == 0

    page = next((course.root / "feedback/s002").rglob("*.html")).read_text()
    blocks = [html.unescape(re.sub("<[^>]*>", "", block)) for block in re.findall("<pre.*?</pre>", page, re.DOTALL)]
    examples, call, returned = [block for block in blocks if "pd.DataFrame" in block]
    assert "columns=['avg', 'sd']" in returned and "columns=['mean', 'std']" in examples
    assert examples in questions_of(course, "s002")[0].statement()
    pasted = {"examples": examples, "call": call, "returned": returned}
    cells = notebooks["s001"]["cells"]
    cells += [code(f"globals().pop('pd', None)\n{source}") | {"id": id} for id, source in pasted.items()]
    cells += [code(f"{ANSWERS['s002']}\ngabarito_check('summary')") | {"id": "wrong"}]
    shown = printed(notebooks["s001"], tmp_path)
    assert "✓" in shown["summary-check"] and "✗" not in shown["summary-check"]
    assert "✓" not in shown["wrong"] and "columns=['mean', 'std']" in shown["wrong"]
    assert "mean" in shown["examples"] and "mean" in shown["call"] and "avg" in shown["returned"]


def test_the_digest_of_a_variant_that_shows_a_table_is_as_it_was_handed_out():
    show = {
        "frame": pd.DataFrame({"a": [1, 2], "b": [0.5, np.nan]}, index=["x", "y"]),
        "dates": pd.Series(np.array(["2027-03-01"], "datetime64[us]")),
        "missing": pd.NA,
    }
    recorded = "[['dates', ['<datetime>']], ['frame', [[1.0, 0.5], [2.0, nan]]], ['missing', '<NAType>']]"
    assert canonical(show) == recorded
