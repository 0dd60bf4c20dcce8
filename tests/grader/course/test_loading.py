"""Loading a course: its nbgrader configuration and its records."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gabarito.errors import InputError
from gabarito.grader.course.course import Course
from gabarito.grader.course.layout import CONFIG_FILE, Layout

RELATIVE = """
import os
print("Loading.")
c.CourseDirectory.root = os.path.join(os.getcwd(), "inner")
c.CourseDirectory.course_id = open("id.txt").read()
c.CourseDirectory.ignore.append("*.log")
"""
PLUG_INS = """
import os, sys
sys.path.insert(0, "plug_ins")
os.environ["LATE_RATE"] = "3"
from late_rate import rate

class Late:
    def penalty(self):
        return 2 * rate()

c.AssignLatePenalties.plugin_class = Late
"""


def course_with(folder, config):
    folder.mkdir(exist_ok=True)
    (folder / CONFIG_FILE).write_text(config)
    (folder / "id.txt").write_text(folder.name)
    return folder


@pytest.mark.parametrize("inside", [True, False])
def test_threads_load_their_own_courses_and_the_current_folder_never_changes(tmp_path, monkeypatch, inside):
    folders = [course_with(tmp_path / name, RELATIVE) for name in "ab"]
    monkeypatch.chdir(folders[0] if inside else tmp_path)
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.delattr(os, "chdir")
        layouts = list(pool.map(Layout, folders))
    found = [(layout.root, layout.course_id, layout.ignore[-2:]) for layout in layouts]
    assert found == [(folder / "inner", folder.name, ["feedback", "*.log"]) for folder in folders]


def test_plain_settings_start_no_process(tmp_path, monkeypatch):
    monkeypatch.delattr("subprocess.run")
    assert Layout(course_with(tmp_path, "c = get_config()\nc.CourseDirectory.root = 'in'")).root == tmp_path / "in"


def test_a_plug_in_that_the_file_defines_works_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("LATE_RATE", "0")
    (tmp_path / "plug_ins").mkdir()
    (tmp_path / "plug_ins/late_rate.py").write_text("import os\ndef rate(): return int(os.environ['LATE_RATE'])")
    assert Layout(course_with(tmp_path, PLUG_INS)).setting("AssignLatePenalties", "plugin_class", None)().penalty() == 6


@pytest.mark.parametrize(
    ("config", "cause"),
    [("c.A.b = ", "SyntaxError"), ("open('absent')", "FileNotFoundError"), ("raise SystemExit", "it ended")],
)
def test_a_faulty_configuration_is_named_with_the_cause(tmp_path, config, cause):
    with pytest.raises(InputError, match=f"{CONFIG_FILE}: {cause}"):
        Layout(course_with(tmp_path, config))


@pytest.mark.parametrize("indent", [None, 2])
def test_ids_handed_out_are_read_however_the_record_is_laid_out(tmp_path, indent):
    (tmp_path / "records").mkdir()
    (tmp_path / "course.toml").touch()
    (tmp_path / "roster.csv").write_text("id,name\n7,A\n")
    (tmp_path / "records/damaged.json").write_text("{")
    (tmp_path / "records/hw.json").write_text(json.dumps({"format": 1, "students": {"007": {}}}, indent=indent))
    with pytest.raises(InputError, match="'7' was '007'"):
        Course(tmp_path).roster.keys()
