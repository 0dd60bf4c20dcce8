"""`gabarito init`: a course that works at once."""

from pathlib import Path

from tzlocal import get_localzone_name

from gabarito.errors import InputError
from gabarito.grader.course.course import SECRET_FILE, SETTINGS_FILE, Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.layout import CONFIG_FILE
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES
from gabarito.templates.markup import render
from gabarito.templates.phrases import phrases_of

_STARTER = Path(__file__).parent / "starter"
_SKELETON = Path(__file__).parent / "skeleton"


def is_sample_roster(course: Course) -> bool:
    """Whether the roster is still the one that `create_course` wrote."""
    return [each.email for each in course.roster.values()] == [f"s00{number}@example.org" for number in (1, 2, 3)]


def create_course(path: Path, language: str = DEFAULT_LANGUAGE) -> Course:
    """Adds a course to `path`, which may be an nbgrader course already. No file is overwritten."""
    if (path / SETTINGS_FILE).exists():
        raise InputError(f"{path / SETTINGS_FILE}: there is a course here already.")
    values = {
        "title": path.resolve().name.replace("\\", "").replace('"', ""),
        "timezone": get_localzone_name() or "UTC",
        "languages": " or ".join(f'"{each}"' for each in LANGUAGES),
        "phrases": {name: texts[language].strip() for name, texts in phrases_of("skeleton").items()},
    }
    files = {f"assignments/{source.name}": source.read_text("utf-8") for source in _STARTER.glob("*.toml")}
    for source in _SKELETON.rglob("*.in"):
        name = source.relative_to(_SKELETON).as_posix().removesuffix(".in").replace("dot-", ".")
        files[name] = render(source.read_text("utf-8"), language, values) + "\n"
    # The settings come last, as they are what makes the folder a course.
    for name in sorted(files, key=lambda name: name == SETTINGS_FILE):
        if not (path / name).exists():
            write_file(path / name, files[name])
        elif name in (".gitignore", CONFIG_FILE):
            write_file(path / name, (path / name).read_bytes() + b"\n" + files[name].encode())
    course = Course(path)
    course.items_folder.mkdir(exist_ok=True)
    if not (path / SECRET_FILE).exists():
        course.create_secret()
    return course
