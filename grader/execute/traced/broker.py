"""Stands in for Landlock: the judge opens, makes and removes every file on the student's behalf.

No call that names a file goes ahead as the student made it, because the name could change after we read it. The judge
first pins the file or its folder, then asks the kernel where that really is, and then acts on the pinned one.
"""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gabarito.grader.execute.file_calls import REMOVE_FOLDER, FileCalls, Result
from gabarito.grader.execute.inside.family import status
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.paths import HERE, locate, pinned, within
from gabarito.grader.execute.refusals import Refusal, Refused
from gabarito.grader.execute.system_call import EXECUTED, SystemCall, as_int
from gabarito.grader.execute.traced.named_pipes import NamedPipes, open_without_waiting
from gabarito.grader.execute.traced.tracees import Tracees

_MOST_LINKS = 8
_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_OF_A_PROCESS = re.compile(r"/proc/(\d+)(?:/|$)")
_DESCRIPTOR = re.compile(r"/proc/(\d+)/fd/\d+")
_NAMELESS = ("pipe:", "/memfd:")
_MODE = 0o1777  # Another user could run a set-user-id file with the grader's rights.


class FileBroker(FileCalls):
    def __init__(
        self, scratch: Scratch, tracees: Tracees, readable: Sequence[str], listable: Sequence[str], umask: int
    ) -> None:
        super().__init__(scratch, tracees, readable, listable, landlock_version=0)
        self._tracees, self._first_mask, self._pipes = tracees, umask, NamedPipes()
        self._masks: dict[int, int] = {}  # the umask of each process that set one
        self.handlers |= {
            "mknodat": self._make_node,
            "mknod": lambda call, *arguments: self._make_node(call, HERE, *arguments),
            "readlinkat": self._read_link,
            "readlink": lambda call, *arguments: self._read_link(call, HERE, *arguments),
            "umask": self._set_mask,
            EXECUTED: self._check_program,
        }

    def attend(self, note: Callable[[Refusal], None]) -> None:
        super().attend(note)
        self._masks.clear()
        self._pipes = NamedPipes()

    def _open_unsupplied(self, call: SystemCall, path: str, flags: int, mode: int) -> Result:
        if flags & os.O_PATH:
            if flags & os.O_DIRECTORY and not flags & (os.O_ACCMODE | os.O_CREAT | os.O_TRUNC):
                return None  # Whichever folder that is, it can only be a starting point for calls that come to us.
            flags &= os.O_CLOEXEC | os.O_NOFOLLOW | os.O_DIRECTORY
        if path in _STREAMS:
            path = f"/proc/{call.thread}/fd/{_STREAMS[path]}"
        for _ in range(_MOST_LINKS):
            if not (flags & os.O_CREAT and flags & os.O_EXCL):
                try:
                    return self._open_existing(call, path, flags, mode)
                except FileNotFoundError:
                    if not flags & os.O_CREAT:
                        self._foresee(path, writes=bool(flags & os.O_ACCMODE))
                        raise
            try:
                return self._create(call, path, flags, mode)
            except FileExistsError:
                if flags & os.O_EXCL:
                    raise
                with suppress(OSError):  # It is a link to a file that is yet to be made.
                    path = os.path.join(os.path.dirname(path), os.readlink(path))
        raise OSError(errno.ELOOP, "links")

    def _open_existing(self, call: SystemCall, path: str, flags: int, mode: int) -> int:
        writes = bool(flags & os.O_ACCMODE)
        with pinned(path, follow=not flags & os.O_NOFOLLOW) as (file, real):
            found = os.fstat(file)
            if stat.S_ISLNK(found.st_mode):
                raise OSError(errno.ELOOP, "link")
            if not (self._is_own_descriptor(path, real) or self._may_open(real, found, writes)):
                raise self._refusal(path, writes)
            if stat.S_ISFIFO(found.st_mode) and not real.startswith(_NAMELESS):
                return self._pipes.open(call, file, flags)
            opened = open_without_waiting(file, flags, mode & _MODE & ~self._mask(call))
        return call.give(opened, close_on_exec=bool(flags & os.O_CLOEXEC))

    def _may_open(self, real: str, found: os.stat_result, writes: bool) -> bool:
        if f"{real}/".startswith(self._own) or real == os.devnull:
            return True
        listed = within(real, self._readable) or (stat.S_ISDIR(found.st_mode) and within(real, self._listable))
        # By way of /proc, a file of another mount namespace could go by a name that is readable in ours.
        return listed and not writes and os.path.samestat(found, os.stat(real))

    def _is_own_descriptor(self, path: str, real: str) -> bool:
        """Whether this is a pipe or a file in memory that one of the student's processes holds already."""
        match = _DESCRIPTOR.fullmatch(path)
        return bool(match and real.startswith(_NAMELESS) and self._family.includes(int(match[1])))

    def _create(self, call: SystemCall, path: str, flags: int, mode: int) -> int:
        if path.endswith("/"):
            raise OSError(errno.EISDIR, "folder")
        with self._new_name(path) as (folder, name):
            opened = os.open(name, flags | os.O_EXCL | os.O_NOFOLLOW, 0o600, dir_fd=folder)
        os.fchmod(opened, mode & _MODE & ~self._mask(call))
        return call.give(opened, close_on_exec=bool(flags & os.O_CLOEXEC))

    @contextmanager
    def _new_name(self, path: str) -> Iterator[tuple[int, str]]:
        try:
            with self.own_folder_of(path) as place:
                yield place
        except Refused:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, "exists") from None
            raise self._refusal(path, writes=True) from None

    def _refusal(self, path: str, writes: bool) -> OSError:
        """Landlock's error, with the note that is taken where Landlock refuses."""
        self._foresee(path, writes)
        return PermissionError(errno.EACCES, "refused")

    def _make_folder(self, call: SystemCall, folder: int, address: int, mode: int, *_: int) -> Result:
        with self._new_name(locate(call, folder, address)) as (parent, name):
            os.mkdir(name, 0o700, dir_fd=parent)
            self._set_first_mode(call, parent, name, mode)
        return 0

    def _make_node(self, call: SystemCall, folder: int, address: int, mode: int, *_: int) -> Result:
        if stat.S_IFMT(mode & 0xFFFF) not in (0, stat.S_IFREG, stat.S_IFIFO):
            raise PermissionError(errno.EACCES, "device")
        with self._new_name(locate(call, folder, address)) as (parent, name):
            os.mknod(name, stat.S_IFMT(mode & 0xFFFF) | 0o600, dir_fd=parent)
            self._set_first_mode(call, parent, name, mode)
        return 0

    def _set_first_mode(self, call: SystemCall, parent: int, name: str, mode: int) -> None:
        # Only the judge renames and links, so the name still leads to what was just made.
        os.chmod(name, mode & _MODE & ~self._mask(call), dir_fd=parent)

    def _make_link(self, path: str, target: str) -> Result:
        with self._new_name(path) as (parent, name):
            os.symlink(target, name, dir_fd=parent)
        return 0

    def _remove_unshared(self, path: str, flags: int) -> Result:
        os.lstat(path)
        with self.own_folder_of(path) as (parent, name):
            (os.rmdir if flags & REMOVE_FOLDER else os.unlink)(name, dir_fd=parent)
        return 0

    def _read_link(self, call: SystemCall, folder: int, address: int, buffer: int, size: int, *_: int) -> Result:
        """The links of other processes in /proc would tell which files they have open."""
        if as_int(size) <= 0:
            raise OSError(errno.EINVAL, "size")
        if call.text(address) == "/proc/self":
            target = str(self._tracees.process_of(call.thread))
        else:
            parent, name = os.path.split(locate(call, folder, address))
            with pinned(parent) as (descriptor, real):
                if (match := _OF_A_PROCESS.match(real)) and not self._family.includes(int(match[1])):
                    raise PermissionError(errno.EACCES, "another's process")
                target = os.readlink(name or ".", dir_fd=descriptor)
        call.write(buffer, data := os.fsencode(target)[: as_int(size)])
        return len(data)

    def _set_mask(self, call: SystemCall, mask: int, *_: int) -> Result:
        self._masks[self._tracees.process_of(call.thread)] = mask & 0o777
        return None

    def _mask(self, call: SystemCall) -> int:
        """Not every kernel shows a process's umask, so it is that of the nearest ancestor to have set one."""
        pid = self._tracees.process_of(call.thread)
        while self._masks and pid not in self._masks and self._family.includes(pid) and (found := status(pid)):
            pid = found.parent
        return self._masks.get(pid, self._first_mask)

    def _execute(self, call: SystemCall, folder: int, address: int, *_: int) -> Result:
        """Gives the ordinary error. The barrier is `_check_program`, since only the caller can make this call."""
        with pinned(path := locate(call, folder, address)) as (_file, real):
            if not self._may_run(real):
                raise self._refusal(path, writes=False)
        return None

    def _check_program(self, call: SystemCall, *_: int) -> Result:
        """Looks at the files that the kernel really loaded, before their first instruction runs."""
        lines = os.fsdecode(Path(f"/proc/{call.thread}/maps").read_bytes()).split("\n")
        loaded = [line[line.index("/") :] for line in lines if "/" in line]
        for real in [os.readlink(f"/proc/{call.thread}/exe"), *loaded]:
            if not self._may_run(real):
                raise Refused("read", self._shown(real))
        return None

    def _may_run(self, real: str) -> bool:
        return within(real, self._readable) or real.startswith("/memfd:")
