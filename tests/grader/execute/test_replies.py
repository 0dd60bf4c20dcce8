"""Whatever bytes a student's process sends, the judge gets replies or `Stopped`."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gabarito.exercises.lookup import Catalogue
from gabarito.exercises.standalone.values import plain
from gabarito.grader.execute.inside import wire
from gabarito.grader.execute.process import Replies, Stopped

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=400)
SAMPLES = [
    wire.framed(reply)
    for reply in (
        wire.Starting(1, "x = 1"),
        wire.CellLoaded(["gini"], {"entropy": "SyntaxError"}, [], True),
        wire.Returned({"feature": 1, "left": [0.5, None, "a"]}),
        wire.CellRan([wire.Output("result", data={"text/plain": "1"}, number=1.0)]),
        wire.Ask("entropy", [[1, 2]]),
    )
]
data = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.text(max_size=5)
    | st.binary(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["feature", "threshold", "left", "right", 1]), inner)
    ),
    max_leaves=12,
)


def drain(stream):
    replies, found = Replies(), []
    try:
        replies.feed(stream)
        while (reply := replies.pop()) is not None:
            found.append(reply)
    except Stopped as stop:
        found.append(stop)
    return found


def framed(payload):
    return wire.LENGTH.pack(len(payload)) + payload


@SEEDED
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=4), st.binary())
def test_corrupted_messages(sample, edits, tail):
    stream = bytearray(sample)
    for index, byte in edits:
        stream[index % len(stream)] = byte
    assert all(isinstance(each, wire.Reply | Stopped) for each in drain(bytes(stream) + framed(tail)))


@pytest.mark.parametrize(
    "stream",
    [
        b"\xff\xff\xff\xff",
        framed(b"\x92\xa8Returned" + b"\x91" * 500_000 + b"\x00"),
        framed(b"\x92\xa8Returned\xdd\x7f\xff\xff\xff"),
        framed(b"\x92\xa8Returned\x81\x80\x00"),
        framed(b"\x80\x04cos\nsystem\n."),
    ],
    ids=["huge length", "deep", "huge array", "unhashable key", "pickle"],
)
def test_bombs_stop_the_process(stream):
    assert [type(each) for each in drain(stream)] == [Stopped]


@settings(SEEDED, max_examples=60)
@given(data)
def test_no_value_makes_a_task_fail_or_earns_credit(value):
    (reply,) = drain(framed(msgspec.msgpack.encode(["Returned", value])))
    for task, cases in _CASES.items():
        assert task.assess(cases, [plain(reply.value)] * len(cases)).share == 0


_TASKS = [Catalogue().get(id) for id in ("entropy", "best_split", "grow_tree", "mutual_information")]
_CASES = {task: task.cases(b"fuzz")[:6] for task in _TASKS}
