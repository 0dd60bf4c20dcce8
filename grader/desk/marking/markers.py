"""The markers, each of whom has a link of their own, and the questions that they are limited to."""

from collections.abc import Collection

import msgspec

from gabarito.grader.course.tables import fold
from gabarito.grader.desk.links import INSTRUCTOR, Holder, Links
from gabarito.grader.desk.marking.pile import NotSaved
from gabarito.grader.desk.store import Store

LONGEST_NAME = 40
Place = tuple[str, str]  # an assignment, and the key of one of its piles


class Markers:
    def __init__(self, store: Store, links: Links) -> None:
        self._store, self._links = store, links

    def names(self) -> list[str]:
        return [name for (name,) in self._store.rows("SELECT person FROM link WHERE role = 'marker' ORDER BY person")]

    def add(self, name: str) -> str:
        """Their marks carry this name. Returns it as it is kept."""
        name = " ".join(name.split())
        if not fold(name) or len(name) > LONGEST_NAME or not name.isprintable():
            raise NotSaved("bad_name", characters=LONGEST_NAME)
        with self._store.transaction():
            if fold(name) in map(fold, [INSTRUCTOR.person, *self.names()]):
                raise NotSaved("name_taken", name=name)
            self._links.token(Holder("marker", name))
        return name

    def renew(self, name: str) -> None:
        """Their old link stops working."""
        with self._store.transaction():
            self._links.revoke(Holder("marker", name))
            self._links.token(Holder("marker", name))

    def remove(self, name: str) -> None:
        """Their marks stay."""
        with self._store.transaction():
            self._links.revoke(Holder("marker", name))
            self._store.write("DELETE FROM marker_limit WHERE person = ?", name)
            self._store.write("DELETE FROM lease WHERE person = ?", name)

    def limit(self, name: str, places: Collection[Place] | None) -> None:
        """None lets them mark everything."""
        self._store.write("REPLACE INTO marker_limit VALUES (?, ?)", name, msgspec.json.encode(places))

    def limits(self, who: Holder) -> set[Place] | None:
        rows = self._store.rows("SELECT places FROM marker_limit WHERE person = ?", who.person)
        return msgspec.json.decode(rows[0][0], type=set[Place] | None) if rows and who.role == "marker" else None


def allows(limits: set[Place] | None, assignment: str, pile: str) -> bool:
    # A slot that is drawn from several items has a pile for each, with the item after a colon.
    return limits is None or (assignment, pile.partition(":")[0]) in limits
