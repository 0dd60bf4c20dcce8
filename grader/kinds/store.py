"""Everything that an assignment can use: the catalogue's items and the bank's topics, with the course's own."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gabarito.errors import InputError
from gabarito.exercises.faults import describe, formula_problems_at
from gabarito.exercises.lookup import STATEMENTS_SUFFIX, Catalogue
from gabarito.exercises.notation import Notation
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.settings import Settings
from gabarito.grader.kinds.question import Question, kind_named
from gabarito.question_bank import Bank
from gabarito.templates.causes import nearest, reason_of

TRUE_FALSE = "true_false"  # the one `use` that names a kind, whose items come from the bank and not the catalogue
TOPIC_PREFIX = f"{TRUE_FALSE}:"


class ItemStore:
    """Outside an assignment, an item goes by its id, and a topic by its id after `TOPIC_PREFIX`."""

    def __init__(self, own_folder: Path | None = None) -> None:
        self.catalogue = Catalogue(own_folder)
        self._own_statements = sorted(own_folder.glob(f"*{STATEMENTS_SUFFIX}")) if own_folder else []
        self.bank = Bank(self._own_statements)
        self._views: dict[str, ItemStore] = {}

    def for_course(self, settings: Settings) -> "ItemStore":
        """The same items, in the course's notation. Every question's origin has such a store."""
        if not settings.notation:
            return self
        if (key := repr(settings.notation)) not in self._views:
            view, notation = copy.copy(self), Notation(settings.notation)
            view.catalogue, view.bank = self.catalogue.in_notation(notation), self.bank.in_notation(notation)
            self._views[key] = view
        return self._views[key]

    def describe(self, error: Exception, use: str) -> str:
        """What an exception in an item's code or text means to its author."""
        return describe(error, self.catalogue.get(use) if use != TRUE_FALSE and use in self.catalogue else None)

    @contextmanager
    def blaming(self, use: str, where: str = "") -> Iterator[None]:
        """Turns any exception into an `InputError` about that item."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{where}the item '{use}' failed: {self.describe(error, use)}") from None

    def kind_of(self, use: str) -> type[Question]:
        if use != TRUE_FALSE and use not in self.catalogue and use in self.bank.topics():
            raise InputError(f'\'{use}\' is a true/false topic. Write use = "{TRUE_FALSE}" and topic = "{use}".')
        return kind_named(use if use == TRUE_FALSE else self.catalogue.get(use).kind)

    def is_own(self, use: str) -> bool:
        """Whether it may need the files in the course's `items/`."""
        return bool(self._own_statements) if use == TRUE_FALSE else self.catalogue.get(use).private

    def check(self, assignment: Assignment) -> None:
        """Raises if the assignment names something that does not exist, or cannot be handed out as written."""
        for place, markdown in assignment.passages():
            for problem in formula_problems_at(place, markdown):
                raise InputError(problem)
        for slot in assignment.slots:
            try:
                for use in slot.uses:
                    self.kind_of(use).check_slot(slot, use, assignment, self)
                # The gradebook has one cell for the slot, whichever item a student draws.
                if len({self.kind_of(use).answered_in_text for use in slot.uses}) > 1:
                    raise InputError(f"'{slot.settings.id}' must draw from essays alone, or from no essay.")
            except InputError as error:
                raise assignment.place_of(slot).fault(reason_of(error)) from None

    def warnings(self, assignment: Assignment) -> list[str]:
        kinds = dict.fromkeys(map(self.kind_of, assignment.uses))
        return [f"{assignment.path}: {warning}" for kind in kinds for warning in kind.warnings(assignment, self)]

    def files(self, assignment: Assignment) -> dict[str, bytes]:
        """The data files that the assignment's items bring."""
        found = (self.kind_of(use).files(use, self) for use in assignment.uses)
        return {name: content for files in found for name, content in files.items()}

    def names(self, *, own_only: bool = False) -> list[str]:
        items = [item.id for item in self.catalogue.items() if item.private or not own_only]
        topics = [t for t in self.bank.topics() if not own_only or self.bank.statement_ids(t, private_only=True)]
        return [*items, *(TOPIC_PREFIX + topic for topic in topics)]

    def names_in(self, slot: Slot) -> list[str]:
        return [TOPIC_PREFIX + slot.settings.topic] if slot.settings.topic else slot.uses

    def settings_for(self, name: str) -> ItemSettings:
        """The [[item]] that would use it."""
        use, _, topic = name.partition(":")
        return ItemSettings(use=use, topic=topic)

    def resolve(self, typed: str) -> list[str]:
        """The names that a word on the command line means: an item's, or else topics'."""
        topics = self.bank.topics()
        if typed == TRUE_FALSE:
            return [TOPIC_PREFIX + topic for topic in sorted(topics, key=lambda topic: topic != "impurity")]
        if typed in self.catalogue:
            return [self.catalogue.get(typed).id]
        if (topic := typed.removeprefix(TOPIC_PREFIX)) in topics:
            return [TOPIC_PREFIX + topic]
        if typed.startswith(TOPIC_PREFIX):
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, topics)}")
        return [self.catalogue.get(typed).id]
