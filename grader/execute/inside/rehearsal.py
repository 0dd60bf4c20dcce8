"""Does once, in the warm interpreter, what each fork would otherwise load, compile or optimise for itself."""

import ast
import asyncio
import linecache
import pickle
import sys
from contextlib import closing
from typing import Any

import numpy as np

from gabarito.exercises.standalone.values import plain, portable
from gabarito.grader.execute.inside.cells import may_need_kernel
from gabarito.grader.execute.inside.interpreter import seed_randomness
from gabarito.grader.execute.inside.outputs import outputs, restore_streams
from gabarito.grader.execute.inside.plain_cells import compile_plain, renamed
from gabarito.grader.execute.inside.purity import names_used_if_pure
from gabarito.grader.execute.inside.shell import Shell, traceback_text
from gabarito.grader.execute.inside.wire import LENGTH, CellRan, Returned, RunCell, decode_request, framed

_RUNS = 10  # Python optimises code after a few.
_SAMPLE = """
import numpy as np
def sample(values):
    p = np.asarray(values) / np.sum(values)
    np.unique(values), np.unique(p), np.mean(p), np.argsort(p), np.max(values), np.ravel(p), p.sum(), p <= p[0]
    return float(1 - np.sum(p[p > 0] ** 2 * -np.log(p)))
np.testing.assert_allclose(sample(np.array([2])), 1.0, atol=1e-9)
np.testing.assert_allclose([np.isclose(1, 1.0), np.allclose([1.0], [1])], [1.0, 0.5])
"""


def rehearse(shell: Shell) -> None:
    async def run_a_cell() -> None:
        shell.run_cell("len('')\nNone")

    restore_streams()
    shell.transform_cell("%time 1")
    assert shell.display_formatter
    shell.display_formatter.format([np.zeros(1)])
    with closing(asyncio.new_event_loop()) as loop:
        for _ in range(_RUNS):
            loop.run_until_complete(run_a_cell())
            _run_sample(shell)
    outputs.restart()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


def _run_sample(shell: Shell) -> None:
    names: dict[str, Any] = {}
    decode_request(framed(RunCell(_SAMPLE, []))[LENGTH.size :])
    filename = shell.compile.cache(_SAMPLE)
    seed_randomness()
    may_need_kernel(_SAMPLE)
    ast.parse(_SAMPLE)
    try:
        for code in compile_plain(_SAMPLE) or ():
            exec(renamed(code, filename), names)
    except AssertionError as error:
        outputs.fail(traceback_text(error))
    names_used_if_pure(names["sample"], names)
    framed(CellRan(outputs.collected()))
    framed(Returned(portable(plain(pickle.loads(pickle.dumps(np.zeros(2), 5))))))
    del linecache.cache[filename]
