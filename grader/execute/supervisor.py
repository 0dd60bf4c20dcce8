"""Decides the system calls that seccomp hands to the judge, and remembers what was refused."""

import errno
import signal
import struct
from collections.abc import Callable
from contextlib import suppress

from gabarito.grader.execute.file_calls import FileCalls, Result
from gabarito.grader.execute.inside.family import Family
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.refusals import Refusal, Refused
from gabarito.grader.execute.socket_calls import SocketCalls
from gabarito.grader.execute.system_call import EXECUTED, Listener, Postponed, SystemCall, as_int
from gabarito.grader.execute.traced.allocations import allocate, reallocate
from gabarito.grader.execute.watch import MOST_PROCESSES, MOST_THREADS, Watch

_CLONE_THREAD, _CLONE_UNTRACED, _CLONE_NAMESPACES = 0x10000, 0x800000, 0x7E020000
_SA_RESTART = 0x10000000
# A program asks for these to learn what a file or the kernel can do, and a "no" is an ordinary answer.
_QUESTIONS = {"ioctl": errno.ENOTTY, "fcntl": errno.EINVAL, "prctl": errno.EINVAL, "close": errno.EBADF}


class Supervisor:
    """One for a warm interpreter. `attend` hands it each new submission's processes."""

    _watch: Watch
    _note: Callable[[Refusal], None]

    def __init__(self, scratch: Scratch, family: Family, files: FileCalls) -> None:
        self._family, self._files = family, files
        self._handlers: dict[str, Callable[..., Result]] = {
            EXECUTED: lambda *_: None,
            **files.handlers,
            **SocketCalls(scratch, files).handlers,
            "clone": self._clone,
            "fork": lambda call, *_: self._clone(call, 0),
            "vfork": lambda call, *_: self._clone(call, 0),
            "kill": self._signal,
            "tkill": self._signal,
            "tgkill": self._signal,
            "prlimit64": self._adjust_own_process,
            "sched_setaffinity": self._adjust_own_process,
            "rt_sigaction": self._handle_child_signal,
            "mmap": allocate,
            "mremap": reallocate,
        }

    def attend(self, watch: Watch, note: Callable[[Refusal], None]) -> None:
        self._watch, self._note = watch, note
        self._files.attend(note)

    def answer(self, listener: Listener) -> None:
        try:
            call = listener.receive()
        except OSError:  # The caller was killed or interrupted before we got to it.
            return
        try:
            if call.name not in self._handlers:
                error = _QUESTIONS.get(call.name)
                raise OSError(error, call.name) if error else Refused("call", call.name, errno.ENOSYS)
            result = self._handlers[call.name](call, *call.arguments)
        except Postponed:
            call.postpone()
        except OSError as error:
            if isinstance(error, Refused):
                self._note(error.refusal)
            call.fail(error.errno or errno.EINVAL)
        except (ValueError, OverflowError, struct.error):  # The arguments make no sense.
            call.fail(errno.EINVAL)
        else:
            call.proceed() if result is None else call.finish(result)

    def _clone(self, call: SystemCall, flags: int, *_: int) -> Result:
        # RLIMIT_NPROC does not bind root, and all of a user's sandboxes would share it, so the judge counts instead.
        if flags & (_CLONE_NAMESPACES | _CLONE_UNTRACED):
            raise Refused("call", "clone")
        is_thread = bool(flags & _CLONE_THREAD)
        if not self._watch.admit(call.thread, is_thread):
            raise Refused("processes", str(MOST_THREADS if is_thread else MOST_PROCESSES), error=errno.EAGAIN)
        return None

    def _signal(self, call: SystemCall, target: int, *_: int) -> Result:
        """Keeps signals among the student's processes, where Landlock is too old to do that."""
        target = as_int(target)
        if target == -1:
            raise Refused("signal")
        if target < 0:
            # A group cannot span sessions, and the student's processes began a session of their own.
            ours = any(member.group == -target for member in self._family.members().values())
        else:
            ours = target == 0 or self._family.includes(target)
        if not ours:
            raise ProcessLookupError(errno.ESRCH, "not the student's")
        return None

    def _adjust_own_process(self, call: SystemCall, target: int, *_: int) -> Result:
        if not self._family.includes(as_int(target)):
            raise Refused("signal")
        return None

    def _handle_child_signal(self, call: SystemCall, number: int, action: int, *_: int) -> Result:
        """Has the kernel restart the calls that a child's exit interrupts.

        A call that waits for the judge can be interrupted, even `fork` and `open`, which otherwise never are. A shell
        does not expect that, and would now and then fail in the middle of a pipeline.
        """
        if number == signal.SIGCHLD and action:
            with suppress(OSError):
                handler, flags = struct.unpack("QQ", call.read(action, 16))
                if handler > signal.SIG_IGN:
                    call.write(action + 8, struct.pack("Q", flags | _SA_RESTART))
        return None
