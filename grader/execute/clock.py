"""Takes the time spent waiting for a core out of a submission's CPU time.

Some hosts' CPU clocks run on while a process waits for a core: gVisor's do, and so do a virtual machine's when its host
is busy. A right answer must not be stopped for that, so the judge now and then times known work on the same clock.
"""

import statistics
import time

_STEP = 2000  # additions, which take well under the time that a process keeps a core
_SAMPLE_SECONDS = 0.015  # long enough to lose the core several times on a busy host
_SHORTEST_INTERVAL = 0.3


def overcount() -> float:
    """How many seconds the CPU clock now shows for one second of work."""
    steps, counted, began = [], time.thread_time(), time.perf_counter()
    done = 0.0
    while done < _SAMPLE_SECONDS:
        for _ in range(20):
            before = time.perf_counter()
            sum(range(_STEP))
            steps.append(time.perf_counter() - before)
        # Few steps are interrupted, so the median is what a step really costs.
        done = statistics.median(steps) * len(steps) or _SAMPLE_SECONDS
    # A clock that moves in ticks may be ahead of the time that has passed.
    return max(min(time.thread_time() - counted, time.perf_counter() - began) / done, 1)


class Waiting:
    """How much of what one submission's clocks show was not work."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._measured_at, self._overcount = 0.0, 1.0

    def is_due(self, shown: float) -> bool:
        return shown - self._measured_at > max(_SHORTEST_INTERVAL, (shown - self.seconds) / 4)

    def measure(self, shown: float) -> None:
        """Accounts for the time since the last measurement, by the busier of its two ends."""
        earlier, self._overcount = self._overcount, overcount()
        self.seconds += (shown - self._measured_at) * (1 - 1 / max(earlier, self._overcount))
        self._measured_at = shown
