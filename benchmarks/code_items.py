"""Grades right and wrong classes for many students, and times a scored model on a large table.

python benchmarks/code_items.py classes [--students 100]
python benchmarks/code_items.py table [--rows 100000]
"""

import argparse
import resource
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from gabarito.grader import grade_class, write_feedback
from support.class_solutions import ARRAYS, LOOPS, WRONG
from support.courses import answered, hand_in, make_course, result_of, submit
from support.notebooks import item_of

CLASSES = ["DecisionTree", "AdaBoost", "GradientBoosting"]
TABLE = """
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from gabarito.exercises import scored_model


def customers(rng, rows=ROWS):
    table = pd.DataFrame(rng.normal(size=(rows, 8)).round(3)).add_prefix("x")
    table["plan"] = rng.choice(["basic", "plus, yearly", 'the "pro"'], rows)
    table["city"] = rng.choice(["São Paulo", "Recife", "Belém", None], rows)
    score = table.x0 * table.x1 + (table.plan == "basic") - (table.city == "Recife") + rng.normal(0, 0.3, rows)
    return table, pd.Series(np.where(score > 0, "leaves", "stays"), name="outcome")


@scored_model(data=customers, metric="accuracy", zero_at=0.6, full_at=0.85)
def churn(X_train, y_train, X_test):
    kinds = {"plan": "category", "city": "category"}
    return HistGradientBoostingClassifier().fit(X_train.astype(kinds), y_train).predict(X_test.astype(kinds))
"""
MODELS = {
    "a constant": "return ['stays'] * len(new)",
    "logistic regression": "return LogisticRegression().fit(pd.get_dummies(X), y).predict(pd.get_dummies(new))",
    "a default forest": "return RandomForestClassifier().fit(pd.get_dummies(X), y).predict(pd.get_dummies(new))",
}
IMPORTS = "from sklearn.ensemble import RandomForestClassifier\nfrom sklearn.linear_model import LogisticRegression"


def classes(folder: str, students: int) -> None:
    """Each right solution is handed in by `students` students, and each wrong one by a twentieth as many."""
    work = [(code, None, None) for code in (LOOPS, ARRAYS) * students]
    work += [(LOOPS.replace(old, new), id, mistake) for id, old, new, mistake in WRONG] * max(students // 20, 1)
    course = make_course(folder, "".join(f'[[item]]\nuse = "{id}"\n' for id in CLASSES), len(work))
    for student, (code, *_) in zip(course.roster, work, strict=True):
        submit(course, student, {CLASSES[0]: code})
    grade_class(course, course.assignment("hw"))
    counts: Counter[str] = Counter()
    for student, (_, wrong, mistake) in zip(course.roster, work, strict=True):
        result = result_of(course, student)
        if not wrong:
            counts.update(f"right class, {item.verdict}" for item in result.items)
            continue
        item = item_of(result, wrong)
        counts[f"wrong class, {'full marks' if item.verdict == 'correct' else 'loses points'}"] += 1
        if mistake:
            counts[f"known mistake, {'named' if mistake in item.mistakes else item.mistakes or 'not named'}"] += 1
    print(*(f"{count:5} {what}" for what, count in sorted(counts.items())), sep="\n")


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.1f} s")


def table(folder: str, rows: int) -> None:
    files = {"items/churn.py": TABLE.replace("ROWS", str(rows)), "items/churn.toml": "[churn.en]\ntitle = 'Churn'\n"}
    files["items/churn.toml"] += "statement = 'Predict the outcome.'"
    with timed("generate"):
        course = make_course(folder, '[[item]]\nuse = "churn"', 1 + len(MODELS), files=files)
    print(f"churn.csv: {(course.handout_folder('hw', 's001') / 'churn.csv').stat().st_size / 1e6:.1f} MB")
    answers = {name: {"churn": f"{IMPORTS}\ndef churn(X, y, new):\n    {body}"} for name, body in MODELS.items()}
    for student, (name, answer) in zip(course.roster, {"the model solution": {}, **answers}.items(), strict=True):
        hand_in(course, student, answered(course, student, answer))
        with timed(f"grade {name}"):
            grade_class(course, course.assignment("hw"), students=[student])
        (item,) = result_of(course, student).items
        print(f"  {item.verdict}, score {item.score:.2f}, {item.task}", *(each.text for each in item.notices))
    with timed("feedback"):
        write_feedback(course, course.assignment("hw"))
    print(f"this process's peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["classes", "table"])
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        classes(temporary, options.students) if options.what == "classes" else table(temporary, options.rows)
