"""The ways in which a student's definition is put to work on one case, and what each replies."""

import sys
from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.pylabtools import select_figure_formats

from gabarito.exercises.standalone.checks import run_example
from gabarito.exercises.standalone.predictions import as_column
from gabarito.exercises.standalone.running import run_and_show, run_calls
from gabarito.exercises.standalone.values import plain, portable
from gabarito.grader.execute.inside.outputs import outputs
from gabarito.grader.execute.inside.shell import describe, missing_module, traceback_text
from gabarito.grader.execute.inside.wire import CallTask, CellRan, Predicted, Reply, Returned, safe_text


def attempt(request: CallTask, definition: Any, *case: Any) -> Reply:
    match request.way:
        case "function":
            value = definition(*case)
        case "example":
            value = run_example(definition, *case)
        case "class":
            value = run_calls(request.task, definition, *case)
        case "predict":
            predicts, *tables = case
            column = as_column(definition(*tables), predicts)
            return Predicted(column if column is not None and len(column) == len(tables[-1]) else None)
        case "show":
            return _shown(definition, case)
    return Returned(portable(plain(value)), safe_text(type(value).__name__, 20))


def _shown(function: Callable[..., Any], arguments: tuple[Any, ...]) -> CellRan:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        # The notebook's other cells may have left figures open, or asked for SVG, which a marker is not shown.
        pyplot.close("all")
        select_figure_formats(get_ipython(), {"png"})
    try:
        run_and_show(function, *arguments)
    except MemoryError:
        raise
    except BaseException as error:
        run_and_show(lambda: None)  # What it drew before the error may still earn something.
        outputs.fail(traceback_text(error))
        return CellRan(outputs.collected(), describe(error), missing_module(error))
    return CellRan(outputs.collected())
