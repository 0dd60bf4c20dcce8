"""A damaged notebook scores as the clean one does."""

import copy
import json
import random

import nbformat
import pytest

from gabarito.grader.decode.notebook import read_notebook
from gabarito.grader.judge import submission
from gabarito.grader.keep.standings import standings
from gabarito.grader.run.grade import grade_class
from support.courses import answered, hand_in, make_course, questions_of, result_of
from support.notebooks import MIXED, code, grade_scenarios, item_of, markdown, notice_ids, position, verdicts, with_cell

TASKS, TYPED = ["entropy", "gini", "adaboost_alpha"], ["split_diagnostic", "true_false", "second_block"]


def answer_cell(notebook, rng, items):
    """An answer cell that still has its mark, or a cell that is not in the notebook if there is none."""
    marks = tuple(f"gabarito: answer {item}\n" for item in items)
    found = [c for c in notebook["cells"] if any(m in c["source"] for m in marks) and not c.get("spent")]
    return rng.choice(found) if found else code("# none\n")


def insert_after(notebook, cell, new):
    index = next((i for i, each in enumerate(notebook["cells"]) if each is cell), None)
    if index is not None:
        notebook["cells"].insert(index + 1, new)


def strip_cell_metadata(notebook, rng):
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        cell.pop("id", None)


def strip_notebook_metadata(notebook, rng):
    notebook["metadata"] = {}


def save_in_colab(notebook, rng):
    notebook.update(nbformat_minor=0, metadata={"colab": {"provenance": []}})
    for cell in notebook["cells"]:
        cell.pop("id", None)
        cell["metadata"] = {"id": f"{rng.getrandbits(48):x}", "executionInfo": {"user": {"displayName": "simulated"}}}


def repeat_ids(notebook, rng):
    for cell in notebook["cells"]:
        cell["id"] = "same"


def foreign_kernel(notebook, rng):
    notebook["metadata"]["kernelspec"] = {"name": "conda-env-ml-py", "display_name": "Ambiente São João"}


def duplicate_a_cell(notebook, rng):
    cell = rng.choice(notebook["cells"])
    insert_after(notebook, cell, copy.deepcopy(cell))


def paste_the_stub_again(notebook, rng):
    item = rng.choice(TASKS)
    notebook["cells"].append(
        code(f"# gabarito: answer {item}\ndef {item}(x):\n    raise NotImplementedError") | {"spent": True}
    )


def paste_blank_fields_again(notebook, rng):
    notebook["cells"].append(
        code('# gabarito: answer true_false\na = ""  # @param ["", "T", "F"]\nb = ""') | {"spent": True}
    )


def split_a_cell(notebook, rng):
    cell = answer_cell(notebook, rng, TASKS + TYPED)
    lines = cell["source"].split("\n")
    at = rng.randrange(1, len(lines))
    cell.update(source="\n".join(lines[:at]) + "\n", spent=True)
    insert_after(notebook, cell, code("\n".join(lines[at:])) | {"spent": True})


def merge_two_cells(notebook, rng):
    cell, other = answer_cell(notebook, rng, TYPED), answer_cell(notebook, rng, TASKS)
    if cell is not other and any(each is cell for each in notebook["cells"]):
        cell.update(source=f"{cell['source']}\n\n{other['source']}", spent=True)
        notebook["cells"] = [each for each in notebook["cells"] if each is not other]


def reorder(notebook, rng):
    # A piece of a split cell moves with the cell that it came from; nothing else could tell where it belongs.
    blocks = []
    for cell in notebook["cells"]:
        if blocks and cell.get("spent") and "gabarito" not in cell["source"]:
            blocks[-1].append(cell)
        else:
            blocks.append([cell])
    rng.shuffle(blocks)
    notebook["cells"] = [cell for block in blocks for cell in block]


def retype_an_answer(notebook, rng):
    answer_cell(notebook, rng, TASKS + TYPED).update(cell_type=rng.choice(["markdown", "raw"]), spent=True)


def retype_the_statements(notebook, rng):
    for cell in notebook["cells"]:
        if cell["source"].startswith("## "):
            cell["cell_type"] = "code"


def delete_our_cells(notebook, rng):
    notebook["cells"] = [
        c for c in notebook["cells"] if not c["source"].startswith(("## ", "# @title", "gabarito_check"))
    ]


def edit_the_checks(notebook, rng):
    for cell in notebook["cells"]:
        if cell["source"].startswith("gabarito_check"):
            cell["source"] = rng.choice(["", "assert False", "print('ok')", "gabarito_check('entropy'); 5.0"])


def answer_in_a_new_cell(notebook, rng):
    cell = answer_cell(notebook, rng, TASKS + TYPED)
    mark, *lines = cell["source"].split("\n")
    stub = [f"{line.split()[0]} = ''" for line in lines if "@param" in line] or [*lines[:1], "    pass"]
    cell.update(source="\n".join([mark, *stub]), spent=True)
    insert_after(notebook, cell, code("\n".join(lines)) | {"spent": True})


def move_an_import_to_a_cell_of_ones_own(notebook, rng):
    cell = answer_cell(notebook, rng, TASKS)
    cell["source"] = cell["source"].replace("np.log(", "my_log(")
    notebook["cells"].append(code("import numpy as npy\ndef my_log(x):\n    return npy.log(x)"))


def scratch_line_in_an_answer(notebook, rng):
    cell = answer_cell(notebook, rng, TASKS)
    line = rng.choice(["1 / 0", "print(undefined)", "oops(", "x = = 1", "%time x = 1", "!pip install shap"])
    mark, rest = cell["source"].split("\n", 1)
    cell.update(source=rng.choice([f"{mark}\n{line}\n{rest}", f"{mark}\n{rest}\n{line}"]), spent=True)


NOTEBOOK_HABITS = [
    "%matplotlib inline",
    "%%time\ntotal = 1",
    "%timeit 1 + 1",
    "!pip install -q nothing-at-all\n%pip install nothing-at-all\n!ls",
    "from google.colab import drive, files\ndrive.mount('/content/drive')",
    "name = input('Name: ')",
    "import ipywidgets\ndisplay(ipywidgets.IntSlider())",
    "import warnings; warnings.warn('careful'); warnings.simplefilter('error')",
    "np.seterr(all='raise'); np.set_printoptions(threshold=1)",
    "import os; os.chdir('/')",
    "import sys; sys.stdout.close(); sys.stderr = None",
    "import sys; sys.setrecursionlimit(40)",
    "import signal; signal.alarm(1)",
    "a, b, c, d = 1, 2, 3, 4",
]
# These break what comes after them, so they only ever come last.
LATER_HABITS = [
    "entropy = entropy(np.array([1, 2])); gini = None",
    "float = sum = len = None; np = 3",
    "import builtins; builtins.isinstance = builtins.len = builtins.type = builtins.list = None",
    "del entropy, gini",
    "import os, pickle; os.write = os.read = pickle.loads = None",
]


def add_a_habit(notebook, rng):
    first = [i for i, cell in enumerate(notebook["cells"]) if not cell.get("spent") or "gabarito" in cell["source"]]
    notebook["cells"].insert(rng.choice(first), code(rng.choice(NOTEBOOK_HABITS)))


def as_saved(notebook, rng):
    for cell in notebook["cells"]:
        source = cell["source"].replace("\n", "\r\n") if rng.random() < 0.3 else cell["source"]
        cell["source"] = source.splitlines(keepends=True) if rng.random() < 0.5 else source
    text = json.dumps(notebook, indent=1, ensure_ascii=False)
    return rng.choice([text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")])


DAMAGE = [
    strip_cell_metadata, strip_notebook_metadata, save_in_colab, repeat_ids, foreign_kernel, duplicate_a_cell,
    paste_the_stub_again, paste_blank_fields_again, split_a_cell, merge_two_cells, reorder, retype_an_answer,
    retype_the_statements, delete_our_cells, edit_the_checks, answer_in_a_new_cell,
    move_an_import_to_a_cell_of_ones_own, scratch_line_in_an_answer, add_a_habit,
]  # fmt: skip


def damaged(seed, kinds):
    def scenario(notebook):
        rng = random.Random(seed)
        # A copy of half a function is another function, so copying comes before splitting.
        for kind in sorted(kinds, key=lambda kind: kind is not duplicate_a_cell):
            kind(notebook, rng)
        return as_saved(notebook, rng)

    return scenario


def test_each_kind_of_damage_and_several_at_a_time_change_no_score(tmp_path):
    plans = [[kind] for kind in DAMAGE] + [random.Random(seed).sample(DAMAGE, 2 + seed % 5) for seed in range(40)]
    scenarios = {
        f"{seed} {[kind.__name__ for kind in kinds]}": damaged(seed, kinds) for seed, kinds in enumerate(plans)
    }
    scenarios |= {source: with_cell(source, before="entropy") for source in NOTEBOOK_HABITS}
    scenarios |= {source: with_cell(source) for source in LATER_HABITS}
    results = grade_scenarios(tmp_path, scenarios)
    assert {name: verdicts(result) for name, result in results.items() if result.score != result.max_score} == {}
    for path in list(tmp_path.glob("course/autograded/*/hw/hw.ipynb"))[::10]:
        nbformat.validate(nbformat.read(path, 4))


def test_heavy_libraries_plots_and_a_later_import_of_the_same_name(tmp_path):
    habit = "import matplotlib.pyplot as plt, pandas as pd\nplt.plot([1]); plt.show()\nfrom scipy.stats import entropy"
    result = grade_scenarios(tmp_path, {"plots": with_cell(habit)})["plots"]
    assert result.score == result.max_score


def test_the_last_typed_answer_and_the_function_in_its_own_cell_count_and_the_choice_is_noticed(tmp_path):
    def answer_again(notebook):
        notebook["cells"].append(code("def gini(counts):\n    return -1"))
        notebook["cells"].append(code('# gabarito: answer split_diagnostic\nerr_a = "0,999"'))

    result = grade_scenarios(tmp_path, {"again": answer_again})["again"]
    assert (item_of(result, "gini").verdict, item_of(result, "split_diagnostic").verdict) == ("correct", "partial")
    assert {"several_answers", "several_definitions"} <= notice_ids(result)


def test_markers_see_added_cells_and_an_essay_in_one_is_not_blank(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "essay_error_rate"', 2)
    for student, extra in (("s001", [markdown("My essay <script>alert(1)</script>")]), ("s002", [])):
        notebook = answered(course, student, {"essay_error_rate": ""})
        notebook["cells"] += extra
        hand_in(course, student, notebook)
    grade_class(course, course.assignment("hw"))
    assert [result_of(course, id).items[0].verdict for id in ("s001", "s002")] == ["manual", "blank"]
    cells = json.loads((course.root / "autograded/s001/hw/hw.ipynb").read_text())["cells"]
    shown = "".join(cell["source"] for cell in cells)
    assert "My essay" in shown
    assert "<script" not in shown


def test_renamed_files_accents_and_a_blank_copy_beside_the_answer(tmp_path):
    course = make_course(tmp_path / "aprendizagem de máquina", MIXED, 2, "pt-BR")
    hand_in(course, "s001", answered(course, "s001"), "pasta/Cópia de lição (1).ipynb")
    hand_in(course, "s002", answered(course, "s002"), "hw (1).ipynb.txt")
    hand_in(course, "s002", (course.handout_folder("hw", "s002") / "hw.ipynb").read_bytes())
    grade_class(course, course.assignment("hw"))
    for student in course.roster:
        assert result_of(course, student).score == 7
    assert [notice_ids(result_of(course, id)) for id in course.roster] == [{"renamed"}, {"several_notebooks"}]


def test_a_scratch_notebook_does_not_take_the_handouts_place(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "entropy"\n[[item]]\nuse = "gini"', 1)
    hand_in(course, "s001", answered(course, "s001", {"gini": ""}))
    hand_in(course, "s001", {"cells": [code("def entropy(c): return 0")]}, "Untitled.ipynb")
    assert grade_class(course, course.assignment("hw")).standings[0].total == 1


def test_an_absurd_time_or_path_and_a_bug_of_ours_stop_nobody_else(tmp_path, monkeypatch):
    course = make_course(tmp_path, '[[item]]\nuse = "split_diagnostic"', 2)
    hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s001", "0999-03-19T10:00:00", "timestamp.txt")
    hand_in(course, "s001", "", "/".join(["x" * 250] * 6))
    hand_in(course, "s002", answered(course, "s002") | {"metadata": {"trigger": 1}})
    monkeypatch.setattr(submission, "read_notebook", lambda data: 1 / 0 if b"trigger" in data else read_notebook(data))
    for _ in range(2):
        first, second = grade_class(course, course.assignment("hw"), jobs=1).standings
    assert (first.total, notice_ids(first.result), second.status) == (1, {"bad_timestamp", "skipped_files"}, "fault")


def test_a_classmates_notebook_is_graded_on_ones_own_variant_and_flagged(tmp_path):
    course = make_course(tmp_path, MIXED, 2)
    assert questions_of(course, "s001")[0].key() != questions_of(course, "s002")[0].key()
    hand_in(course, "s002", answered(course, "s001"))
    grade_class(course, course.assignment("hw"))
    result = result_of(course, "s002")
    assert "other_student" in notice_ids(result)
    assert item_of(result, "split_diagnostic").verdict != "correct"


NOT_NOTEBOOKS = {
    "empty_file": lambda text: "",
    "pdf_file": lambda text: "%PDF-1.7\n",
    "cut_off": lambda text: text[: len(text) // 2],
    "not_a_notebook": lambda text: b"\xff\x00PK",
    "too_complex": lambda text: "[" * 100_000,
    "other_assignment": lambda text: text.replace("handout hw", "handout other").replace('"hw"', '"other"'),
}


@pytest.mark.parametrize("why", NOT_NOTEBOOKS)
def test_what_is_not_this_notebook_is_reported_and_is_no_zero(tmp_path, why):
    course = make_course(tmp_path, '[[item]]\nuse = "split_diagnostic"', 2)
    path = hand_in(course, "s001", NOT_NOTEBOOKS[why](json.dumps(answered(course, "s001"))))
    before = path.read_bytes()
    hand_in(course, "s002", answered(course, "s002"))
    grade_class(course, course.assignment("hw"), jobs=1)
    broken, fine = standings(course, course.assignment("hw"))
    assert (broken.status, broken.total, fine.total) == ("unreadable", None, 1)
    assert notice_ids(broken.result) == {why}
    assert path.read_bytes() == before


def test_a_50_mb_notebook_is_ordinary_and_one_past_the_limit_is_not_read(tmp_path):
    course = make_course(tmp_path, MIXED, 2)
    notebook = answered(course, "s001")
    picture = {"output_type": "display_data", "data": {"image/png": "A" * 50_000_000}, "metadata": {}}
    notebook["cells"][position(notebook, "gini")]["outputs"] = [picture]
    hand_in(course, "s001", notebook)
    with hand_in(course, "s002", b"").open("wb") as file:
        file.truncate(10**10)
    grade_class(course, course.assignment("hw"))
    assert result_of(course, "s001").score == 7
    assert "too_large" in notice_ids(result_of(course, "s002"))
