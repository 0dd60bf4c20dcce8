"""What `nbgrader_config.py` says about a course, read without importing nbgrader, which takes seconds."""

import glob
import os
import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from jupyter_core.paths import jupyter_config_path
from traitlets import import_item
from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

from gabarito.errors import InputError
from gabarito.grader.course.config_file import load_config

CONFIG_FILE = "nbgrader_config.py"
Step = Literal["source", "release", "submitted", "autograded", "feedback"]
_CHANGING_SYS_PATH = threading.RLock()


class Layout:
    def __init__(self, folder: Path) -> None:
        self.config = Config()
        for directory in [*reversed(jupyter_config_path()), str(folder)]:
            if (path := Path(directory, CONFIG_FILE)).exists():
                self.config.merge(load_config(path, folder))
        self.root: Path = (folder / self.setting("CourseDirectory", "root", "")).resolve()
        self.course_id: str = self.setting("CourseDirectory", "course_id", "").strip()
        self.ignore: list[str] = self.setting(
            "CourseDirectory", "ignore", [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
        )
        self.excluded_students = set(self.setting("CourseDirectory", "student_id_exclude", "").split(","))
        self._structure: str = self.setting(
            "CourseDirectory", "directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"
        )
        self.database_url: str = self.setting("CourseDirectory", "db_url", "") or "sqlite:///gradebook.db"

    def setting(self, section: str, name: str, default: Any) -> Any:
        value = self.config.get(section, {}).get(name, default)
        return value.get_value(default) if isinstance(value, LazyConfigValue) else value

    def imported(self, value: Any) -> Any:
        """A setting that names a class or function by its dotted path, which may lie in the course's folder."""
        if not isinstance(value, str):
            return value
        with _CHANGING_SYS_PATH:
            before = len(sys.path)
            sys.path.append(str(self.root))
            try:
                return import_item(value)
            except ImportError as error:
                raise InputError(f"{self.root / CONFIG_FILE}: cannot import '{value}': {error}") from None
            finally:
                del sys.path[sys.path.index(str(self.root), before)]

    def folder(self, step: Step, assignment: str, student: str = ".") -> Path:
        directory = self.setting("CourseDirectory", f"{step}_directory", step)
        return self.root / self._structure.format(nbgrader_step=directory, student_id=student, assignment_id=assignment)

    def students_in(self, step: Step, assignment: str) -> list[str]:
        return sorted(self.each_student_in(step, assignment))

    def each_student_in(self, step: Step, assignment: str) -> Iterator[str]:
        return self._matching(self.folder(step, assignment, "\0"))

    def source_assignments(self) -> list[str]:
        return sorted(self._matching(self.folder("source", "\0")))

    @staticmethod
    def _matching(template: Path) -> Iterator[str]:
        """The names that make `template` an existing folder when put in place of its NUL character."""
        pattern = re.compile(re.escape(str(template)).replace("\0", "(.+)"))
        paths = glob.iglob(glob.escape(str(template)).replace("\0", "*"))
        return (match[1] for path in paths if os.path.isdir(path) and (match := pattern.fullmatch(path)))
