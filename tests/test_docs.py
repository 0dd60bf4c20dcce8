"""The docs' commands and examples run, their links lead somewhere, and the reference is complete."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import msgspec
import pytest

from gabarito.grader.cli import main
from gabarito.grader.course import assignment, settings
from gabarito.grader.course.tables import write_csv
from support.courses import answered, make_course, run_program
from support.plain_course import graded, write_notebook

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# CI installs and runs make; other tests run the demo, a scheduler and a server; Docker is absent; benchmarks are slow.
NOT_RUN_HERE = re.compile(r"^(make|pip|docker|python benchmarks/)|--scheduler|^gabarito (serve|demo)")
ITEMS = '[[item]]\nuse = "split_diagnostic"\n[[item]]\nuse = "gini"\n'


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A course with the assignments that the docs name."""
    course = make_course(tmp_path_factory.mktemp("docs"), ITEMS, files={"assignments/midterm.toml": ITEMS})
    for path in (course.root / "assignments").iterdir():
        if path.stem not in ("hw", "midterm"):
            path.unlink()
    write_notebook(course.root / "source/ps1/a.ipynb", [graded("test", "assert True")])
    write_notebook(course.root / "submitted/s001/ps1/a.ipynb", [graded("test", "assert True")])
    (course.root / "hw.ipynb").write_bytes(msgspec.json.encode(answered(course, "s001")))
    return course.root


def do_the_students_part(folder, words, template):
    """Makes what a `collect` command expects to find."""
    name = words[2]
    if not (folder / f"assignments/{name}.toml").exists():
        shutil.copy(template / f"assignments/{name}.toml", folder / "assignments")
    assert run_program(folder, "gabarito", "generate", name, "--solutions").returncode == 0
    if words[3].endswith(".xlsx"):
        import openpyxl

        book = openpyxl.load_workbook(folder / words[3])
        row = next(row for row in book.active.iter_rows() if row[0].value == "s001")
        row[3].value = "0.25"
        book.save(folder / words[3])
        return
    if words[3].endswith(".pdf"):
        shutil.copy(folder / "solutions" / name / f"{name}-filled.pdf", folder / words[3])
        return
    solved = folder / "solutions" / name / "s001" / f"{name}.ipynb"
    with zipfile.ZipFile(folder / "submissions.zip", "w") as archive:
        archive.write(solved, "Simulated s001_17_assignsubmission_file/v2.ipynb")
        archive.writestr("Untitled0.ipynb", '{"cells": []}')
        archive.writestr("notes.txt", "notes")
    header = ["Identifier", "Full name", "ID number", "Grade", "Maximum Grade"]
    (folder / "grades.csv").write_bytes(write_csv([header, ["Participant 17", "Simulated s001", "s001", "", "10"]]))


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_commands_and_examples_run(page, template, tmp_path):
    folder = shutil.copytree(template, tmp_path / "course")
    for language, text in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\S+\.(?:py|toml))\n", text):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(text)
        elif language == "python" and not NOT_RUN_HERE.search(text):
            subprocess.run([sys.executable, "-c", text], cwd=folder, check=True)
        for line in text.splitlines() if language == "sh" else []:
            words = shlex.split(line, comments=True)
            if NOT_RUN_HERE.search(line):
                continue
            if words[0] == "cd":
                folder /= words[1]
                continue
            if words[1] == "collect" and words[3] != "--assign":
                do_the_students_part(folder, words, template)
            run = run_program(folder, *words)
            assert run.returncode == 0, f"{line}\n{run.stdout}{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


def test_the_reference_names_every_option_and_setting():
    text = (ROOT / "docs/reference.md").read_text()
    for name, command in main.commands.items():
        row = next(line for line in text.splitlines() if line.startswith(f"| `{name}"))
        options = {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        assert set(re.findall(r"--[\w-]+", row)) == options
    tables = [settings.Settings, settings.Limits, settings.Late, settings.LateStep, settings.TermCategory]
    tables += [assignment._File, assignment.ItemSettings, assignment.Override]
    assert [name for table in tables for name in table.__struct_encode_fields__ if f"`{name}`" not in text] == []
