"""A new language takes text files and a locale. Here a copy of Gabarito gets a made-up one, with the French locale."""

import shutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from gabarito import templates
from gabarito.grader.course.course import SECRET_FILE
from gabarito.templates import translated
from gabarito.templates.locales import date_and_time
from gabarito.templates.markup import render
from support.courses import make_course, run_cli, run_program

ASSIGNMENT = """
due = 2027-08-15T23:59:00
release_keys = true
item = [{ use = "split_diagnostic" }, { use = "true_false", topic = "entropy" }, { use = "essay_error_rate" }]
"""


@pytest.fixture(scope="module")
def with_a_third_language(tmp_path_factory):
    """The environment that makes a command use the copy."""
    copy = tmp_path_factory.mktemp("copy") / "gabarito"
    for package in ("errors", "templates", "exercises", "question_bank", "reference", "grader"):
        shutil.copytree(Path(templates.__file__).parents[1] / package, copy / package)

    def add(name, text, after=None):
        before = (copy / name).read_text("utf-8")
        (copy / name).write_text(before.replace(after, f"\n{text}{after}") if after else f"{before}\n{text}", "utf-8")

    add("templates/languages.txt", "fr")
    add("templates/text/skeleton.toml", "sample_title.fr = 'Zib zab'")
    add("templates/text/items.toml", "hint_places.fr = '<< places >> blorps, << [0.5, 1.25] >>'")
    add("exercises/catalogue/essays.toml", "[essay_error_rate.fr]\ntitle = 'Quux'\nstatement = 'Quux?'\nrubric = ['Q']")
    add("question_bank/statements/entropy.toml", "true.fr = 'Snarf yip.'\nfalse.fr = 'Snarf nop.'", "\nfalse.pt-BR")
    return {"PYTHONPATH": str(copy.parent)}


def test_a_course_runs_in_it_and_what_was_handed_out_stays(tmp_path, with_a_third_language):
    def run(folder, *command):
        done = run_cli(folder, *command, env=with_a_third_language)
        assert done.returncode == 0, done.stderr

    english, root = make_course(tmp_path, ASSIGNMENT).root, tmp_path / "new"
    run(tmp_path, "init", "new", "--language", "fr")
    assert 'title = "Zib zab"' in (root / "assignments/sample.toml").read_text("utf-8")
    for name in (SECRET_FILE, "roster.csv", "assignments/hw.toml"):
        shutil.copy(english / name, root / name)
    run(root, "generate", "hw")
    assert (root / "records/hw.json").read_bytes() == (english / "records/hw.json").read_bytes()
    handout = (root / "handouts/hw/s001/hw.ipynb").read_text("utf-8")
    untranslated = "Four right answers earn"
    for expected in ("blorps, 0,5; 1,25", "Quux?", "Snarf", "15 août 2027, 23:59", untranslated):
        assert expected in handout
    shutil.copytree(root / "handouts/hw/s001", root / "submitted/s001/hw")
    run(root, "grade", "hw")
    run(root, "feedback", "hw")
    assert "Snarf" in (root / "feedback/s001/hw/hw.html").read_text("utf-8")


def test_its_month_names_are_read(tmp_path, with_a_third_language):
    script = "from gabarito.grader.collect.times import read_time; print(read_time('dimanche 15 août 2027, 09:05'))"
    assert run_program(tmp_path, "python", "-c", script, env=with_a_third_language).stdout == "2027-08-15 09:05:00\n"


def test_a_missing_translation_comes_from_a_related_language_or_else_the_first():
    texts = {"pt-BR": "folha", "en": "leaf"}
    assert [translated(texts, language) for language in ("pt-PT", "fr")] == ["folha", "leaf"]
    assert translated({"pt-BR": "folha"}, "en") == "folha"


@pytest.mark.parametrize(("language", "written"), [("de", "0,5; 2"), ("de-CH", "0.5, 2"), ("ja", "0.5, 2")])
def test_separators_follow_the_locale(language, written):
    assert render("<< [0.5, 2] >>", language, {}) == written


@pytest.mark.parametrize(
    ("language", "day"), [("en", "Mar 5, 2027"), ("pt-BR", "5 de mar. de 2027"), ("ja", "2027年3月5日")]
)
def test_dates_follow_the_locale(language, day):
    moment = datetime(2027, 3, 5, 23, 59, tzinfo=ZoneInfo("America/Sao_Paulo"))
    assert date_and_time(moment, language) == f"{day}, 23:59 (UTC-03:00)"
