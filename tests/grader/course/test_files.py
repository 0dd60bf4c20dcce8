import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from gabarito.grader.course.files import exclusive, write_file

HOLDER = """
import pathlib, sys
from gabarito.grader.course.files import exclusive
with exclusive(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    input()
"""


def test_the_lock_keeps_threads_apart(tmp_path):
    steps = []

    def hold(_):
        with exclusive(tmp_path):
            steps.append("in")
            time.sleep(0.02)
            steps.append("out")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(hold, range(3)))
    assert steps == ["in", "out"] * 3


def test_the_lock_waits_for_another_process_and_is_free_once_that_is_killed(tmp_path):
    entered = threading.Event()

    def enter():
        with exclusive(tmp_path):
            entered.set()

    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"held\n"
        (waiter := threading.Thread(target=enter, daemon=True)).start()
        assert not entered.wait(0.2)
        holder.kill()
    assert entered.wait(60)
    waiter.join()


def test_threads_that_write_in_one_folder_do_not_mix_their_files(tmp_path):
    def write_and_read(name):
        for _ in range(200):
            write_file(tmp_path / name, name)
            assert (tmp_path / name).read_text() == name

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_and_read, "abcd"))
