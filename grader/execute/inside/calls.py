"""Calls a student's function on cases, and reports plain data."""

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from gabarito.exercises.standalone.values import TooLarge
from gabarito.grader.execute.inside.interpreter import seed_randomness
from gabarito.grader.execute.inside.outputs import outputs, restore_streams
from gabarito.grader.execute.inside.shell import describe, missing_module
from gabarito.grader.execute.inside.wire import Failed, OutOfMemory, Reply, Shortcut


def call_on_cases(
    attempt: Callable[..., Reply], cases: list[tuple[Any, ...]], shortcuts: list[str], send: Callable[[Reply], None]
) -> None:
    used: list[str] = []
    seed_randomness()
    np.seterr(all="ignore")
    warnings.simplefilter("ignore")
    for arguments in cases:
        outputs.restart()
        restore_streams()
        reply: Reply
        try:
            sys.setprofile(_watcher(shortcuts, used) if shortcuts else None)
            try:
                reply = attempt(*arguments)
            finally:
                sys.setprofile(None)
        except MemoryError:
            reply = OutOfMemory()
        except TooLarge:
            reply = Failed("the value returned is too large or too deeply nested")
        except BaseException as error:
            reply = Failed(describe(error), missing_module(error))
        send(Shortcut(used[0]) if used else reply)
        if used or isinstance(reply, OutOfMemory):
            return


def _watcher(shortcuts: list[str], used: list[str]) -> Callable[[FrameType, str, Any], None]:
    seen = set()

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or frame.f_code in seen:
            return
        module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_qualname.partition(".")[0]
        for shortcut in shortcuts:
            package, _dot, last = shortcut.rpartition(".")
            if f"{module}.".startswith(f"{shortcut}.") or (name == last and f"{module}.".startswith(f"{package}.")):
                if not _importing(frame):
                    used.append(shortcut)
                    sys.setprofile(None)
                return
        seen.add(frame.f_code)

    return watch


def _importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
