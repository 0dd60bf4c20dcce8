"""The items and statements that a course can use."""

from pathlib import Path

from gabarito.errors import InputError, nearest
from gabarito.exercises.lookup import STATEMENTS_SUFFIX, Catalogue
from gabarito.exercises.tasks import Task
from gabarito.exercises.text import Essay
from gabarito.grader.course.assignment import TRUE_FALSE, Assignment, Slot
from gabarito.question_bank import Bank

TOPIC_PREFIX = f"{TRUE_FALSE}:"


class ItemStore:
    def __init__(self, own_folder: Path | None = None) -> None:
        self.catalogue = Catalogue(own_folder)
        self.bank = Bank(sorted(own_folder.glob(f"*{STATEMENTS_SUFFIX}")) if own_folder else ())

    def check(self, assignment: Assignment) -> None:
        """Raises if the assignment names something that does not exist, or cannot be handed out as written."""
        try:
            for slot in assignment.slots:
                self._check_slot(slot)
            tasks = [use for slot in assignment.slots if not slot.position for use in slot.uses if self.is_task(use)]
            if repeated := {use for use in tasks if tasks.count(use) > 1}:
                raise InputError(
                    f"the task '{min(repeated)}' is used twice, and a notebook has one function of a name."
                )
        except InputError as error:
            raise InputError(f"{assignment.path}: {error}") from None

    def resolve(self, name: str) -> list[str]:
        """What a name on the command line means: an item, or else topics, which come back with their prefix."""
        topics = self.bank.topics()
        if name == TRUE_FALSE:
            return [TOPIC_PREFIX + topic for topic in sorted(topics, key=lambda topic: topic != "impurity")]
        if name in self.catalogue:
            return [self.catalogue.get(name).id]
        if (topic := name.removeprefix(TOPIC_PREFIX)) in topics:
            return [TOPIC_PREFIX + topic]
        if name.startswith(TOPIC_PREFIX):
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, topics)}")
        return [self.catalogue.get(name).id]

    def is_essay(self, slot: Slot) -> bool:
        return slot.settings.use != TRUE_FALSE and isinstance(self.catalogue.get(slot.uses[0]), Essay)

    def is_task(self, use: str) -> bool:
        return use != TRUE_FALSE and isinstance(self.catalogue.get(use), Task)

    def _check_slot(self, slot: Slot) -> None:
        if slot.settings.use != TRUE_FALSE:
            if len({isinstance(self.catalogue.get(use), Essay) for use in slot.uses}) > 1:
                raise InputError(f"'{slot.settings.id}' must draw from essays alone, or from no essay.")
            return
        topic = slot.settings.topic
        if topic not in self.bank.topics():
            raise InputError(f"there is no true/false topic '{topic}'. {nearest(topic, self.bank.topics())}")
        ids = self.bank.statement_ids(topic)
        names = [*ids, *(id.partition("/")[0] for id in ids)]
        for given, valid in ((slot.settings.keys, ids), (slot.settings.annul_statements, names)):
            if unknown := [name for name in given if name not in valid]:
                raise InputError(f"the topic '{topic}' has no statement '{unknown[0]}'. {nearest(unknown[0], valid)}")
