"""Hears of system calls through `ptrace`, where seccomp has no notifications.

Only the thread that traces a process can wait for it or change it, so a tracer is a thread of its own. It decides
nothing: it brings each call to the judge, and carries the answer out. The judge never waits for it, so limits hold
whatever keeps it busy. Without a tracer, the filter fails every call that it would have asked about.
"""

import errno
import os
import queue
import signal
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from gabarito.grader.execute.inside.family import ON_GVISOR, status
from gabarito.grader.execute.inside.landlock import libc
from gabarito.grader.execute.inside.system_calls import CARRIER
from gabarito.grader.execute.system_call import EXECUTED, SystemCall, call_name
from gabarito.grader.execute.traced import ptrace
from gabarito.grader.execute.traced.tracees import Stop, Tracees

_NUDGE = 63  # A real-time signal, because a second one of those is not dropped while the first is pending.
_IN_A_CALL = signal.SIGTRAP | 0x80
_STOPPING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_BELOW_THE_STACK = 256  # past the 128 bytes that a function may use without moving the stack pointer


class Tracer:
    slowness = 40 if ON_GVISOR else 4

    def __init__(self, leader: int, carrier: Sequence[int], names: Sequence[str], tracees: Tracees) -> None:
        """`carrier` is a pair of sockets, of which the second is `CARRIER` in every traced process."""
        self.names, self.tracees = names, tracees
        self._ours, self._theirs = (socket.socket(fileno=end) for end in carrier)
        self._ours.setblocking(False)
        self.answers: queue.SimpleQueue[tuple[TracedCall, Callable[[], None]] | None] = queue.SimpleQueue()
        self._bell, self._ring = os.pipe()
        self._asked: dict[int, TracedCall] = {}  # by thread
        self._were_stopped: set[int] = set()
        self._closing, self._cpu_seconds = False, 0.0
        seized: Future[None] = Future()
        self._thread = threading.Thread(target=self._trace, args=(leader, seized), daemon=True)
        self._thread.start()
        try:
            seized.result()
            self._ours.send(b".")  # The leader waits for this.
        except BaseException:
            self.close()
            raise

    def fileno(self) -> int:
        return self._bell

    def receive(self) -> SystemCall:
        os.read(self._bell, 1)
        return self._latest

    def is_busy(self) -> bool:
        if not self.tracees.waiting:
            return self._thread.is_alive()
        return bool((found := status(f"self/task/{self._thread.native_id}")) and found.running)

    def cpu_seconds(self) -> float:
        return self._cpu_seconds

    def tick(self) -> None:
        """gVisor overlooks a signal that comes while a thread is stopped, until another comes. So another is sent."""
        while ON_GVISOR and self._were_stopped:
            thread = self._were_stopped.pop()
            if self.tracees.includes(thread):
                libc.syscall(self.names.index("tgkill"), self.tracees.process_of(thread), thread, _NUDGE)

    def close(self) -> None:
        """Returns once every traced process has ended."""
        self._closing = True
        self.answers.put(None)
        self.tracees.kill_all()
        self._thread.join()
        while not self.answers.empty():
            if answer := self.answers.get():
                answer[0].drop_gift()
        self._ours.close()
        self._theirs.close()
        os.close(self._bell)
        os.close(self._ring)

    def send(self, descriptor: int) -> None:
        with suppress(BlockingIOError):  # A process that was killed may have left its descriptor in the carrier.
            self._theirs.recv(1, socket.MSG_DONTWAIT)
        socket.send_fds(self._ours, [b"."], [descriptor])

    def _trace(self, leader: int, seized: Future[None]) -> None:
        try:
            self.tracees.begin(leader)
        except OSError as error:
            seized.set_exception(error)
            return
        seized.set_result(None)
        with suppress(ChildProcessError):
            while True:
                stop = self.tracees.next_stop()
                self._asked.pop(stop.thread, None)
                if stop.signal:
                    with suppress(ProcessLookupError):  # It was killed meanwhile.
                        self._attend(stop)
                self._cpu_seconds = time.thread_time()

    def _attend(self, stop: Stop) -> None:
        if self._closing:
            os.kill(stop.thread, signal.SIGKILL)
        elif ON_GVISOR and stop.signal == _NUDGE:
            ptrace.request(ptrace.CONTINUE, stop.thread)
            return
        elif stop.event == ptrace.SECCOMP:
            call = TracedCall(self, stop.thread)
            call.spare_the_carrier() if call.name == "close_range" else self._ask(call)
        elif stop.event == ptrace.EXEC:
            self._ask(_LoadedProgram(self, stop.thread))
        elif stop.event == ptrace.STOP and stop.signal in _STOPPING:
            ptrace.request(ptrace.LISTEN, stop.thread)
        else:
            ptrace.request(ptrace.CONTINUE, stop.thread, 0, 0 if stop.event else stop.signal)
        self._were_stopped.add(stop.thread)

    def _ask(self, call: "TracedCall") -> None:
        self._latest = self._asked[call.thread] = call
        os.write(self._ring, b".")
        while answer := self.answers.get():  # Answers to postponed calls may come first.
            answered, carry_out = answer
            with suppress(ProcessLookupError):
                if self._asked.get(answered.thread) is answered:
                    carry_out()
            if answered is call:
                return


class TracedCall(SystemCall):
    """The judge's answer leaves the work to the tracer's thread."""

    def __init__(self, tracer: Tracer, thread: int) -> None:
        self._tracer, self._registers = tracer, ptrace.Registers(thread)
        self._gift: int | None = None
        self._writes: list[tuple[int, bytes]] = []
        self._missed: list[int] = []  # signals that came while the thread made our calls
        super().__init__(thread, call_name(self._registers.number, tracer.names), self._registers.arguments)

    def write(self, address: int, data: bytes) -> None:
        self._writes.append((address, data))

    def give(self, descriptor: int, *, close_on_exec: bool, replacing: int | None = None) -> int:
        self._gift, self._close_on_exec, self._replacing = descriptor, close_on_exec, replacing
        return 0

    def proceed(self) -> None:
        self._tracer.answers.put((self, self._proceed))

    def finish(self, result: int) -> None:
        self._tracer.answers.put((self, partial(self._return, result)))

    def postpone(self) -> None:
        self._tracer.answers.put((self, lambda: None))

    def spare_the_carrier(self) -> None:
        """Makes a `close_range` end just before the last descriptor."""
        self._registers.replace(self._registers.number, (min(self.arguments[0], CARRIER), CARRIER - 1))
        self._resume()

    def drop_gift(self) -> None:
        if self._gift is not None:
            os.close(self._gift)
            self._gift = None

    def __del__(self) -> None:
        with suppress(AttributeError):  # The thread was killed before its registers were read.
            self.drop_gift()

    def _resume(self) -> None:
        ptrace.request(ptrace.CONTINUE, self.thread)

    def _proceed(self) -> None:
        with suppress(OSError, struct.error):
            self._write_now()
        self._resume()

    def _write_now(self) -> None:
        while self._writes:
            ptrace.write(self.thread, *self._writes.pop(0), self.read)

    def _return(self, result: int) -> None:
        try:
            self._write_now()
            result = result if self._gift is None else self._hand_over(self._gift)
        except ProcessLookupError:
            raise
        except (OSError, struct.error):  # The caller has tampered with its stack or with the carrier.
            result = -errno.EIO
        finally:
            self.drop_gift()
        self._registers.skip(result)
        self._resume()
        for number in self._missed:
            os.kill(self._tracer.tracees.process_of(self.thread), number)

    def _hand_over(self, descriptor: int) -> int:
        """Has the caller receive the descriptor, in place of the call that it made.

        Its other threads can disturb this, but every call that it is made to make is one that it may make anyway.
        """
        header = self._registers.stack - _BELOW_THE_STACK & ~15
        vector, control, byte = header + 56, header + 72, header + 96
        self.write(header, struct.pack("7Q2Q4Q", 0, 0, vector, 1, control, 24, 0, byte, 1, 0, 0, 0, 0))
        self._write_now()
        self._tracer.send(descriptor)
        flags = socket.MSG_DONTWAIT | socket.MSG_CMSG_CLOEXEC * self._close_on_exec
        self._registers.replace(self._tracer.names.index("recvmsg"), (CARRIER, header, flags))
        if (result := self._make_call()) < 0:
            return result
        length, received = struct.unpack("Q8xi", self.read(control, 20))
        if not length:
            return -errno.EMFILE
        if self._replacing is None:
            return int(received)
        result = self._call_again("dup3", received, self._replacing, os.O_CLOEXEC * self._close_on_exec)
        self._call_again("close", received)
        return min(result, 0)

    def _call_again(self, name: str, *arguments: int) -> int:
        self._registers.repeat(self._tracer.names.index(name), arguments)
        return self._make_call()

    def _make_call(self) -> int:
        """Runs the thread to the end of the call that its registers are set for."""
        while True:
            ptrace.request(ptrace.TO_NEXT_CALL, self.thread)
            stop = self._tracer.tracees.next_stop_of(self.thread)
            if stop.event == ptrace.SECCOMP:  # That is not our call, so the code was changed under us.
                os.kill(self.thread, signal.SIGKILL)
                raise ProcessLookupError
            if stop.signal != _IN_A_CALL:
                self._missed += [stop.signal] if not stop.event and stop.signal not in self._missed else []
            elif not (registers := ptrace.Registers(self.thread)).entering:
                return registers.result


class _LoadedProgram(TracedCall):
    def __init__(self, tracer: Tracer, thread: int) -> None:
        super().__init__(tracer, thread)
        self.name = EXECUTED

    def _return(self, result: int) -> None:
        """It is too late for an error: the program that called `execve` is gone."""
        os.kill(self.thread, signal.SIGKILL)
