"""What a student's process is given: its libraries, the files that it may read, and its environment."""

import getpass
import importlib.util
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gabarito.exercises import standalone
from gabarito.grader.course.libraries import import_name

# Programs with their libraries, headers and settings, and facts about the hardware. Nothing here is about a person.
_SYSTEM = """
/bin /sbin /lib /lib32 /lib64 /nix/store /usr/games /usr/local/games /etc/ld.so.cache /etc/localtime /etc/timezone
/etc/locale.alias /etc/fonts /etc/mime.types /etc/magic /etc/nsswitch.conf /etc/os-release /etc/debian_version
/etc/lsb-release /etc/protocols /etc/services /etc/terminfo /etc/inputrc /etc/papersize /etc/gitattributes
/etc/matplotlibrc /etc/perl /etc/texmf /etc/R /etc/ssl/certs /etc/ssl/openssl.cnf /var/cache/fontconfig /var/lib/texmf
/dev/zero /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version
/proc/vmstat /proc/filesystems /sys/devices/system/cpu /sys/devices/system/node /sys/fs/cgroup/cpu.max
/sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us /sys/kernel/mm/transparent_hugepage
""".split()  # noqa: SIM905
_SYSTEM_SETTINGS = ("python3*", "java-*", "ImageMagick-*")  # under /etc
_PREFIX_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg")
_PACKAGES = ("errors", "reference", "exercises", "question_bank", "templates", "grader")
# A submission gets one core, so a larger pool would only use up its time and memory in starting workers.
_CORES_SHOWN = 2


def package_folders() -> list[Path]:
    specs = (importlib.util.find_spec(f"gabarito.{name}") for name in _PACKAGES)
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


@dataclass
class Access:
    libraries: Sequence[str]
    hidden: Sequence[Path] = ()  # These stay unreadable even if they lie among Python's libraries.
    course: str = "/course"  # the folder that paths such as `../../..` lead to
    data_folders: Sequence[str] = ()  # The course lets students' code read these.

    @cached_property
    def path(self) -> list[str]:
        """The entries of `sys.path` that hold Python itself or libraries, and not the user's own folders."""
        places = {Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())}
        for name in ("numpy", "IPython", "msgspec", *map(import_name, self.libraries)):
            if name.isidentifier() and (spec := importlib.util.find_spec(name)) and spec.submodule_search_locations:
                places.add(Path(spec.submodule_search_locations[0]).parent)
        python = Path(sysconfig.get_path("stdlib")).parent
        return [entry for entry in sys.path if entry and (Path(entry) in places or Path(entry).is_relative_to(python))]

    @cached_property
    def readable(self) -> list[str]:
        """Landlock can only allow, so a folder with something hidden inside is allowed entry by entry."""
        prefixes = [Path(prefix) for prefix in {sys.prefix, sys.base_prefix, "/usr", "/usr/local"}]
        copies = [copy for prefix in prefixes for copy in prefix.glob("lib/python*/*-packages/gabarito")]
        ours = (*package_folders(), *copies, *(Path(entry, "gabarito") for entry in self.path))
        barred = {each.resolve() for each in (*self.hidden, *ours) if each.exists()}
        roots = [
            *map(Path, [*_SYSTEM, *self.path, *self.data_folders]),
            *(folder for pattern in _SYSTEM_SETTINGS for folder in Path("/etc").glob(pattern)),
            *(prefix / part for prefix in prefixes for part in _PREFIX_PARTS),
        ]
        return sorted({allowed for root in roots if root.exists() for allowed in _around(root.resolve(), barred)})

    @property
    def linked(self) -> list[str]:
        """What a relative path can lead to. Those that are not readable are there to be refused by name."""
        entries: list[str] = []
        with suppress(OSError):  # Another machine need not have the course.
            entries = [entry.path for entry in os.scandir(self.course) if not entry.name.startswith(".")]
        inside = tuple(os.path.join(entry, "") for entry in entries)
        return [*entries, *(folder for folder in sorted(self.data_folders) if not folder.startswith(inside))]

    def boot_command(self, modules: Iterable[str], **settings: Any) -> list[str]:
        folder = str(Path(standalone.__file__).parent)
        common = {"path": self.path, "modules": list(modules), "standalone": folder}
        script = Path(__file__).with_name("inside") / "boot.py"
        return [sys.executable, "-P", str(script), json.dumps(common | settings)]


def _around(root: Path, barred: set[Path]) -> Iterator[str]:
    inside = {each for each in barred if each.parts[: len(root.parts)] == root.parts}
    if not inside:
        yield str(root)
    elif root not in inside:
        through = {each.relative_to(root).parts[0] for each in inside}
        for entry in os.scandir(root):
            if not entry.is_symlink():
                yield from _around(Path(entry.path), inside) if entry.name in through else [entry.path]


def clean_environment() -> dict[str, str]:
    """Nothing of the grader's environment but what Python needs to start, the time zone and the user's name."""
    needed = ("LD_LIBRARY_PATH", "SYSTEMROOT", "OPENBLAS_CORETYPE", "PYTHONHOME", "TZ")
    single_threaded = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
    programs = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"] if os.name == "posix" else [os.defpath]
    user = "student"
    with suppress(KeyError, OSError):  # A container may run under an id that has no name.
        user = getpass.getuser()
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(single_threaded, "1"),
        **dict.fromkeys(("PYTHON_CPU_COUNT", "LOKY_MAX_CPU_COUNT"), str(min(os.cpu_count() or 1, _CORES_SHOWN))),
        **dict.fromkeys(("USER", "LOGNAME"), user),
        **dict.fromkeys(("PAGER", "GIT_PAGER"), "cat"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *programs]),
        "LANG": "C.UTF-8",
        "TERM": "xterm-color",
        "GIT_CONFIG_NOSYSTEM": "1",  # The machine's settings for git may hold credentials.
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
    }
