"""Messages between the judge and a student's process: MessagePack of these types alone, each after its length.

Only the judge's messages may hold pickles, because only the judge is trusted.
"""

import struct
from typing import Any, Literal

import msgspec

LENGTH = struct.Struct("!I")
LARGEST_REPLY = 16 * 2**20
LARGEST_FILE = 128 * 2**20
Way = Literal["function", "example", "class", "predict", "show"]  # `ways.py` says what each does with a case


class Request(msgspec.Struct, tag=True, array_like=True):
    pass


class Enter(Request):
    """The first request, which names the working folder."""

    folder: str


class LimitMemory(Request):
    size: int  # in bytes
    ceiling: int  # for the forks of this process


class RunCell(Request):
    """Runs a cell of a hand-written notebook. Answered by `CellRan`."""

    source: str
    keep: list[str]  # names that the student defined elsewhere, and that this untouched stub must not replace
    compiled: bytes = b""  # what `compile_plain` gives, marshalled, for a cell that is the same for everybody


class Prerequisite(msgspec.Struct, array_like=True):
    """One that the judge answers for."""

    task: str
    parameters: list[str]
    returns: str  # the name of the type that the student's own gave, if it gave any


class ExpectTasks(Request):
    """Comes before the cells of a generated notebook."""

    tasks: list[str]
    importable: list[str]
    helped: list[Prerequisite]  # while the cells load


class LoadCell(Request):
    """Answered by a `Starting` for each statement, and then by `CellLoaded`."""

    source: str
    number: int
    left_out: list[int]  # the positions of statements to skip; -1 skips the whole cell
    declarations_only: bool


class Inspect(Request):
    """Asks whether a task's function can be called without a fork. Answered by `Inspected`."""

    task: str
    cell: int


class Fork(Request):
    """Answered by `Forked`. The child's socket follows this request."""


class CallTask(Request):
    """Answered for each case by `Failed`, or else by `Returned`, `Predicted` or `CellRan`, as its way requires."""

    task: str
    cell: int  # whose definition of the function is called
    cases: list[bytes]  # pickled one by one, so that cases which share an array do not share it in the call
    shortcuts: list[str]
    helped: list[Prerequisite]
    way: Way


class Answer(Request):
    """The judge's answer to an `Ask`."""

    pickled: bytes  # empty when the judge declines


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


class ImportRefused(Reply):
    """The code tried to import a library that the course does not allow. It may come at any time."""

    module: str


class OutOfMemory(Reply):
    pass


class Inspected(Reply):
    names: set[str] | None  # all that the function can use, or None unless it is pure


class Forked(Reply):
    pid: int


class Returned(Reply):
    value: Any
    type_name: str = ""  # before the value was made plain


class Predicted(Reply):
    column: list[float | str | None] | None  # None unless there is an entry for each row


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
    number: float | bool | None = None  # the value of a result that is a truth value or a NumPy number


class CellRan(Reply):
    outputs: list[Output]
    error: str = ""  # the exception's class
    missing: str = ""


AnyRequest = Enter | LimitMemory | RunCell | ExpectTasks | LoadCell | Inspect | Fork | CallTask | Answer
_CaseReply = Returned | Predicted | Failed | Shortcut | Ask
AnyReply = Starting | CellLoaded | ImportRefused | OutOfMemory | Inspected | Forked | CellRan | _CaseReply
_encode = msgspec.msgpack.Encoder().encode
decode_request = msgspec.msgpack.Decoder(AnyRequest).decode
decode_reply = msgspec.msgpack.Decoder(AnyReply).decode


def framed(message: Request | Reply) -> bytes:
    payload = _encode(message)
    return LENGTH.pack(len(payload)) + payload


def safe_text(text: Any, longest: int) -> str:
    return str(text)[:longest].encode(errors="replace").decode()
