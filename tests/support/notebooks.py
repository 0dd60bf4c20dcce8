"""Editing notebooks as students do, and grading many such notebooks in one run."""

from gabarito.grader.run.grade import grade_class
from support.courses import EXERCISE_AND_BLOCK, answered, hand_in, make_course, result_of

MIXED = f"""
{EXERCISE_AND_BLOCK}
[[item]]
use = "entropy"
[[item]]
use = "gini"
[[item]]
use = "adaboost_alpha"
[[item]]
use = "true_false"
id = "second_block"
topic = "impurity"
"""
SHORT_LIMITS = 'language = "en"\n[limits]\ncpu_seconds = 0.6\nwall_seconds = 0.5\nmemory_mb = 200\n'


def code(source, **metadata):
    return {"cell_type": "code", "source": source, "metadata": metadata, "outputs": [], "execution_count": None}


def markdown(source, **metadata):
    return {"cell_type": "markdown", "source": source, "metadata": metadata}


def position(notebook, item):
    """Of the item's answer cell."""
    return next(i for i, cell in enumerate(notebook["cells"]) if f"gabarito: answer {item}\n" in cell["source"] + "\n")


def verdicts(result):
    return {item.id: item.verdict for item in result.items}


def item_of(result, id):
    return next(item for item in result.items if item.id == id)


def notice_ids(result):
    return {notice.id for notice in result.notices} | {n.id for item in result.items for n in item.notices}


def grade_scenarios(folder, scenarios, assignment=MIXED, files=None, jobs=1):
    """Each scenario edits a right notebook in place, or returns what to hand in. Gives each scenario's result."""
    course = make_course(folder, assignment, len(scenarios), files={"course.toml": SHORT_LIMITS, **(files or {})})
    students = dict(zip(scenarios, course.roster, strict=True))
    for name, student in students.items():
        notebook = answered(course, student)
        replacement = scenarios[name](notebook)
        hand_in(course, student, notebook if replacement is None else replacement)
    grade_class(course, course.assignment("hw"), jobs=jobs)  # Each judge starts its own interpreters.
    return {name: result_of(course, student) for name, student in students.items()}


def with_answer(item, source):
    def edit(notebook):
        notebook["cells"][position(notebook, item)]["source"] = f"# gabarito: answer {item}\n{source}"

    return edit


def with_cell(source, before=None):
    """Adds a cell just before an item's answer, or at the end."""

    def edit(notebook):
        notebook["cells"].insert(position(notebook, before) if before else len(notebook["cells"]), code(source))

    return edit


def together(*edits):
    def edit(notebook):
        for each in edits:
            each(notebook)

    return edit
