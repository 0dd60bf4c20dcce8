"""Answers a confined process's system calls on files.

Landlock is the barrier. The judge adds three things: it notices what Landlock is about to refuse, it does inside the
scratch folder what Landlock cannot limit to it (modes, times and, on old kernels, moves), and it supplies the few
system files of which a process may only see its own part. Without Landlock, `FileBroker` must take over every call
that is let through here.
"""

import errno
import grp
import os
import pwd
import re
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gabarito.grader.execute.inside.family import Family
from gabarito.grader.execute.inside.landlock import MOVES_FILES
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.inside.wire import LARGEST_FILE
from gabarito.grader.execute.paths import HERE, locate, locate_if_possible, pinned, real_path, within
from gabarito.grader.execute.refusals import Refusal, Refused
from gabarito.grader.execute.system_call import SystemCall, as_int

_NO_FOLLOW, REMOVE_FOLDER = 0x100, 0x200  # AT_SYMLINK_NOFOLLOW and AT_REMOVEDIR
_CREATING = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
_NOW, _UNCHANGED = 2**30 - 1, 2**30 - 2  # UTIME_NOW and UTIME_OMIT
_SHARED_MEMORY = re.compile(r"/dev/shm/([^/]+)")
# These describe a process and lead to no other file.
_ABOUT_A_PROCESS = re.compile(
    r"/proc/(\d+)(?:/task/\d+)?/(?:s?maps|smaps_rollup|stat|statm|status|cmdline|comm|environ|limits|io|auxv|cgroup"
    r"|cpuset|mounts|mountinfo|children|fd/?|fdinfo/\d+|task/?)"
)
_NAME_SERVICE = ("/etc/hosts", "/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf")
# Programs try these as a matter of course, and carry on without them.
_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty")
_ROUTINE = re.compile(r"^/proc/\d+/|^/proc/sys/|^/sys/|^/run/|/__pycache__(?:/|$)|^[^/]|^/memfd:")

Result = int | None  # None lets the kernel carry the call out.


class FileCalls:
    def __init__(
        self, scratch: Scratch, family: Family, readable: Sequence[str], listable: Sequence[str], landlock_version: int
    ) -> None:
        self._scratch, self._family, self._landlock_version = scratch, family, landlock_version
        self._own = tuple(f"{folder}/" for folder in scratch.writable)
        self._readable, self._listable = {*readable, *scratch.writable, os.devnull}, set(listable)
        self._note: Callable[[Refusal], None] = lambda refusal: None
        # Older calls are the newer ones, relative to the current folder.
        self.handlers: dict[str, Callable[..., Result]] = {
            "openat": self._open,
            "open": lambda call, *arguments: self._open(call, HERE, *arguments),
            "creat": lambda call, path, mode, *_: self._open(call, HERE, path, _CREATING, mode),
            "execveat": self._execute,
            "execve": lambda call, path, *_: self._execute(call, HERE, path),
            "mkdirat": self._make_folder,
            "mkdir": lambda call, *arguments: self._make_folder(call, HERE, *arguments),
            "unlinkat": self._remove,
            "unlink": lambda call, path, *_: self._remove(call, HERE, path, 0),
            "rmdir": lambda call, path, *_: self._remove(call, HERE, path, REMOVE_FOLDER),
            "symlinkat": self._symlink,
            "symlink": lambda call, target, path, *_: self._symlink(call, target, HERE, path),
            "linkat": self._link,
            "link": lambda call, old, new, *_: self._link(call, HERE, old, HERE, new),
            "renameat2": self._rename,
            "renameat": lambda call, *arguments: self._rename(call, *arguments[:4], 0),
            "rename": lambda call, old, new, *_: self._rename(call, HERE, old, HERE, new, 0),
            "fchmodat2": self._set_mode,
            "fchmodat": lambda call, folder, path, mode, *_: self._set_mode(call, folder, path, mode, 0),
            "fchmod": lambda call, file, mode, *_: self._set_mode(call, file, 0, mode, 0),
            "chmod": lambda call, path, mode, *_: self._set_mode(call, HERE, path, mode, 0),
            "fchownat": self._set_owner,
            "fchown": lambda call, file, *_: self._set_owner(call, file, 0),
            "chown": lambda call, path, *_: self._set_owner(call, HERE, path),
            "lchown": lambda call, path, *_: self._set_owner(call, HERE, path),
            "utimensat": self._set_times,
            "truncate": self._truncate,
        }

    def attend(self, note: Callable[[Refusal], None]) -> None:
        """Begins a new submission."""
        self._note = note

    @contextmanager
    def own_folder_of(self, path: str) -> Iterator[tuple[int, str]]:
        """The folder that holds `path`, if the student may write in it, and the name within that folder."""
        folder, name = os.path.split(path.rstrip("/"))
        with pinned(folder) as (descriptor, real):
            if not f"{real}/".startswith(self._own):
                raise Refused("write", self._shown(os.path.join(real, name)), errno.EACCES)
            yield descriptor, name

    def _open(self, call: SystemCall, folder: int, address: int, flags: int, mode: int, *_: int) -> Result:
        writes = flags & os.O_ACCMODE != os.O_RDONLY
        if flags & os.O_TRUNC and flags & os.O_ACCMODE not in (os.O_WRONLY, os.O_RDWR):
            # Before its third version, Landlock would let this empty a file that may only be read.
            raise Refused("call", "open(O_RDONLY | O_TRUNC)")
        path = locate_if_possible(call, folder, address)
        if not flags & os.O_PATH and (descriptor := self._supplied(path, flags, writes)) is not None:
            return call.give(descriptor, close_on_exec=bool(flags & os.O_CLOEXEC))
        return self._open_unsupplied(call, path, as_int(flags), mode)

    def _open_unsupplied(self, call: SystemCall, path: str, flags: int, mode: int) -> Result:
        if path and not flags & os.O_PATH:
            self._foresee(path, writes=bool(flags & os.O_ACCMODE))
        return None

    def _supplied(self, path: str, flags: int, writes: bool) -> int | None:
        """Opens the student's own version of a file that the whole machine shares."""
        if private := self._shared_memory(path):
            kept = os.O_ACCMODE | os.O_CREAT | os.O_EXCL | os.O_TRUNC | os.O_APPEND
            return os.open(private, flags & kept | os.O_NOFOLLOW, 0o600)
        if writes:
            return None
        if (about := _ABOUT_A_PROCESS.fullmatch(path)) and self._family.includes(int(about[1])):
            return os.open(path, os.O_RDONLY)
        if path in ("/proc", "/proc/"):
            return os.open(self._list_of_processes(), os.O_RDONLY)
        if path in ("/etc/passwd", "/etc/group"):
            Path(self._scratch.private, "account").write_text(_own_account(path, self._scratch.home))
            descriptor = os.open(f"{self._scratch.private}/account", os.O_RDONLY)
            os.unlink(f"{self._scratch.private}/account")
            return descriptor
        return None

    def _shared_memory(self, path: str) -> str | None:
        """Where a name in /dev/shm really is. Locks and queues of process pools live there."""
        match = _SHARED_MEMORY.fullmatch(path)
        return f"{self._scratch.private}/shm-{match[1]}" if match else None

    def _list_of_processes(self) -> Path:
        folder = Path(self._scratch.private, "proc")
        folder.mkdir(exist_ok=True)
        for name in set(os.listdir(folder)) ^ set(map(str, self._family.members())):
            entry = folder / name
            entry.unlink() if entry.exists() else entry.touch()
        return folder

    def _foresee(self, path: str, writes: bool) -> None:
        """Takes note if Landlock is going to refuse this. A wrong guess here allows nothing."""
        real = real_path(path)
        if not real or not (writes or os.path.exists(self._unmirrored(real))):
            return
        if f"{real}/".startswith(self._own) or real == os.devnull or path in _STREAMS or _ROUTINE.search(real):
            return
        if writes:
            self._note(Refusal("write", self._shown(real)))
        elif not within(real, self._readable) and not (within(real, self._listable) and os.path.isdir(real)):
            self._note(Refusal("network") if path in _NAME_SERVICE else Refusal("read", self._shown(real)))

    def _unmirrored(self, path: str) -> str:
        return path.removeprefix(self._scratch.mirror)

    def _shown(self, real: str) -> str:
        """A path as the instructor would list it: from the course's folder if it lies in there."""
        course = os.path.dirname(self._unmirrored(self._scratch.work))
        return self._unmirrored(real).removeprefix(f"{course}/") or "/"

    def _execute(self, call: SystemCall, folder: int, address: int, *_: int) -> Result:
        if path := locate_if_possible(call, folder, address):
            self._foresee(path, writes=False)
        return None

    def _make_folder(self, call: SystemCall, folder: int, address: int, mode: int, *_: int) -> Result:
        return self._foresee_making(locate_if_possible(call, folder, address))

    def _foresee_making(self, path: str) -> Result:
        if path and not os.path.lexists(path):
            self._foresee(path, writes=True)
        return None

    def _remove(self, call: SystemCall, folder: int, address: int, flags: int, *_: int) -> Result:
        path = locate_if_possible(call, folder, address)
        if private := self._shared_memory(path):
            os.unlink(private)
            return 0
        return self._remove_unshared(path, flags)

    def _remove_unshared(self, path: str, flags: int) -> Result:
        if path and os.path.lexists(path):
            with self.own_folder_of(path):
                pass
        return None

    def _symlink(self, call: SystemCall, target: int, folder: int, address: int, *_: int) -> Result:
        link, text = locate(call, folder, address), call.text(target)
        path = os.path.join(os.path.dirname(link), text)
        if os.path.exists(path) and not within(real := real_path(path), self._readable):
            raise Refused("read", self._shown(real), errno.EACCES)
        return self._make_link(link, text)

    def _make_link(self, path: str, target: str) -> Result:
        return self._foresee_making(path)

    def _link(self, call: SystemCall, *arguments: int) -> Result:
        old, new = locate(call, *arguments[:2]), locate(call, *arguments[2:4])
        if (private_old := self._shared_memory(old)) and (private_new := self._shared_memory(new)):
            os.link(private_old, private_new)
            return 0
        with self.own_folder_of(old) as (source, old_name), self.own_folder_of(new) as (target, new_name):
            if self._landlock_version >= MOVES_FILES:
                return None
            os.link(old_name, new_name, src_dir_fd=source, dst_dir_fd=target, follow_symlinks=False)
        return 0

    def _rename(self, call: SystemCall, *arguments: int) -> Result:
        if self._landlock_version >= MOVES_FILES:
            for folder, address in (arguments[:2], arguments[2:4]):
                if path := locate_if_possible(call, folder, address):
                    self._foresee(path, writes=True)
            return None
        if as_int(arguments[4]):  # Programs fall back on a plain rename where a file system has no flags.
            raise OSError(errno.EINVAL, "flags")
        old, new = locate(call, *arguments[:2]), locate(call, *arguments[2:4])
        with self.own_folder_of(old) as (source, old_name), self.own_folder_of(new) as (target, new_name):
            os.rename(old_name, new_name, src_dir_fd=source, dst_dir_fd=target)
        return 0

    @contextmanager
    def _own_file(self, call: SystemCall, folder: int, address: int, flags: int = 0) -> Iterator[str]:
        """A path that leads to the named file whatever the student renames meanwhile, if the file is theirs."""
        with pinned(locate(call, folder, address), follow=not (address and flags & _NO_FOLLOW)) as (descriptor, real):
            if not real.startswith(self._own):
                raise Refused("write", self._shown(real))
            yield f"/proc/self/fd/{descriptor}"

    def _set_mode(self, call: SystemCall, folder: int, address: int, mode: int, flags: int, *_: int) -> Result:
        with self._own_file(call, folder, address, flags) as file:
            os.chmod(file, mode & 0o1777)  # Another user could run a set-user-id file with the grader's rights.
        return 0

    def _set_owner(self, call: SystemCall, folder: int, address: int, *_: int) -> Result:
        """Archivers restore owners. That succeeds and changes nothing, so that we can always delete the file."""
        with self._own_file(call, folder, address, _NO_FOLLOW):
            return 0

    def _set_times(self, call: SystemCall, folder: int, address: int, times: int, flags: int, *_: int) -> Result:
        given = struct.unpack("4q", call.read(times, 32)) if times else (0, _NOW, 0, _NOW)
        with self._own_file(call, folder, address, flags) as file:
            present = os.stat(file)
            accessed, modified = (
                {_NOW: time.time_ns(), _UNCHANGED: unchanged}.get(fraction, seconds * 10**9 + fraction)
                for seconds, fraction, unchanged in (
                    (*given[:2], present.st_atime_ns),
                    (*given[2:], present.st_mtime_ns),
                )
            )
            os.utime(file, ns=(accessed, modified))
        return 0

    def _truncate(self, call: SystemCall, address: int, size: int, *_: int) -> Result:
        if size > LARGEST_FILE:
            raise OSError(errno.EFBIG, "size")
        with self._own_file(call, HERE, address) as file:
            os.truncate(file, size)
        return 0


def _own_account(file: str, home: str) -> str:
    """The grading user's line of /etc/passwd or /etc/group, without the machine's other users."""
    with suppress(KeyError):
        if file == "/etc/group":
            return f"{grp.getgrgid(os.getgid()).gr_name}:x:{os.getgid()}:\n"
        return f"{pwd.getpwuid(os.getuid()).pw_name}:x:{os.getuid()}:{os.getgid()}::{home}:/bin/sh\n"
    return ""
