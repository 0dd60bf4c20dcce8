"""Runs the cells of a hand-written notebook whole, through IPython and inside an event loop, as a kernel does."""

import contextvars
import signal
from collections.abc import Collection
from typing import Any

from gabarito.grader.execute.inside.outputs import outputs, restore_streams
from gabarito.grader.execute.inside.shell import Shell, missing_module, traceback_text
from gabarito.grader.execute.inside.wire import CellRan, safe_text


class Cells:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._context = contextvars.copy_context()  # NumPy keeps its print options here, from one cell to the next.
        self._running = False
        signal.signal(signal.SIGINT, self._interrupt)
        outputs.capture_descriptors()
        restore_streams()

    def run(self, source: str, kept_names: Collection[str]) -> CellRan:
        outputs.restart()
        self._shell.kept_names = kept_names
        loop = self._shell.loop
        task = loop.create_task(self._execute(source), context=self._context)
        error: BaseException | None
        try:
            try:
                self._running = True
                error = loop.run_until_complete(task)
            finally:
                self._running = False
        except BaseException as raised:
            task.cancel()
            error = raised
        if error is None:
            return CellRan(outputs.collected())
        outputs.takers.clear()
        if not any(output.kind == "error" for output in outputs.collected()):
            outputs.fail(traceback_text(error))
        return CellRan(outputs.collected(), safe_text(type(error).__name__, 100), missing_module(error))

    async def _execute(self, source: str) -> BaseException | None:
        shell = self._shell
        if ("await" in source or "async" in source) and self._awaits(source):
            try:
                result = await shell.run_cell_async(source, True, transformed_cell=shell.transform_cell(source))
            finally:
                shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", result)
        else:
            result = shell.run_cell(source, store_history=True)
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    def _awaits(self, source: str) -> bool:
        return self._shell.should_run_async(source, transformed_cell=self._shell.transform_cell(source))

    def _interrupt(self, *_: Any) -> None:
        if self._running:
            raise KeyboardInterrupt
