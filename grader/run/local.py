"""Judges on this machine's cores: a forked judge for each, with a warm interpreter of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from gabarito.grader.course.cores import Outcome, WorkerKilled, in_workers
from gabarito.grader.judge.submission import Judge


def judge_locally(
    students: Sequence[str], new_judge: Callable[[], Judge], work: Callable[[Judge, str], Outcome], jobs: int
) -> Iterator[Outcome]:
    """The outcomes of `work`, in the order in which they finish."""

    @contextmanager
    def with_a_judge() -> Iterator[Callable[[str], Outcome]]:
        with closing(new_judge()) as judge:
            yield partial(work, judge)

    try:
        yield from in_workers(with_a_judge, students, jobs, pinned=True)
    except WorkerKilled:
        raise WorkerKilled("A grading process was killed. What was graded is kept: run the command again.") from None
