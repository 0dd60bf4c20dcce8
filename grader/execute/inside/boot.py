"""The script that starts a clean interpreter: `python -S -s -P boot.py SETTINGS`.

It loads the few modules needed by path, so that the rest of Gabarito is never in memory and cannot be imported.
"""

import builtins
import gc
import importlib.util
import json
import sys
from pathlib import Path
from types import ModuleType


def _load(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # A copy, so that a student who rebinds a builtin does not break our side of the process.
    module.__dict__["__builtins__"] = dict(vars(builtins))
    spec.loader.exec_module(module)
    return module


def main() -> None:
    settings = json.loads(sys.argv.pop())
    gc.disable()  # importing makes little garbage; `serve` turns it back on
    sys.path[:] = settings["path"]
    for name in ("values", "answers", "checks"):
        _load(f"gabarito.exercises.standalone.{name}", Path(settings["standalone"], f"{name}.py"))
    names = ["wire", "shell", "cells", "statements", "calls", "runner"]
    for name in [*names, *(["scratch", "confine", "server"] if settings["confined"] else [])]:
        module = _load(f"gabarito.grader.execute.inside.{name}", Path(__file__).with_name(f"{name}.py"))
    for name in [name for name in sys.modules if name.startswith("gabarito")]:
        del sys.modules[name]
    sys.modules["gabarito"] = None  # type: ignore[assignment]
    module.main(settings)


if __name__ == "__main__":
    main()
