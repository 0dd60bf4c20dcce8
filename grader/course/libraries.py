"""Which modules a course's `libraries` let students import."""

import importlib.util
from collections.abc import Iterable, Iterator
from functools import cache

_ALWAYS_ALLOWED = ("IPython", "ipywidgets", "numpy")
_IMPORT_NAMES = {"scikit-learn": "sklearn", "scikit-image": "skimage", "pillow": "PIL"}


def import_name(library: str) -> str:
    """The library's main module, as far as can be told without having it installed."""
    return _IMPORT_NAMES.get(library.lower(), library.replace("-", "_"))


def install_command(module: str, libraries: Iterable[str]) -> str | None:
    """How to install a declared library that this machine really lacks."""
    declared = next((library for library in libraries if import_name(library) == module), None)
    return f"pip install {declared}" if declared and not importlib.util.find_spec(module) else None


@cache
def importable_modules(*libraries: str) -> list[str]:
    """The modules that these libraries provide, and those of all that gets installed with them."""
    modules = {*_ALWAYS_ALLOWED, *map(import_name, libraries)}
    for files in _installed_files(libraries):
        names = {line.partition(",")[0].partition("/")[0] for line in files.splitlines()}
        modules.update(name.partition(".")[0] for name in names if not name.endswith(("-info", ".libs", ".pth")))
    return sorted(module for module in modules if module.isidentifier() and module != "__pycache__")


def _installed_files(libraries: Iterable[str]) -> Iterator[str]:
    """For each of the libraries and their requirements, the list of its files."""
    from importlib import metadata

    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    pending, seen = list(libraries), set()
    while pending:
        if (name := canonicalize_name(pending.pop())) in seen:
            continue
        seen.add(name)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        # `distribution.files` looks at every file on disk, which takes longer than grading a student.
        yield distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
        needs = (Requirement(line) for line in distribution.requires or () if "extra ==" not in line)
        pending += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
