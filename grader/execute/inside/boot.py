"""The script that starts a clean interpreter: `python -P boot.py SETTINGS`.

It loads the few modules needed by path, so that the rest of Gabarito is never in memory and cannot be imported.
"""

import builtins
import gc
import importlib.util
import json
import sys
from pathlib import Path
from types import ModuleType

# Each comes after those that it imports, and the last one that is loaded has the `main` to run.
_MODULES = ["wire", "outputs", "interpreter", "disguise", "plain_cells", "lighter", "shell"]
_MODULES += ["cells", "salvage", "statements", "purity", "calls", "stand_ins", "ways", "runner"]
_CONFINING_MODULES = ["rehearsal", "scratch", "family", "landlock", "system_calls", "confine", "server"]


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
    sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
    for name in ("values", "answers", "predictions", "running", "checks"):
        _load(f"gabarito.exercises.standalone.{name}", Path(settings["standalone"], f"{name}.py"))
    for name in [*_MODULES, *(_CONFINING_MODULES if settings["confined"] else [])]:
        module = _load(f"gabarito.grader.execute.inside.{name}", Path(__file__).with_name(f"{name}.py"))
    for name in [name for name in sys.modules if "gabarito" in name]:
        del sys.modules[name]
    sys.modules["gabarito"] = None  # type: ignore[assignment]
    module.main(settings)


if __name__ == "__main__":
    main()
