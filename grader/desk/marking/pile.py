"""What the marking page shows: piles of things that wait for a person, one unit at a time.

A new sort of thing subclasses `Pile`, and is listed in `Room.piles`. The page deals its units out, so that no two
people get the same, and sends the fields of a unit's `controls` to `save`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from markupsafe import Markup
from werkzeug.datastructures import MultiDict

from gabarito.grader.desk.links import Holder

Only = Literal["waiting", "all", "flagged", "appealed"]
ONLY: tuple[Only, ...] = get_args(Only)
Form = MultiDict[str, str]


class NotSaved(Exception):
    """Why nothing was saved. `reason` names the phrase `marking.<reason>`, which `values` fill."""

    def __init__(self, reason: str, **values: Any) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values


class Stale(NotSaved):
    """The unit has changed since the page showed it. The page shows it again as it is now."""


class Progress(NamedTuple):
    waiting: int
    total: int
    flagged: int = 0
    appealed: int = 0


@dataclass
class Unit:
    """One screen. In `controls`, a press of an element's `data-key` clicks it, or focuses it if it takes text."""

    handles: list[str]  # of the things that one save settles. The first is the one that was asked for.
    work: Markup  # what is to be looked at
    beside: Markup  # what it is compared with
    controls: Markup  # form fields. Hidden ones say what was shown, so that `save` can tell whether it is stale.


class Pile(ABC):
    """Things of one sort in one assignment. A handle names one of them, and says nothing of its student."""

    key: str  # unique in the assignment
    title: Markup | str
    is_for_people = True  # False where the judge scores nearly everything, so that the pile is listed last

    @abstractmethod
    def progress(self) -> Progress:
        """It is asked at every step, so it must be quick."""

    @abstractmethod
    def handles(self, only: Only) -> Sequence[str]:
        """In the order to deal them out. It may list some that have just been settled."""

    @abstractmethod
    def unit(self, handle: str, only: Only | None, who: Holder, taken: Collection[str]) -> Unit | None:
        """As it is on the disk now, or None if it is not to be dealt among `only` any more.

        There is no `only` when somebody asks for this very thing. Other people have `taken` open.
        """

    @abstractmethod
    def save(self, form: Form, who: Holder) -> str:
        """Raises `NotSaved`, or returns what `undo` needs. A form that is sent again must do no harm."""

    def undo(self, token: str, who: Holder) -> None:
        """Takes a save back. It is never called for a save that returned an empty token."""
        raise NotSaved("cannot_undo")

    def place_of(self, handle: str) -> int:
        """Where a thing is in the order of all, or -1."""
        handles = self.handles("all")
        return handles.index(handle) if handle in handles else -1
