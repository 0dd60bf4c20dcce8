"""Messages between the judge and a student's process, each after its length.

Requests are pickled, as the judge is trusted. Replies are MessagePack of these types alone, as the student is not.
"""

import pickle
import struct
from typing import Any

import msgspec

LENGTH = struct.Struct("!I")
LARGEST_REPLY = 16 * 2**20


class Reply(msgspec.Struct, tag=True, array_like=True):
    pass


class Starting(Reply):
    """A top-level statement is about to run."""

    statement: int
    code: str


class CellLoaded(Reply):
    defined: list[str]  # the tasks whose functions this cell defined
    errors: dict[str, str]  # by task, why its definition failed
    missing: list[str]  # modules that could not be found
    disturbs: bool  # whether it could have changed what an earlier function does


class OutOfMemory(Reply):
    pass


class Forked(Reply):
    pid: int


class Returned(Reply):
    value: Any


class Failed(Reply):
    message: str
    missing: str = ""


class Shortcut(Reply):
    library: str


class Ask(Reply):
    """A call to a prerequisite, for the judge to answer."""

    task: str
    arguments: list[Any]


class Output(msgspec.Struct, array_like=True):
    kind: str  # stdout, stderr, warning, display, result or error
    text: str = ""
    data: dict[str, str] = {}


class CellRan(Reply):
    outputs: list[Output]
    value: float | bool | None  # the last expression's, if it is a number
    error: str = ""  # the exception's class
    missing: str = ""


AnyReply = Starting | CellLoaded | OutOfMemory | Forked | Returned | Failed | Shortcut | Ask | CellRan
_encode = msgspec.msgpack.Encoder().encode
decode_reply = msgspec.msgpack.Decoder(AnyReply).decode


def framed_reply(reply: Reply) -> bytes:
    payload = _encode(reply)
    return LENGTH.pack(len(payload)) + payload


def framed_request(*request: Any) -> bytes:
    payload = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload


def safe_text(text: Any, longest: int) -> str:
    return str(text)[:longest].encode(errors="replace").decode()
