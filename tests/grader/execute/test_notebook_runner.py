"""However many cells a student adds to a hand-written notebook, its tests still run and our memory is bounded."""

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.notebook_runner import MOST_OUTPUT, Code
from support.sandbox import run_cells


def run(cells, seconds):
    return run_cells(cells, Limits(cpu_seconds=seconds, wall_seconds=seconds))


def test_thousands_of_runaway_cells_end_and_spare_the_tests():
    for source in ("while True: pass", "import os; os._exit(0)"):
        ran = run([Code("x = 1"), *[Code(source, added=True)] * 3000, Code("x / 2")], 0.15)
        assert all(each.stopped for each in ran[1:-1])
        assert (ran[-1].stopped, ran[-1].reply.outputs[0].data) == (None, {"text/plain": "0.5"})


def test_outputs_stop_being_kept_but_still_decide_a_test():
    picture = "display({'image/png': 'A' * 4_000_000}, raw=True)"
    ran = run([*[Code(picture, added=True)] * 25, Code(f"{picture}; assert False")], 30)
    kept = sum(len(output.data.get("image/png", "")) for each in ran for output in each.reply.outputs)
    assert MOST_OUTPUT / 2 < kept <= MOST_OUTPUT
    assert [output.kind for output in ran[-1].reply.outputs] == ["error"]


PLAIN_CELLS = [
    "import numpy as np\nx = 1\nx + 1",
    "_ + 1  # a comment; and more\n\n",
    "x = 2; x",
    "x;",
    "for i in range(2):\n    i\nelse:\n    3",
    "[i\nfor i in range(2)\nif i]",
    "x = 1 \\\n+ 2",
    'text = """\nif x\n"""\nlen(text)',
    'len("""\nif x""")',
    "@staticmethod\ndef f():\n    pass",
    "def g():\n    return 1 / 0\nprint('before')\ng()\nprint('after')",
    "match x:\n    case 3:\n        x",
    "print('before')\nreturn 1",
    "y = 1\nglobal y\ny",
    "x is 3",
    "'a docstring'\n'another'\n__doc__",
    "  x",
    "np.set_printoptions(precision=2)",
    "np.array([1 / 3])",
    "import inspect\ninspect.getsource(g), g.__code__.co_filename",
    "pwd",
    "# nothing",
    "display(x)\nraise SystemExit",
    "In[3], _i, Out[2], len(In)",
    "import asyncio\nasyncio.get_running_loop().is_running()",
]


def test_plain_cells_give_what_ipython_gives():
    def outputs(first, is_instructors=False):
        ran = run([Code(first), *(Code(each, is_instructors=is_instructors) for each in PLAIN_CELLS)], 30)
        shown = [[output for output in each.reply.outputs if "To exit" not in output.text] for each in ran]
        return {cell: (shown[n], ran[n].reply.error) for n, cell in enumerate(PLAIN_CELLS, 1) if cell != "pwd"}

    assert outputs("get_ipython();") == outputs("pass") == outputs("pass", is_instructors=True)
