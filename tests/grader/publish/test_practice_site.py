import html
import re
from dataclasses import replace

import numpy as np
import pytest

from gabarito import reference
from gabarito.errors import InputError
from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.parts import Choice
from gabarito.grader.assign.generate import generate
from gabarito.grader.course.course import Course
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.publish.graded import Graded, graded_by
from gabarito.grader.publish.practice import simulators, site
from gabarito.grader.publish.practice.drills import block_drill, ungraded_variants
from gabarito.question_bank import Bank
from gabarito.question_bank.practice_bank import PracticeBank
from gabarito.templates.html import to_inline_html
from gabarito.templates.phrases import phrases_of
from support import courses
from support.courses import questions_of, run_cli

FEW_VARIANTS = {
    "items/own.py": """
from gabarito.exercises import Numeric, exercise

@exercise
def double(rng):
    n = rng.integers(1, 9)
    return Numeric(2 * n, places=0, show={"n": n})
""",
    "items/own.toml": "[double.en]\ntitle = 'Double <b>it</b>'\nstatement = 'Double << n >>.'\nsolution = 'Add.'\n",
}
OWN_STATEMENTS = {
    "items/own.statements.toml": 'topic = "entropy"\n'
    + "".join(
        f"[pair.own_{n}]\ntrue = 'Secret {n} holds.'\nfalse = 'Secret {n} fails.'\nwhy = 'So.'\n" for n in range(5)
    )
}
BLOCK = '[[item]]\nuse = "true_false"\ntopic = "entropy"\n'


@pytest.fixture(autouse=True)
def without_simulators_or_shipped_exercises(monkeypatch):
    monkeypatch.setattr(site, "simulators", lambda language: [])
    # Each site is quicker to write with the course's own exercises alone.
    monkeypatch.setattr(site, "can_be_practised", lambda item: item.private)


def make_course(*arguments, **options):
    """A course that grades "hw" alone, without the starter's assignments."""
    course = courses.make_course(*arguments, **options)
    for name in set(course.assignment_names()) - {"hw"}:
        course.assignment(name).path.unlink()
    return course


def everything(folder):
    return html.unescape("".join(path.read_text("utf-8") for path in folder.iterdir()))


def test_no_graded_variant_is_offered_even_before_it_is_handed_out(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "double"\n', students=3, files=FEW_VARIANTS)
    (course.root / "assignments/later.toml").write_text('[[item]]\nuse = "double"\n')
    item = ItemStore(course.items_folder).catalogue.get("double")
    offered = {variant.show["n"] for variant in ungraded_variants(item, "nats", graded_by([course]), 30).values()}
    assert not course.record_path("later").exists()
    generate(course, course.assignment("later"))
    notebooks = "".join(path.read_text() for path in course.root.glob("handouts/*/*/*.ipynb"))
    graded = {n for n in range(1, 9) if f"Double {n}." in notebooks}
    assert graded > {questions_of(course, id)[0].variant.show["n"] for id in course.roster}
    assert offered == set(range(1, 9)) - graded != set()


def offered(folder, topic):
    """The names of the fixed pairs on the topic's page, known by their explanations."""
    bank, text = PracticeBank(), (folder / f"true-false-{topic}.html").read_text("utf-8")
    whys = {name: bank.statement(topic, f"{name}/true", b"").explanation("en") for name in bank.pairs(topic)}
    return {name for name, why in whys.items() if to_inline_html(why) in text}


def only_for_practice(topic):
    return set(PracticeBank().pairs(topic)) - set(Bank().pairs(topic))


@pytest.mark.parametrize("given", ["the course", "another course", "none"])
def test_a_graded_topic_has_only_its_practice_pairs_wherever_the_site_is_written_from(tmp_path, given):
    course = make_course(tmp_path, BLOCK, students=1)
    other = make_course(tmp_path / "other", BLOCK.replace("entropy", "pruning"), students=1)
    folder = course.root / "public/site"
    site.write_site(folder, {"the course": course, "another course": other}.get(given), variants=2)
    assert offered(folder, "entropy") == only_for_practice("entropy")
    assert (offered(folder, "pruning") == only_for_practice("pruning")) == (given == "another course")
    assert len(list(folder.glob("true-false-*"))) == len(Bank().topics())
    assert "that the course grades are left out" in (folder / "index.html").read_text("utf-8")


def test_without_a_course_no_statement_can_be_graded_and_a_course_s_site_is_kept(tmp_path):
    folder = tmp_path / "site"
    site.write_site(folder, None, variants=1)
    assert all(offered(folder, topic) == only_for_practice(topic) for topic in Bank().topics())
    site.write_site(folder, make_course(tmp_path, BLOCK, students=1), variants=1)
    with pytest.raises(InputError, match="Run the command inside that course"):
        site.write_site(folder, None, variants=1)


def test_an_exercise_with_no_variant_left_loses_its_page_and_is_named(tmp_path):
    course, folder = make_course(tmp_path, BLOCK, students=40, files=FEW_VARIANTS), tmp_path / "site"
    site.write_site(folder, course, variants=1, private=True)
    assert (folder / "exercise-double.html").exists()
    (folder / "notes.html").write_text("mine")
    (course.root / "assignments/later.toml").write_text('[[item]]\nuse = "double"\n')
    assert site.write_site(folder, course, variants=1, private=True).withheld == ["double"]
    assert not (folder / "exercise-double.html").exists() and (folder / "notes.html").read_text() == "mine"
    assert "<li>Double &lt;b&gt;it&lt;/b&gt;</li>" in (folder / "index.html").read_text("utf-8")


def test_other_numbers_with_a_student_s_keys_or_solution_are_left_out_and_the_rest_keep_their_names(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "adaboost_first_round"\n', students=20)
    theirs = [questions_of(course, id)[0].variant for id in course.roster]
    item = theirs[0].item
    before, after = (ungraded_variants(item, "nats", graded, 12) for graded in (Graded(), graded_by([course])))
    for answer in (lambda variant: variant.key("en"), lambda variant: variant.solution("pt-BR")):
        graded = [answer(variant) for variant in theirs]
        assert any(answer(variant) in graded for variant in before.values())
        assert not any(answer(variant) in graded for variant in after.values())
    assert len(after) == 12 and {n: after[n].show for n in before if n in after} == {
        n: variant.show for n, variant in before.items() if variant.key("en") not in [v.key("en") for v in theirs]
    }


def test_the_same_option_is_no_leak_but_the_same_worked_solution_is(tmp_path):
    course = make_course(tmp_path, BLOCK, students=1, files=FEW_VARIANTS)
    own = course.items_folder / "own.toml"
    for solution, leaks in (("Add.", False), ("It is << n % 2 >>.", True)):
        own.write_text(re.sub("solution = .*", f"solution = '{solution}'", own.read_text()))
        drawn = ItemStore(course.items_folder).catalogue.get("double").variant(b"")
        one, other = (replace(drawn, show={"n": n}, parts={"answer": Choice("A", ["A", "B"])}) for n in (2, 4))
        assert bool(one.giveaways() & other.giveaways()) == leaks


def test_a_block_s_name_never_comes_to_mean_another_block():
    pools = (Graded(), Graded(pairs=set(Bank().pairs("entropy"))))
    whole, part = (block_drill(PracticeBank(), "entropy", "en", graded, 3).problems for graded in pools)
    assert {problem.name for problem in whole}.isdisjoint(problem.name for problem in part)


def test_a_course_that_grades_private_statements_keeps_the_rest_but_what_was_handed_out(tmp_path):
    course = make_course(tmp_path, BLOCK + "computed = 0\n", students=1, files=OWN_STATEMENTS)
    settings = course.root / "course.toml"
    settings.write_text("private_statements_only = true\n")
    graded, bank = graded_by([Course(course.root)]), ItemStore(course.items_folder).bank
    handed_out = {statement.pair for statement in questions_of(course, "s001")[0].statements}
    assert graded.pairs == handed_out | {f"own_{n}" for n in range(5)} and handed_out & set(Bank().pairs("entropy"))
    asked = {
        blank.question for each in block_drill(bank, "entropy", "en", graded, 40).problems for blank in each.blanks
    }
    twins = {id: bank.statement("entropy", id, b"") for id in bank.statement_ids("entropy")}
    assert {each.pair for each in twins.values() if each.text("en") in asked} >= {*bank.pairs("entropy")} - graded.pairs
    assert not any(each.text("en") in asked for each in twins.values() if each.pair in graded.pairs)


def test_private_items_are_published_only_when_asked(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "gini"\n', students=1, files=FEW_VARIANTS | OWN_STATEMENTS)
    folder = tmp_path / "site"
    site.write_site(folder, course, variants=2, private=True)
    assert "Secret" in everything(folder) and "Double &lt;b&gt;it" in (folder / "index.html").read_text()
    site.write_site(folder, course, variants=2)
    assert "Secret" not in everything(folder) and "Double <b>" not in everything(folder)


def test_a_page_that_is_not_ours_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html: not written by this command"):
        site.write_site(tmp_path, None, variants=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_speaks_the_language_of_the_course(tmp_path):
    course = make_course(tmp_path, BLOCK, students=1, language="pt-BR")
    done = run_cli(course, "practice", "site", "--variants", "1")
    assert done.returncode == 0 and "23 true/false topics" in done.stdout, done.stderr
    assert "Simuladores" in (course.root / "site/index.html").read_text("utf-8")


def test_every_shipped_topic_has_a_title():
    assert {item.topic for item in Catalogue().items()} <= phrases_of("topics").keys()


def test_the_tree_simulator_shows_the_reference_overfitting():
    X, y, *validation = simulators.tree_data()
    steps = simulators.growing_tree("en").runs[()]
    trees = [reference.ClassificationTree(max_leaf_nodes=size).fit(X, y) for size in range(1, len(steps) + 1)]
    errors = [tree.error(*validation) for tree in trees]
    for step, tree, error in zip(steps, trees, errors, strict=True):
        assert f"{tree.error(X, y):.3f} in training, {error:.3f} in validation" in step.caption
    assert trees[-1].error(X, y) == 0 and 3 < np.argmin(errors) < 10 and errors[-1] > min(errors) + 0.05


def test_the_adaboost_simulator_shows_each_round_of_the_reference():
    rounds = reference.AdaBoost(simulators.ADABOOST_ROUNDS).fit(*simulators.adaboost_data()).rounds
    steps = simulators.adaboost("en").runs[()]
    for step, each in zip(steps, rounds, strict=True):
        assert f"ε = {each.error:.3f}, so α = {each.alpha:.3f}" in step.caption
    assert "gets 0 of" in steps[-1].caption


def test_only_the_squared_loss_chases_the_outliers():
    simulator = simulators.gradient_boosting("en")
    runs, (_, opening) = simulator.runs, simulator.first
    X, y, *_ = simulators.boosting_data()
    misses = {}
    for row, loss in enumerate(simulators.LOSSES):
        model = reference.GradientBoosting(loss, n_estimators=60, learning_rate=0.3, max_depth=2, min_samples_leaf=3)
        misses[loss] = np.abs(y - model.fit(X, y).predict(X)).max()
        assert f"{model.train_losses[-1]:.3f} in training" in runs[row, opening][-1].caption
    assert misses["squared_error"] < min(misses["absolute_error"], misses["huber"]) / 2
