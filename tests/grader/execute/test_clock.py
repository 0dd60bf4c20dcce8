"""A host whose CPU clock counts waiting for a core stops no right answer, and still stops a runaway."""

from itertools import count
from types import SimpleNamespace

import pytest

from gabarito.grader.course.settings import Limits
from gabarito.grader.execute import clock, watch
from gabarito.grader.execute.notebook_runner import Code
from support.sandbox import run_cells


@pytest.mark.parametrize(("counts_waiting", "expected"), [(True, 5), (False, 1)])
def test_waiting_is_told_from_work(monkeypatch, counts_waiting, expected):
    steps, passed = count(), SimpleNamespace(work=0.0, waiting=0.0)

    def step(_):
        passed.work += 1e-4
        passed.waiting += 4e-3 if next(steps) % 10 == 9 else 0

    clocks = SimpleNamespace(
        perf_counter=lambda: passed.work + passed.waiting,
        thread_time=lambda: passed.work + passed.waiting * counts_waiting,
    )
    monkeypatch.setattr(clock, "time", clocks)
    monkeypatch.setattr(clock, "sum", step, raising=False)
    assert clock.overcount() == pytest.approx(expected)


def test_only_work_counts_against_the_limit(monkeypatch):
    shown = watch._cpu_seconds
    monkeypatch.setattr(watch, "_cpu_seconds", lambda pid: 4 * shown(pid))
    monkeypatch.setattr(clock, "overcount", lambda: 4)
    work = "import time\nend = time.process_time() + 0.2\nwhile time.process_time() < end: pass"
    ran = run_cells([Code(work), Code("while True: pass")], Limits(cpu_seconds=0.4))
    assert [each.stopped for each in ran] == [None, "cpu"]
