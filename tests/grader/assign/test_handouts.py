import json
import subprocess
import sys

import pytest

from gabarito.errors import InputError
from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.notebook import right_answers
from gabarito.grader.assign.one_link import write_shared_notebook
from gabarito.grader.course.course import Course
from gabarito.grader.run.grade import grade_class
from gabarito.grader.simulation import write_simulated_roster
from support.courses import answered, hand_in, make_course, questions_of, result_of, run_cli
from support.kernel import printed
from support.notebooks import MIXED, position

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
        300,
        files={"roster.csv": "id,name\n" + "".join(f"{n:06},Simulated Z{n}\n" for n in range(300))},
    )
    assignment = course.assignment("hw")
    path = write_shared_notebook(course, assignment, generate(course, assignment).sheets)
    text = path.read_text()
    assert len(text.encode()) < 2_000_000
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
    assert any(
        cell["id"].startswith("penguins_root") and "my_threshold" in cell["source"] for cell in notebook["cells"]
    )
    for question in made.sheets["s002"]:
        typed = question.key() | {"guess": "no idea"}
        notebook["cells"][position(notebook, question.id)]["source"] = question.answer_source(typed)
    shown = "".join(printed(notebook, tmp_path).values())
    assert ("✗" in shown, "Error" in shown, "image/png" in shown) == (False, False, True)
    hand_in(course, "s002", notebook, "penguins.ipynb", "penguins")
    assert grade_class(course, lab).standings[1].total == 10
