"""Judges on a Dask cluster. Workers need no shared disk: submissions go out and notebooks come back as bytes."""

import atexit
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from gabarito.errors import InputError
from gabarito.grader.judge.job import Job, Judged, Plan
from gabarito.grader.judge.submission import Judge
from gabarito.grader.run.plan import code_digest

_AHEAD = 3  # jobs in flight for each worker thread, which bounds our memory
_judges: dict[int, tuple[str, Judge, ExitStack]] = {}  # on a worker: by thread, its run and its judge


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In Gabarito\'s folder, run: pip install ".[dask]"') from None
    try:
        return Client(address, timeout=20, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class ClusterJudge:
    """Like `Judge`. The workers keep their judges warm until it is closed."""

    def __init__(self, address: str, plan: Plan, own_items: dict[str, bytes], run: str = "") -> None:
        """Judges of the same plan that name the same `run` share the workers' warm interpreters."""
        self.client, self._run = connect(address), run or uuid.uuid4().hex
        # A task and not scattered data, so that the scheduler can make it again when a worker dies.
        self._shared = self.client.submit(_shared, _Opaque((self._run, plan, own_items, code_digest())), pure=False)

    def submit(self, job: Job) -> Any:
        return self.client.submit(_judge, self._shared, _Opaque(job), pure=False)

    def judge(self, job: Job) -> Judged:
        judged: Judged = self.submit(job).result()
        return judged

    def close(self) -> None:
        with self.client, suppress(OSError):
            self.client.run(_release, self._run, on_error="ignore")


def judge_on_cluster(
    address: str, students: Sequence[str], plan: Plan, own_items: dict[str, bytes], job_of: Callable[[str], Job]
) -> Iterator[tuple[Job, Judged]]:
    with closing(ClusterJudge(address, plan, own_items)) as judge:
        from distributed import as_completed

        client = judge.client
        waiting, sent, finished = iter(students), dict[Any, Job](), as_completed(loop=client.loop)
        while True:
            room = _AHEAD * max(sum(client.nthreads().values()), 1) - len(sent)
            for student in islice(waiting, max(room, 0)):
                job = job_of(student)
                future = judge.submit(job)
                sent[future.key] = job
                finished.add(future)
            if not sent:
                break
            for future in finished.next_batch():
                yield sent.pop(future.key), future.result()


class _Opaque:
    """Keeps Dask from searching our data for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _shared(data: _Opaque) -> _Opaque:
    return data


def _judge(shared: _Opaque, job: _Opaque) -> Judged:
    run, plan, own_items, digest = shared.value
    if digest != code_digest():
        raise InputError("a Dask worker has another version of Gabarito. Install the same one on every machine.")
    thread = threading.get_ident()
    if thread in _judges and _judges[thread][0] != run:
        _judges.pop(thread)[2].close()
    if thread not in _judges:
        resources = ExitStack()
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="gabarito-items-")))
        for name, content in own_items.items():
            (folder / name).write_bytes(content)
        _judges[thread] = (run, resources.enter_context(closing(Judge(plan, folder, [folder]))), resources)
    return _judges[thread][1].judge(job.value)


@atexit.register
def _release(run: str | None = None) -> None:
    for thread, (owner, _, resources) in list(_judges.items()):
        if run in (owner, None):
            del _judges[thread]
            resources.close()
