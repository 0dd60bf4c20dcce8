"""The folders that a course lets students' code read, and those that it never may."""

from os.path import normpath
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.course import SETTINGS_FILE, Course
from gabarito.grader.course.layout import CONFIG_FILE, Step

_OUR_FOLDERS = (
    "assignments",
    "items",
    "records",
    "marks",
    "readings",
    "solutions",
    "handouts",
    "collected",
    "server",
    "reports",
    "exports",
    ".git",
)
_STUDENTS_STEPS: tuple[Step, ...] = ("submitted", "autograded", "feedback")


def hidden_paths(course: Course) -> list[Path]:
    """What stays out of reach even if the course lies among Python's libraries."""
    layout = course.layout
    database = layout.root / layout.database_url.partition("sqlite:///")[2]
    steps: tuple[Step, ...] = ("source", *_STUDENTS_STEPS)
    return [course.root, layout.root, database, *(layout.folder(step, ".") for step in steps)]


def data_folders(course: Course) -> list[str]:
    """`readable_folders`, from course.toml and nbgrader_config.py, as absolute paths."""
    configured = course.layout.setting("Gabarito", "readable_folders", [])
    listed = {
        SETTINGS_FILE: course.settings.readable_folders,
        CONFIG_FILE: [configured] if isinstance(configured, str | Path) else configured,
    }
    return [_checked(course, str(name), course.root / file) for file, names in listed.items() for name in names]


def _checked(course: Course, name: str, where: Path) -> str:
    path = Path(normpath(course.layout.root / Path(name).expanduser()))
    if not path.is_dir():
        raise InputError(f"{where}: `readable_folders` lists '{name}', and there is no folder {path}.")
    folder, source = path.resolve(), course.layout.folder("source", ".").resolve()
    private = [*(course.root / each for each in _OUR_FOLDERS), *(course.layout.folder(s, ".") for s in _STUDENTS_STEPS)]
    holds = any(each.resolve().is_relative_to(folder) for each in (*hidden_paths(course), *private))
    lies_in = any(folder.is_relative_to(each.resolve()) for each in private)
    if holds or lies_in or (folder.is_relative_to(source) and any(folder.rglob("*.ipynb"))):
        raise InputError(
            f"{where}: `readable_folders` lists '{name}', which would show students' code solutions, grades or "
            "other students' work. Put the data in a folder of its own."
        )
    return str(path)
