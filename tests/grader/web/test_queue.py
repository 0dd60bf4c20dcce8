"""How the judges are shared. Workers are stand-ins here; `test_running.py` has real ones."""

import threading
from queue import Queue as Mailbox

from gabarito.grader.desk import queue


def test_slow_work_holds_nobody_up_and_a_killed_judge_loses_nothing(site, monkeypatch):
    judged, release, killed = Mailbox(), threading.Event(), set()

    class Worker:
        is_alive = True

        def __init__(self, *_):
            pass

        def stop(self):
            release.set()

        def ask(self, method, id):
            if method == "judge":
                sender = site.desk.receipts.get(id).sender
                if sender == "s001":
                    release.wait(60)
                elif id not in killed:
                    killed.add(id)
                    return "a judging process was killed."
                judged.put(id)
            return ""

    monkeypatch.setattr(queue, "Worker", Worker)
    monkeypatch.setattr(queue, "_SLOW_SECONDS", 0.01)
    slow, other = site.visitor("s001"), site.visitor("s002")
    endless = [slow.upload().json["id"] for _ in range(4)]
    quick = other.upload().json["id"]
    judging = queue.Queue(site.desk, jobs=1)
    judging.start()
    try:
        assert judged.get(timeout=30) == quick
        release.set()
        assert [judged.get(timeout=30) for _ in endless] == endless
    finally:
        judging.stop()
