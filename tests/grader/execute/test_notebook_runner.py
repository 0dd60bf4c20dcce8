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
