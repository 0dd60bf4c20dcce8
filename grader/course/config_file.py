"""Runs an `nbgrader_config.py` as nbgrader does, in the course's folder, without changing our own current folder.

All the threads of a process share one current folder. So when a file may depend on it and we are somewhere else,
another process runs the file and sends the settings back.
"""

import ast
import os
import pickle
import subprocess
import sys
from pathlib import Path

from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from gabarito.errors import InputError

_SCRIPT = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import _reply; _reply(sys.argv[1])"


def load_config(path: Path, course_folder: Path) -> Config:
    path = path.absolute()
    try:
        if _has_only_settings(path) or os.path.samefile(os.curdir, course_folder):
            return _run(path)
        return _run_in(course_folder, path)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: {_cause(error)}") from None


def _has_only_settings(path: Path) -> bool:
    """Whether the file imports nothing and uses no name but `c`, so that the current folder cannot matter to it."""
    return not any(
        isinstance(node, ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.Name) and node.id not in ("c", "get_config"))
        for node in ast.walk(ast.parse(path.read_bytes(), path))
    )


def _run(path: Path) -> Config:
    return PyFileConfigLoader(path.name, str(path.parent)).load_config()


def _run_in(folder: Path, path: Path) -> Config:
    # An editable install puts a name on the path that is not a folder, and that must stay as it is.
    import_path = [os.path.abspath(entry) if os.path.exists(entry or os.curdir) else entry for entry in sys.path]
    command = [sys.executable, "-P", "-c", _SCRIPT, str(path), *import_path]
    child = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if child.returncode or not child.stdout:
        raise InputError(f"{path}: it ended the process that was running it.")
    problem, import_folders, environment, pickled = pickle.loads(child.stdout)
    if problem:
        raise InputError(f"{path}: {problem}")
    # The file's plug-ins and database driver run in this process, and need what the file set up for them.
    sys.path += [each for each in import_folders if each not in sys.path]
    os.environ.update(environment)
    config: Config = pickle.loads(pickled)
    return config


def _reply(path: str) -> None:
    """Runs in the other process, and writes the outcome to its standard output."""
    import cloudpickle  # Unlike pickle, it can send a plug-in class that the file itself defines.

    with open(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # What the file prints must not get into the reply.
        import_path, environment = list(sys.path), dict(os.environ)
        try:
            problem, pickled = "", cloudpickle.dumps(_run(Path(path)))
        except Exception as error:
            problem, pickled = _cause(error), b""
        import_folders = [os.path.abspath(each) for each in sys.path if each not in import_path]
        pickle.dump((problem, import_folders, dict(os.environ.items() - environment.items()), pickled), output)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
