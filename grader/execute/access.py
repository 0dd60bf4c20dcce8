"""What a student's process is given: its libraries, the files that it may read, and its environment."""

import importlib.util
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gabarito.exercises import standalone

_SYSTEM = """
/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib
/usr/local/share/fonts /nix/store /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types /dev/zero /dev/random
/dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
""".split()  # noqa: SIM905
_IMPORT_NAMES = {"scikit-learn": "sklearn", "scikit-image": "skimage", "pillow": "PIL"}
_PACKAGES = ("reference", "exercises", "question_bank", "templates", "grader")


def import_name(library: str) -> str:
    return _IMPORT_NAMES.get(library.lower(), library.replace("-", "_"))


def install_command(module: str, libraries: Iterable[str]) -> str | None:
    """How to install a declared library that this machine really lacks."""
    declared = next((library for library in libraries if import_name(library) == module), None)
    return f"pip install {declared}" if declared and not importlib.util.find_spec(module) else None


def package_folders() -> list[Path]:
    specs = (importlib.util.find_spec(f"gabarito.{name}") for name in _PACKAGES)
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def library_path(libraries: Iterable[str]) -> list[str]:
    """The entries of `sys.path` that hold Python itself or libraries, and not the user's own folders."""
    places = {Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())}
    for name in ("numpy", "IPython", "msgspec", *map(import_name, libraries)):
        if name.isidentifier() and (spec := importlib.util.find_spec(name)) and spec.submodule_search_locations:
            places.add(Path(spec.submodule_search_locations[0]).parent)
    python = Path(sysconfig.get_path("stdlib")).parent
    return [entry for entry in sys.path if entry and (Path(entry) in places or Path(entry).is_relative_to(python))]


def readable_paths(path: list[str], hidden: Iterable[Path]) -> list[str]:
    """Landlock can only allow, so a folder with something hidden inside is allowed entry by entry."""
    prefixes = [Path(prefix) for prefix in {sys.prefix, sys.base_prefix, "/usr", "/usr/local"}]
    copies = [copy for prefix in prefixes for copy in prefix.glob("lib/python*/*-packages/gabarito")]
    barred = {
        each.resolve() for each in (*hidden, *package_folders(), *copies, *(Path(entry, "gabarito") for entry in path))
    }
    barred = {each for each in barred if each.exists()}
    roots = [
        *map(Path, [*_SYSTEM, *path]),
        *(prefix / part for prefix in prefixes for part in ("lib", "bin", "pyvenv.cfg")),
    ]
    return sorted({allowed for root in roots if root.exists() for allowed in _around(root.resolve(), barred)})


def _around(root: Path, barred: set[Path]) -> Iterator[str]:
    inside = {each for each in barred if each.is_relative_to(root)}
    if not inside:
        yield str(root)
    elif root not in inside:
        through = {each.relative_to(root).parts[0] for each in inside}
        for entry in os.scandir(root):
            if not entry.is_symlink():
                yield from _around(Path(entry.path), inside) if entry.name in through else [entry.path]


def boot_command(path: list[str], modules: Iterable[str], **settings: Any) -> list[str]:
    folder = str(Path(standalone.__file__).parent)
    encoded = json.dumps({"path": path, "modules": list(modules), "standalone": folder, **settings})
    return [sys.executable, "-S", "-s", "-P", str(Path(__file__).with_name("inside") / "boot.py"), encoded]


def clean_environment() -> dict[str, str]:
    """Nothing of the grader's environment but what Python needs to start."""
    needed = ("LD_LIBRARY_PATH", "SYSTEMROOT", "OPENBLAS_CORETYPE", "PYTHONHOME")
    single_threaded = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(single_threaded, "1"),
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), os.defpath, *(["/sbin"] if os.name == "posix" else [])]
        ),
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
    }
