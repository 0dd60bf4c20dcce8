"""The ways to confine code. They differ in what guards the files, and in how a system call reaches the judge.

The warm interpreter finds out what its machine offers, and the judge then chooses one of these, once.
"""

from functools import cached_property
from typing import ClassVar, NamedTuple

from gabarito.grader.execute.access import Access
from gabarito.grader.execute.file_calls import FileCalls
from gabarito.grader.execute.inside.family import Family
from gabarito.grader.execute.inside.scratch import Scratch
from gabarito.grader.execute.notifications import Notifications
from gabarito.grader.execute.process import CannotConfine
from gabarito.grader.execute.system_call import Listener
from gabarito.grader.execute.traced.broker import FileBroker
from gabarito.grader.execute.traced.tracees import Tracees
from gabarito.grader.execute.traced.tracer import Tracer


class Offer(NamedTuple):
    """What the warm interpreter reports when it is ready."""

    scratch: str
    landlock_version: int  # 0 for none
    traced: bool
    call_names: list[str]
    umask: int


class Confinement:
    """Landlock guards the files, and seccomp notifies the judge of the other calls."""

    name: ClassVar[str] = "Landlock with seccomp's notifications"
    needs_trial: ClassVar[bool] = False  # whether it may turn out not to work only when it is used

    def __init__(self, offer: Offer, access: Access, interpreter: int) -> None:
        self._offer, self._access, self._interpreter = offer, access, interpreter
        self.scratch = Scratch(offer.scratch, access.course)

    @cached_property
    def family(self) -> Family:
        return Family(self._interpreter)

    def file_calls(self) -> FileCalls:
        access = self._access
        return FileCalls(self.scratch, self.family, access.readable, access.path, self._offer.landlock_version)

    def listen(self, leader: int, descriptors: list[int]) -> Listener:
        """Takes over the descriptors that a new process has sent."""
        return Notifications(descriptors[0], self._offer.call_names)


class TracedLandlock(Confinement):
    """Landlock guards the files, and the judge hears of the other calls as a debugger does."""

    name = "Landlock with ptrace"
    needs_trial = True
    _lacking = "seccomp's notifications are missing or taken"

    @cached_property
    def family(self) -> Tracees:
        return Tracees()

    def listen(self, leader: int, descriptors: list[int]) -> Listener:
        try:
            return Tracer(leader, descriptors, self._offer.call_names, self.family)
        except OSError as error:
            reason = f"{self._lacking}, and ptrace, which would stand in, is refused ({error.strerror})"
            raise CannotConfine(reason) from None


class TracedBroker(TracedLandlock):
    """The judge also guards the files: the code can open none itself."""

    name = "the judge's file broker with ptrace"
    _lacking = "this kernel has no Landlock"

    def file_calls(self) -> FileCalls:
        return FileBroker(self.scratch, self.family, self._access.readable, self._access.path, self._offer.umask)


def choose(offer: Offer) -> type[Confinement]:
    if not offer.landlock_version:
        return TracedBroker
    return TracedLandlock if offer.traced else Confinement
