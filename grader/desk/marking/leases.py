"""Which things are open in whose page. A lease only steers the dealing: a save is checked by what it saw."""

from collections.abc import Collection
from datetime import datetime, timedelta

from gabarito.grader.desk.store import Store, marks_for

LEASE_LENGTH = timedelta(minutes=10)  # The page renews it while somebody is using it.


class Leases:
    """Those of one pile, as one open page sees them."""

    def __init__(self, store: Store, assignment: str, pile: str, page: str, now: datetime) -> None:
        self._store, self._pile, self._page, self._now = store, (assignment, pile), page, now

    def taken(self, keep: Collection[str] = ()) -> dict[str, str]:
        """Who has each thing open: in other pages, and in the units that this one is to `keep`."""
        query = (
            "SELECT handle, person FROM lease WHERE assignment = ? AND pile = ? AND until > ? "
            f"AND (page != ? OR unit IN {marks_for([*keep])})"
        )
        return dict(self._store.rows(query, *self._pile, self._now, self._page, *keep))

    def left_elsewhere(self, person: str) -> set[str]:
        """What this person has open in other pages. Only they can tell whether those pages still exist."""
        return {handle for handle, holder in self.taken().items() if holder == person}

    def take_back(self, person: str) -> None:
        """Frees what this person has open in other pages."""
        query = "DELETE FROM lease WHERE assignment = ? AND pile = ? AND person = ? AND page != ?"
        self._store.write(query, *self._pile, person, self._page)

    def hold(self, keep: Collection[str], person: str = "", handles: Collection[str] = ()) -> None:
        """Renews the units to `keep`, lets the page's others go, and takes a new one of these `handles`."""
        store, until, unit = self._store, self._now + LEASE_LENGTH, next(iter(handles), "")
        with store.transaction():
            let_go = f"DELETE FROM lease WHERE until <= ? OR (page = ? AND unit NOT IN {marks_for([*keep])})"
            store.write(let_go, self._now, self._page, *keep)
            store.write("UPDATE lease SET until = ? WHERE page = ?", until, self._page)
            for handle in handles:
                row = (*self._pile, handle, unit, self._page, person, until)
                store.write("INSERT OR IGNORE INTO lease VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
