"""A student asks for an item to be looked at again."""

from dataclasses import dataclass

from gabarito.grader.desk.marking.notes import LONGEST_NOTE, Note, Notes
from gabarito.grader.desk.rules import Position, Refused
from gabarito.grader.desk.store import Store
from gabarito.grader.keep.standings import Standing

MOST_APPEALS = 3  # about one item, by one student or group


@dataclass
class Appeals:
    """Those about one item, oldest first."""

    made: list[Note]
    can_appeal: bool


def appeals_of(store: Store, at: Position, standing: Standing) -> dict[str, Appeals]:
    """By item. Only a score that the student can see is open to appeal, and an automatic one only once it is final."""
    members = [at.offered.course.first_id(id) for id in at.group]
    notes = [each for each in Notes(store).about(at.offered.name, members) if each.kind == "appeal"]
    hidden, found = at.hidden, {}
    for item in standing.items:
        made = [each for each in notes if each.item == item.result.id]
        is_shown = item.score is not None and not hidden.hides_score_of(item.result)
        is_free = len(made) < MOST_APPEALS and all(each.closed_at for each in made)
        found[item.result.id] = Appeals(made, is_shown and is_free and (item.set_by_hand or bool(at.closed)))
    return found


def appeal(store: Store, at: Position, standing: Standing, item: str, text: str) -> None:
    text = " ".join(text.replace("\0", "").split())
    if not 0 < len(text) <= LONGEST_NOTE:
        raise Refused("appeal_text", characters=LONGEST_NOTE)
    with store.transaction():
        if not (earlier := appeals_of(store, at, standing).get(item)) or not earlier.can_appeal:
            if earlier and earlier.made and earlier.made[-1].text == text:
                return  # The form was sent twice.
            raise Refused("no_appeal")
        Notes(store).add(at.offered.name, at.offered.course.first_id(at.student), item, "appeal", "", text)
