"""Times feedback and the class report, and counts what the report finds in a simulated class with planted faults.

Run: python benchmarks/pages.py [--students 300] [--seed 0] [--no-nbgrader] [--keep DIR]

Honest students are made hard to tell from copiers: each of their slips is the right answer of some random classmate,
and they write `best_split` from a few common building blocks, so that many come out alike by themselves.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
from pathlib import Path

from timing import seconds

from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.course import SECRET_FILE, Course
from gabarito.grader.course.create import create_course
from gabarito.grader.kinds.exercise import ExerciseQuestion
from gabarito.grader.kinds.statements import BlockQuestion
from gabarito.grader.publish.report import analyse
from gabarito.grader.simulation import simulate_class, write_simulated_roster

ASSIGNMENT = """
title = "Trees and boosting"
release_keys = true
item = [
    { use = "split_diagnostic", points = 2 },
    { use = "regression_split", points = 2 },
    { use = "adaboost_first_round", points = 2 },
    { use = "true_false", id = "tf_impurity", topic = "impurity" },
    { use = "true_false", id = "tf_pruning", topic = "pruning" },
    { use = "entropy", points = 2 },
    { use = "adaboost_alpha" },
    { use = "best_split", points = 3 },
]
"""
SLIP_RATE = 0.15
BLOCKS = [
    [
        "def impurity(labels):\n    p = np.bincount(labels) / len(labels)\n    return 1 - np.sum(p**2)",
        "def impurity(labels):\n    _, n = np.unique(labels, return_counts=True)\n"
        "    return 1 - ((n / n.sum()) ** 2).sum()",
        "def impurity(labels):\n    g = 1.0\n    for k in set(labels):\n"
        "        g -= np.mean(labels == k) ** 2\n    return g",
        "impurity = lambda ys: 1 - sum((list(ys).count(k) / len(ys)) ** 2 for k in set(ys))",
    ],
    ["", "X, y = np.asarray(X), np.asarray(y)", "n, d = X.shape", "assert len(X) == len(y)"],
    [
        "found = []\nfor j in range(X.shape[1]):\n    v = np.unique(X[:, j])\n    for t in (v[1:] + v[:-1]) / 2:",
        "found = []\nfor j, column in enumerate(X.T):\n    for t in sorted(set(column))[:-1]:",
        "found = list()\nfor j in range(len(X[0])):\n    v = sorted(set(X[:, j]))\n"
        "    for i in range(len(v) - 1):\n        t = (v[i] + v[i + 1]) / 2",
    ],
    [
        "        mask = X[:, j] <= t\n        a, b = y[mask], y[~mask]",
        "        a = y[X[:, j] <= t]\n        b = y[X[:, j] > t]",
        "        a = np.array([k for x, k in zip(X, y) if x[j] <= t])\n"
        "        b = np.array([k for x, k in zip(X, y) if x[j] > t])",
    ],
    [
        "        q = (len(a) * impurity(a) + len(b) * impurity(b)) / len(y)",
        "        w = len(a) / len(y)\n        q = w * impurity(a) + (1 - w) * impurity(b)",
        "        q = sum(side.size * impurity(side) for side in (a, b))",
    ],
    [
        "        found.append((q, j, t))\nreturn min(found)[1:]",
        "        if not found or q < found[0]:\n            found = [q, j, t]\nreturn found[1], found[2]",
        "        found += [[q, j, t]]\nfound.sort(key=lambda row: row[0])\nq, j, t = found[0]\nreturn j, t",
    ],
]
UNUSUAL = [
    """found, size = (-1, 0, 0), len(y)
for j in range(X.shape[1]):
    order = X[:, j].argsort()
    a = np.eye(y.max() + 1)[y[order]].cumsum(axis=0)
    b, v = a[-1] - a, X[order, j]
    for i in np.flatnonzero(np.diff(v)):
        found = max(found, (a[i] @ a[i] / (i + 1) + b[i] @ b[i] / (size - i - 1), j, v[i]))
return found[1:]""",
    """from collections import Counter
def q(pair):
    tallies = {True: Counter(), False: Counter()}
    for row, k in zip(X.tolist(), y.tolist()):
        tallies[row[pair[0]] <= pair[1]][k] += 1
    if not all(tallies.values()):
        return float("inf")
    return -sum(sum(n * n for n in side.values()) / side.total() for side in tallies.values())
return min({(j, t) for row in X.tolist() for j, t in enumerate(row)}, key=q)""",
    """mask = (X[:, None, :] <= X[None, :, :]).astype(float)
hot = y[:, None] == np.arange(y.max() + 1)
a, b = np.einsum("itj,ik->tjk", mask, hot), np.einsum("itj,ik->tjk", 1 - mask, hot)
with np.errstate(all="ignore"):
    q = (a**2).sum(-1) / a.sum(-1) + (b**2).sum(-1) / b.sum(-1)
i, j = np.unravel_index(np.nanargmax(q), q.shape)
return int(j), float(X[i, j])""",
]


def function(body):
    return "def best_split(X, y):\n" + "\n".join(f"    {line}" for line in body.splitlines() if line)


def disguised(body):
    renamed = re.sub(r"\b(a|b|q|j|t|v|found|mask|impurity)\b", r"my_\1", body)
    return f"# My own solution\nrows = len(y)\n{renamed}"


def rewrite(course, student, question, change):
    """Replaces the source of an answer cell with `change(source)`."""
    path = course.layout.folder("submitted", "hw", student) / "hw.ipynb"
    notebook = json.loads(path.read_text())
    cell = next(cell for cell in notebook["cells"] if cell["id"] == f"{question.id}-answer")
    cell["source"] = change(cell["source"])
    path.write_text(json.dumps(notebook))


def put(course, student, question, answer):
    rewrite(course, student, question, lambda _: question.answer_source(answer))


def vary_honest_work(course, sheets, rng):
    """Returns each student's body of `best_split`."""
    bodies, students = {}, list(sheets)
    for student in students[2:]:
        bodies[student] = "\n".join(map(rng.choice, BLOCKS))
        put(course, student, sheets[student][-1], function(bodies[student]))
        for index, question in enumerate(sheets[student]):
            for name in question.forms() if isinstance(question, ExerciseQuestion) else ():
                if rng.random() < SLIP_RATE:
                    line = f'{name} = "{sheets[rng.choice(students)][index].key()[name]}"'
                    rewrite(course, student, question, lambda source, line=line: f"{source}\n{line}")
    return bodies


def plant(course, rng):
    """Returns the planted pairs by kind, each as (copier, source), and the statement whose key is made wrong."""
    recorded = Sheets(course, course.assignment("hw"))
    sheets = {student: recorded.of(student) for student in course.roster}
    bodies = vary_honest_work(course, sheets, rng)
    chosen = iter(rng.sample(list(bodies), 32))
    planted = {}
    for kind, exercises in {"all three exercises": slice(3), "one exercise": slice(1)}.items():
        planted[kind] = [(next(chosen), next(chosen)) for _ in range(5)]
        for copier, source in planted[kind]:
            for own, theirs in zip(sheets[copier][exercises], sheets[source][exercises], strict=True):
                put(course, copier, own, theirs.key())
    for kind, originals in {"unusual code": UNUSUAL, "ordinary code": [None] * 3}.items():
        planted[kind] = [(next(chosen), next(chosen)) for _ in originals]
        for (copier, source), original in zip(planted[kind], originals, strict=True):
            put(course, source, sheets[source][-1], function(original or bodies[source]))
            put(course, copier, sheets[copier][-1], function(disguised(original or bodies[source])))
    blocks = (q for sheet in sheets.values() for q in sheet if isinstance(q, BlockQuestion) and q.id == "tf_impurity")
    statement = rng.choice(sorted({each.id for block in blocks for each in block.statements}))
    wrong_key = f'topic = "impurity", keys = {{ "{statement}" = {str(statement.endswith("/false")).lower()} }}'
    (course.root / "assignments/hw.toml").write_text(ASSIGNMENT.replace('topic = "impurity"', wrong_key))
    return planted, statement


def print_findings(course, planted, statement):
    findings = analyse(course, course.assignment("hw"))
    flagged = [{each.student, *each.sources} for each in findings.borrowings]
    circles = [set(each.code) for each in findings.likenesses]
    for name, found, kinds in (("typed answers", flagged, list(planted)[:2]), ("code", circles, list(planted)[2:])):
        for kind in kinds:
            hits = sum(any(set(pair) <= circle for circle in found) for pair in planted[kind])
            print(f"copies of {kind}: found {hits} of {len(planted[kind])}")
        pairs = [set(pair) for kind in kinds for pair in planted[kind]]
        print(f"false alarms on {name}: {sum(not any(pair <= circle for pair in pairs) for circle in found)}")
    suspects = {each.id for each in findings.statements if each.suspect}
    print(f"wrong key: {'found' if statement in suspects else 'missed'}")
    print(f"false alarms on keys: {len(suspects - {statement})} of {len(findings.statements) - 1} statements")
    print(f"harder variants, besides the wrong key's: {sum(each.name != statement for each in findings.harder)}")


def measure(folder, options):
    create_course(folder)
    (folder / SECRET_FILE).write_text(f"benchmark {options.seed}")
    write_simulated_roster(folder, options.students)
    (folder / "assignments/hw.toml").write_text(ASSIGNMENT)
    course = Course(folder)
    generate(course, course.assignment("hw"))
    simulate_class(course, course.assignment("hw"))
    planted, statement = plant(course, random.Random(options.seed))
    grading, report = (seconds(course.root, f"gabarito {command} hw") for command in ("grade", "report"))
    print(
        f"{options.students} students\ngrade {grading:.1f} s; report {report:.1f} s, {report / grading:.2f} times that"
    )
    # With our configuration, nbgrader would write our page and not its own.
    (folder / "nbgrader_config.py").write_text("c = get_config()\n")
    stock = seconds(course.root, "nbgrader generate_feedback hw") if options.nbgrader else None
    shutil.rmtree(folder / "feedback", ignore_errors=True)
    ours = seconds(course.root, "gabarito feedback hw")
    print(f"feedback {ours:.1f} s" + (f"; nbgrader {stock:.1f} s, {stock / ours:.1f} times that" if stock else ""))
    print_findings(course, planted, statement)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--students", type=int, default=300, help="at least 34")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-nbgrader", dest="nbgrader", action="store_false", help="skip the slow comparison")
    parser.add_argument("--keep", type=Path, help="build the course here, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.keep or Path(scratch, "course"), options)
