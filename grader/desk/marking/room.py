"""Each assignment's piles, and dealing their units out."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gabarito.grader.collect.scans.pile import has_pile
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.marking.board import Board
from gabarito.grader.desk.marking.leases import Leases
from gabarito.grader.desk.marking.pile import Only, Pile, Unit
from gabarito.grader.desk.marking.question import QuestionPile
from gabarito.grader.desk.marking.scans import BoxReading, ScanBoard
from gabarito.grader.desk.store import Store
from gabarito.grader.desk.view import Offered


class Waiting(NamedTuple):
    to_mark: int
    flagged: int
    appealed: int


class Room:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._boards: dict[str, tuple[Board, dict[str, QuestionPile]]] = {}
        self._scan_boards: dict[str, ScanBoard] = {}
        self._dealing: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)

    def piles(self, offered: Offered, *, refresh: bool = True) -> dict[str, Pile]:
        """By key. Without `refresh`, what others did outside this server may be missing until a unit is read."""
        board = self._scan_board(offered, refresh)
        scans = {key: pile for key, pile in board.piles.items() if pile.handles("all")} if board else {}
        return {**scans, **self.questions(offered, refresh=refresh)}

    def pile(self, offered: Offered, key: str, *, refresh: bool) -> Pile | None:
        """It may be one that is not listed, since a clear box is corrected in a pile that has nothing to deal."""
        board = self._scan_board(offered, refresh)
        return {**(board.piles if board else {}), **self.questions(offered, refresh=refresh)}.get(key)

    def _scan_board(self, offered: Offered, refresh: bool) -> ScanBoard | None:
        if not has_pile(offered.course, offered.assignment):
            return None
        with self._lock:
            board = self._scan_boards.get(offered.name)
            if not board or board.offered is not offered:
                board, refresh = ScanBoard(offered), False
                self._scan_boards[offered.name] = board
        if refresh:
            board.refresh()
        return board

    def readings(self, offered: Offered, student: str) -> list[BoxReading]:
        board = self._scan_board(offered, True)
        return board.boxes_of(student) if board else []

    def questions(self, offered: Offered, *, refresh: bool = True) -> dict[str, QuestionPile]:
        with self._lock:
            if offered.name not in self._boards or self._boards[offered.name][0].offered is not offered:
                self._boards[offered.name] = Board(offered), {}
            board, piles = self._boards[offered.name]
        if refresh or not board.is_whole:
            board.refresh()
        keys = board.questions()
        for key in (each for each in keys if each not in piles):
            piles.setdefault(key, QuestionPile(board, key, self._store))
        return {key: piles[key] for key in keys}

    def waiting(self, offered: Offered) -> Waiting:
        """How many things wait for a person. After the first time, it reads only the students who have changed."""
        counts = [each.progress() for each in self.piles(offered).values()]
        return Waiting(*(sum(getattr(each, name) for each in counts) for name in ("waiting", "flagged", "appealed")))

    def deal(
        self, name: str, pile: Pile, only: Only, who: Holder, leases: Leases, after: str, keep: Collection[str]
    ) -> Unit | None:
        """The next unit that nobody has open. What waits is dealt in a circle, so what was skipped comes back."""
        with self._dealing[name, pile.key]:
            taken, handles = leases.taken(keep), pile.handles(only)
            if after:
                place = pile.place_of(after)
                start = next((i for i, each in enumerate(handles) if pile.place_of(each) > place), len(handles))
            else:
                # Markers start far apart, so that each gets runs of similar answers.
                start = zlib.crc32(who.person.encode()) % len(handles) if taken and handles and only == "waiting" else 0
            for handle in [*handles[start:], *(handles[:start] if only != "all" else ())]:
                if handle not in taken and (unit := pile.unit(handle, only, who, taken)):
                    leases.hold(keep, who.person, unit.handles)
                    return unit
            leases.hold(keep)
            return None

    def open(self, name: str, pile: Pile, handle: str, who: Holder, leases: Leases) -> tuple[Unit | None, str]:
        """The unit that was asked for, and who else has it open."""
        with self._dealing[name, pile.key]:
            taken = leases.taken()
            unit = pile.unit(handle, None, who, taken)
            leases.hold((), who.person, unit.handles if unit else ())
            return unit, taken.get(handle, "")
