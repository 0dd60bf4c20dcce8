"""No option that names a file to write may name one of the course's own."""

import click
import pytest
from click.testing import CliRunner

from gabarito.grader import InputError
from gabarito.grader.cli import main
from gabarito.grader.course.outputs import check_output
from support.courses import make_course

ARGUMENTS = {
    "preview": ["gini"],
    "validate": ["staircase", "--seeds", "1"],
    "grade": ["hw"],
    "report": ["hw"],
    "export": ["hw", "--to", "csv"],
}
FILE_OPTIONS = [
    (name, option.opts[0])
    for name, command in main.commands.items()
    for option in command.params
    if isinstance(option, click.Option) and isinstance(option.type, click.Path) and not option.type.exists
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("out[put]s"), '[[item]]\nuse = "split_diagnostic"', 1)


@pytest.mark.parametrize(("command", "option"), FILE_OPTIONS)
def test_every_option_refuses_the_roster(course, monkeypatch, command, option):
    monkeypatch.chdir(course.root)
    before = course.roster_path.read_bytes()
    run = CliRunner().invoke(main, [command, *ARGUMENTS[command], option, "roster.csv"])
    after = course.roster_path.read_bytes()
    course.roster_path.write_bytes(before)
    assert (run.exit_code, "the course's own files" in run.output, after) == (2, True, before)


@pytest.mark.parametrize(
    "name",
    [
        *("gradebook.db", "gradebook.db-journal", "Roster.CSV", "roster.xlsx", ".gabarito-secret", ".gitignore"),
        *("assignments/new.toml", "exports/../course.toml", "records/hw.json", "marks/hw/s001/a.json"),
        *("submitted/s001/hw/hw.ipynb", "source/hw/grades.csv", "handouts/hw/s001/hw.ipynb"),
    ],
)
def test_own_files_are_known_also_from_outside_and_through_a_link(course, tmp_path, name):
    (tmp_path / "link").symlink_to(course.root)
    with pytest.raises(InputError, match="own files"):
        check_output(tmp_path / "link" / name)


@pytest.mark.parametrize("name", ["grades.csv", "exports/roster.csv", "reports/hw.html", "../roster.csv", "marks.csv"])
def test_other_paths_are_written(course, monkeypatch, name):
    monkeypatch.chdir(course.root)
    run = CliRunner().invoke(main, ["export", "hw", "--to", "csv", "--output", name])
    assert (run.exit_code, "s001" in (course.root / name).read_text()) == (0, True)


def test_the_practice_site_stays_out_of_what_is_handed_out(course, monkeypatch):
    monkeypatch.chdir(course.root)
    run = CliRunner().invoke(main, ["practice", "source/hw"])
    assert (run.exit_code, (course.root / "source/hw/index.html").exists()) == (2, False)
