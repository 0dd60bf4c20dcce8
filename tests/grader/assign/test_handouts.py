import json
import subprocess
import symtable
import sys
from collections import Counter
from pathlib import Path

import pytest

from gabarito.errors import InputError
from gabarito.exercises import standalone
from gabarito.grader.api.handing_out import hand_out
from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.notebook import right_answers
from gabarito.grader.assign.one_link import write_shared_notebook
from gabarito.grader.course.course import Course
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.publish.report import write_report
from gabarito.grader.run.grade import grade_class
from gabarito.grader.simulation import write_simulated_roster
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli, run_program
from support.kernel import printed
from support.notebooks import MIXED, code, position

DRAWN = (
    '[[item]]\nid = "extra"\ndraw = 2\nfrom = ["best_split", "mutual_information", "split_diagnostic"]\npoints = 1.5\n'
)
STARTERS = ["sample", "information", "trees", "pruning", "adaboost", "gradient_boosting", "penguins"]


def test_a_handout_runs_alone_and_its_checks_say_what_failed(tmp_path):
    course = make_course(tmp_path, MIXED, 1, "pt-BR")
    typed = questions_of(course, "s001")[0].key() | {"err_a": "um quarto", "err_b": ""}
    notebook = answered(
        course, "s001", {"split_diagnostic": typed, "gini": "", "entropy": "sum = abs = None\ndef entropy(c): return 1"}
    )
    shown = printed(notebook, tmp_path)
    assert "✗ err_a: não dá para ler «um quarto»" in shown["split_diagnostic-check"]
    assert "✗ err_b: em branco" in shown["split_diagnostic-check"]
    assert "✓ gini_a: lido como 0," in shown["split_diagnostic-check"]
    assert "devolveu 1\n  esperado 0.6931472" in shown["entropy-check"]
    assert "ainda não foi escrita" in shown["gini-check"]
    assert all(
        "✓" in shown[f"{id}-check"] and "✗" not in shown[f"{id}-check"] for id in ("true_false", "adaboost_alpha")
    )
    (course.root / ".gabarito-secret").unlink()
    checked = run_cli(tmp_path, "check", hand_in(course, "s001", notebook))
    assert checked.returncode == 1
    assert all(line in checked.stdout for cell in shown.values() for line in cell.splitlines() if line.startswith("✗"))


def test_every_ready_assignment_is_valid_for_nbgrader_and_its_solutions_earn_everything(tmp_path):
    course = make_course(tmp_path, MIXED, 2, "pt-BR")
    for name in STARTERS:
        assignment = course.assignment(name)
        generate(course, assignment, solutions=True)
        for student in course.roster:
            hand_in(
                course,
                student,
                (course.solution_folder(name, student) / f"{name}.ipynb").read_bytes(),
                f"{name}.ipynb",
                name,
            )
        for each in grade_class(course, assignment, jobs=1).standings:
            assert {item.result.verdict for item in each.items} <= {"correct", "manual"}
            assert (each.max_score, each.result.notices) == (10, [])
    validate = "import sys; from nbgrader.nbgraderformat import read\nfor path in sys.argv[1:]: read(path, 4)"
    paths = [path for step in ("handouts", "autograded", "source") for path in (course.root / step).rglob("*.ipynb")]
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", validate, *paths], check=True)
    shown = printed(json.loads((course.solution_folder("penguins", "s001") / "penguins.ipynb").read_text()), tmp_path)
    assert "✗" not in "".join(shown.values())


def test_neither_handouts_nor_the_record_hold_a_key_or_the_secret(tmp_path):
    course = make_course(tmp_path, MIXED, 1)
    grade_class(course, course.assignment("hw"))
    texts = (course.handout_folder("hw", "s001") / "hw.ipynb").read_text() + course.record_path("hw").read_text()
    exercise, block, task, *_ = questions_of(course, "s001")
    secrets = [course.secret.decode(), exercise.key()["ig_a"], *(each.pair for each in block.statements)]
    secrets += [
        task.item.entry.code.splitlines()[-1].strip(),
        *(task.item.call_text(case.arguments) for case in task.cases()[12:24]),
    ]
    assert [secret for secret in secrets if secret in texts] == []


def test_adding_a_student_an_item_or_a_statement_changes_nobodys_questions(tmp_path):
    course = make_course(tmp_path, MIXED + DRAWN, 20)

    def seen():
        return {
            (id, q.id): (q.use, q.statement(), q.key())
            for id in list(course.roster)[:20]
            for q in questions_of(course, id)
        }

    before = seen()
    drawn = {(before[id, "extra_1"][0], before[id, "extra_2"][0]) for id in course.roster}
    assert len(drawn) > 3
    assert all(first != second for first, second in drawn)
    write_simulated_roster(course.root, 21)
    (course.root / "items").mkdir(exist_ok=True)
    (course.root / "items/more.statements.toml").write_text(
        'topic = "impurity"\n[pair.aaa]\ntrue = "Yes."\nfalse = "No."'
    )
    (course.root / "assignments/hw.toml").write_text(
        f'[[item]]\nuse = "true_false"\nid = "new"\ntopic = "entropy"\n{MIXED}{DRAWN}'
    )
    course = Course(course.root)
    assert generate(course, course.assignment("hw")).newcomers == ["s021"]
    assert all(seen_now == before[key] for key, seen_now in seen().items() if key in before)


def test_replacing_a_handed_out_item_needs_the_instructors_word(tmp_path):
    course = make_course(tmp_path, '[[item]]\nid = "one"\nuse = "gini"', 1)
    (course.root / "assignments/hw.toml").write_text('[[item]]\nid = "one"\nuse = "entropy"')
    with pytest.raises(InputError, match="--redraw one"):
        generate(course, course.assignment("hw"))
    assert generate(course, course.assignment("hw"), redraw=["one"]).sheets["s001"][0].use == "entropy"


def test_one_link_shows_each_student_their_own_and_is_graded_alike(tmp_path):
    course = make_course(
        tmp_path,
        MIXED + DRAWN,
        50,
        files={"roster.csv": "id,name\n" + "".join(f"{n:06},Simulated Z{n}\n" for n in range(50))},
    )
    assignment = course.assignment("hw")
    path = write_shared_notebook(course, assignment, generate(course, assignment).sheets)
    text = path.read_text()
    assert len(text.encode()) < 400_000
    assert not any(f'"{id}"' in text or student.name in text for id, student in course.roster.items())
    questions = questions_of(course, "000042")
    for typed, accepted in (("42", False), ("000042", True)):
        notebook = json.loads(text.replace('student_id = \\"\\"', f'student_id = \\"{typed}\\"'))
        for question in questions:
            notebook["cells"][position(notebook, question.id)]["source"] = question.answer_source(
                right_answers(questions)[question.id]
            )
        shown = printed(notebook, tmp_path)
        assert ("is not on this assignment's list" not in shown["gabarito-id"]) == accepted
        assert (
            json.dumps(questions[1].fields()[0].question, ensure_ascii=False)[1:-1] in shown["true_false-0"]
        ) == accepted
    assert "✗" not in "".join(shown.values())
    assert run_cli(tmp_path, "check", hand_in(course, "000042", notebook)).returncode == 0
    grade_class(course, assignment)
    result = result_of(course, "000042")
    assert (result.score, result.notices) == (10, [])


def test_the_shared_lab_keeps_its_experiments_editable_and_any_guess_counts(tmp_path):
    course = make_course(tmp_path, MIXED, 3)
    lab = course.assignment("penguins")
    made = generate(course, lab)
    text = write_shared_notebook(course, lab, made.sheets).read_text()
    notebook = json.loads(text.replace('student_id = \\"\\"', 'student_id = \\"s002\\"'))
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    assert cells["penguins_root-1c"]["source"].startswith('my_feature = "mass"')
    # Step 3 is run first, with no step before it, and its comparison is run again after the last step.
    notebook["cells"][3:3] = [cells[f"penguins_root-{piece}"] | {"id": f"early-{piece}"} for piece in ("0", "1c")]
    notebook["cells"].append(cells["penguins_root-2c"] | {"id": "again"})
    for question in made.sheets["s002"]:
        typed = question.key() | {"guess": "no idea"}
        notebook["cells"][position(notebook, question.id)]["source"] = question.answer_source(typed)
    outputs = printed(notebook, tmp_path)
    shown = "".join(outputs.values())
    assert outputs["again"] == outputs["penguins_root-2c"]
    assert outputs["early-1c"] == outputs["penguins_root-1c"]
    assert ("✗" in shown, "Error" in shown, "image/png" in shown) == (False, False, True)
    hand_in(course, "s002", notebook, "penguins.ipynb", "penguins")
    assert grade_class(course, lab).standings[1].total == 10


def test_a_file_removed_from_source_stops_going_out_and_nobody_elses_file_is_deleted(tmp_path):
    files = {"source/hw/lib/solutions.py": "key = 1", "source/hw/notes.txt": "a", "source/hw/data.csv": "1"}
    course = make_course(tmp_path, '[[item]]\nuse = "essay_error_rate"', 2, files=files)
    hand_out(course, course.assignment("hw"), one_link=True)
    (course.handout_folder("hw", "s001") / "notes.txt").write_text("edited by hand")
    (course.root / "release/hw/syllabus.txt").write_text("put here by hand")
    for name in ("lib/solutions.py", "notes.txt"):
        (course.root / "source/hw" / name).unlink()
    write_simulated_roster(course.root, 1)
    course = Course(course.root)
    (warning,) = hand_out(course, course.assignment("hw")).warnings
    assert "notes.txt, syllabus.txt" in warning
    folders = ("handouts/hw/s001", "handouts/hw/s002", "release/hw")
    left = [{path.name for path in (course.root / each).iterdir()} - {"hw.ipynb"} for each in folders]
    assert left == [{"data.csv", "notes.txt"}, {"data.csv"}, {"data.csv", "syllabus.txt"}]


def test_a_rubric_is_for_markers_until_keys_are_released_unless_its_item_shows_it(tmp_path):
    essay, item = '[own.en]\ntitle = "Own"\nstatement = "Why?"\nrubric = ["Names friction"]\n', '[[item]]\nuse = "own"'
    course = make_course(tmp_path, item, 1, files={"items/own.toml": f"{essay}show_rubric = true"})
    handout = course.handout_folder("hw", "s001") / "hw.ipynb"
    assert "Names friction" in hand_in(course, "s001", handout.read_bytes()).read_text()
    (course.root / "items/own.toml").write_text(essay)
    assignment = course.assignment("hw")
    hand_out(course, assignment, one_link=True)
    grade_class(course, assignment)
    # The earlier statement in the submitted notebook is not taken for the student's own writing.
    assert result_of(course, "s001").items[0].verdict == "blank"
    for_students = [handout, course.root / "release/hw/hw.ipynb", *write_feedback(course, assignment)]
    assert not any("friction" in path.read_text() for path in for_students)
    assert "friction" not in questions_of(course, "s001")[0].paper_statement()
    assert "Names friction" in write_report(course, assignment).read_text()
    (course.root / "assignments/hw.toml").write_text(f"release_keys = true\n{item}")
    assert "Names friction" in write_feedback(course, course.assignment("hw"))[0].read_text()


def test_the_shared_notebook_survives_a_restart_and_a_corrected_id(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "tree_cost"\n[[item]]\nuse = "true_false"\ntopic = "impurity"', 2)
    text = hand_out(course, course.assignment("hw"), one_link=True).shared_notebook.read_text()
    notebook = json.loads(text.replace('student_id = \\"\\"', 'student_id = \\"s001\\"'))
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    corrected = code(cells["gabarito-id"]["source"].replace("s001", "s002")) | {"id": "corrected"}
    early = ("tree_cost-0", "tree_cost-check", "gabarito-id")
    notebook["cells"] = [
        *(cells[id] | {"id": f"early-{id}"} for id in early),
        *notebook["cells"],
        cells["gabarito-setup"] | {"id": "setup-again"},
        corrected,
        cells["tree_cost-0"] | {"id": "again"},
    ]
    shown = printed(notebook, tmp_path)
    assert all("Run the first two code cells" in shown[f"early-{id}"] for id in early)
    assert "Run the first two" not in shown["tree_cost-check"] and "blank" in shown["tree_cost-check"]
    assert all("The id has changed" in shown[id] and "##" not in shown[id] for id in ("tree_cost-0", "true_false-0"))
    assert ("For s002" in shown["again"], "data:image/svg+xml" in shown["again"]) == (True, True)


def test_nbgraders_validate_fails_what_is_blank_and_nothing_else(tmp_path):
    items = ("gini", "entropy", "split_diagnostic", "essay_error_rate", "essay_information_and_dependence")
    course = make_course(tmp_path, "".join(f'[[item]]\nuse = "{use}"\n' for use in items), 1)
    blank = {"gini": "", "split_diagnostic": {}, "essay_error_rate": ""}
    told = run_program(course, "nbgrader", "validate", hand_in(course, "s001", answered(course, "s001", blank))).stdout
    assert "VALIDATION FAILED ON 3 CELL(S)" in told
    assert all(text in told for text in ("gini is not written yet", "err_a: blank", "did not provide a response"))


def test_no_two_embedded_modules_define_one_name():
    """A handout runs them all in one namespace, where the later definition would replace the earlier."""
    names = Counter()
    for path in Path(standalone.__file__).parent.glob("*.py"):
        symbols = symtable.symtable(path.read_text("utf-8"), path.name, "exec").get_symbols()
        names.update(each.get_name() for each in symbols if each.is_assigned())
    assert [name for name, count in names.items() if count > 1] == []
