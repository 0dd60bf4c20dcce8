"""Collects what a cell prints and displays, within limits."""

import base64
import io
import os
import sys
import tempfile
from typing import Any

from gabarito.grader.execute.inside.wire import Output, safe_text

MOST_TEXT = 100_000  # characters of printed text a cell
MOST_DISPLAY = 4 * 2**20
MOST_OUTPUTS = 200
_DESCRIPTORS = {"stdout": 1, "stderr": 2}


class Outputs:
    def __init__(self) -> None:
        self._captured: dict[str, int] = {}
        self._capturing_process = 0
        self.takers: set[str] = set()  # output widgets that get the outputs in place of the cell
        self.restart()

    def restart(self) -> None:
        self._pieces: list[tuple[str, list[str]] | Output] = []
        self._text_room, self._display_room = MOST_TEXT, MOST_DISPLAY
        self._has_stderr = self._clear_pending = False

    def capture_descriptors(self) -> None:
        """From now on, also collects what compiled code, forks and other programs print, as a kernel does."""
        self._capturing_process = os.getpid()
        for kind, descriptor in _DESCRIPTORS.items():
            self._captured[kind] = _anonymous_file()
            os.dup2(self._captured[kind], descriptor)

    def write(self, kind: str, text: str) -> None:
        if self._captured and os.getpid() != self._capturing_process:
            if kind in _DESCRIPTORS:
                os.write(_DESCRIPTORS[kind], text.encode(errors="replace"))
            return
        # The first words on stderr are always kept, since they fail a test.
        if text and self._accepts() and (self._text_room > 0 or (kind == "stderr" and not self._has_stderr)):
            self._has_stderr |= kind == "stderr"
            if len(text) >= self._text_room:
                text = text[: max(self._text_room, 100)] + "\n... Output truncated ...\n"
            self._text_room -= len(text)
            last = self._pieces[-1] if self._pieces else None
            if isinstance(last, tuple) and last[0] == kind:
                last[1].append(text)
            else:
                self._text_room -= MOST_TEXT // MOST_OUTPUTS
                self._pieces.append((kind, [text]))

    def show(self, kind: str, data: dict[str, Any], number: float | bool | None = None) -> None:
        self._read_descriptors()
        if not self._accepts():
            return
        texts = {
            str(mime): base64.b64encode(value).decode() if isinstance(value, bytes) else safe_text(value, MOST_DISPLAY)
            for mime, value in data.items()
            if isinstance(value, str | bytes)
        }
        self._display_room -= sum(map(len, texts.values())) + MOST_DISPLAY // MOST_OUTPUTS // 10
        if self._display_room > 0 or kind == "result":
            self._pieces.append(Output(kind, "", texts if self._display_room > 0 else {"text/plain": "..."}, number))

    def fail(self, text: str) -> None:
        if self._accepts():
            self._pieces.append(Output("error", safe_text(text, 20_000)))

    def clear(self, wait: bool) -> None:
        """With `wait`, the outputs go only when the next one arrives."""
        self._read_descriptors()
        if not self.takers:
            self._clear_pending = True
            if not wait:
                self.restart()

    def collected(self) -> list[Output]:
        self._read_descriptors()
        return [
            Output(piece[0], safe_text("".join(piece[1]), 2 * MOST_TEXT)) if isinstance(piece, tuple) else piece
            for piece in self._pieces
        ]

    def _accepts(self) -> bool:
        """Makes way for a new output, and says whether it belongs to the cell."""
        if self._clear_pending and not self.takers:
            self.restart()
        return not self.takers

    def _read_descriptors(self) -> None:
        for kind, file in self._captured.items():
            if os.getpid() == self._capturing_process and os.lseek(file, 0, os.SEEK_END):
                os.lseek(file, 0, os.SEEK_SET)
                text = os.read(file, MOST_TEXT).decode(errors="replace")
                os.ftruncate(file, 0)
                os.lseek(file, 0, os.SEEK_SET)
                self.write(kind, text)


def _anonymous_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("output")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


outputs = Outputs()


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, kind: str) -> None:
        self.name = kind

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        outputs.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        """In a kernel, what is written here goes to the server's terminal and not to the cell."""
        return _discarded

    def close(self) -> None:
        """Later cells still need the stream."""


_discarded = os.open(os.devnull, os.O_WRONLY)
_streams = (_Stream("stdout"), _Stream("stderr"))


def restore_streams() -> None:
    sys.stdout, sys.stderr = _streams
