"""Lines a submitted hand-written notebook up with the instructor's, restoring what was deleted, moved or stripped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gabarito.grader.course.master import MasterCell, MasterNotebook
from gabarito.grader.decode.notebook import SubmittedCell

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)
_STATEMENT_START = re.compile(r"^(?=[^\s)\]}])", re.MULTILINE)
_COMMENT = re.compile(r"#.*")


@dataclass
class AlignedCell:
    cell: SubmittedCell  # with the instructor's text and type where those are fixed
    master: MasterCell | None = None
    defined_elsewhere: list[str] = field(default_factory=list)  # of an untouched stub: what it must not replace

    @property
    def untouched(self) -> bool:
        return bool(self.master and self.master.solution and self.cell.source == self.master.source)


@dataclass
class Alignment:
    cells: list[AlignedCell]
    found: int  # how many of the instructor's cells were known for certain, and not just by their place
    restored: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    reordered: bool = False
    untouched: bool = False  # whether it has answer cells and is still just as it was handed out


def align(submitted: list[SubmittedCell], master: MasterNotebook) -> Alignment:
    by_name = {cell.name: cell for cell in master.cells}
    alignment = Alignment([], 0)
    places: dict[str, int] = {}
    spare: set[int] = set()  # copies of a stub, which would undo the answer
    for index, cell in enumerate(submitted):
        if cell.grade_id not in by_name:
            continue
        stub, earlier = by_name[cell.grade_id].source, places.get(cell.grade_id)
        if earlier is not None:
            alignment.repeated.append(cell.grade_id)
            if by_name[cell.grade_id].solution and cell.source == stub != submitted[earlier].source:
                spare.add(index)
                continue
        places[cell.grade_id] = index
    alignment.restored = [name for name in by_name if name not in places]
    alignment.found = _recognise(submitted, master, places, spare) if alignment.restored else len(places)
    order = [places[name] for name in by_name if name in places]
    alignment.reordered = master.ordered and order != sorted(order)
    alignment.cells = list(_arranged(submitted, master, places, spare))
    own = [each for each in alignment.cells if _written_by_student(each, master)]
    alignment.untouched = not own and any(cell.solution for cell in master.cells)
    if master.ordered:  # Otherwise we do not know what the handout itself holds.
        _note_answers_elsewhere(alignment.cells, master)
    ignored_tags = (name for name, index in places.items() if submitted[index].skipped and not by_name[name].skipped)
    alignment.restored += [name for name in ignored_tags if by_name[name].locked or by_name[name].is_test]
    return alignment


def _written_by_student(aligned: AlignedCell, master: MasterNotebook) -> bool:
    text = aligned.cell.source.strip()
    return text != aligned.master.source.strip() if aligned.master else bool(text) and text not in master.prose


def _note_answers_elsewhere(cells: list[AlignedCell], master: MasterNotebook) -> None:
    """A student may write an answer above its stub. What the handout itself defines there is no answer."""
    given: set[str] | None = None
    for position, stub in enumerate(cells):
        if not stub.untouched or not (names := _DEFINITION.findall(stub.cell.source)):
            continue
        if given is None:
            given = {each for text in (*master.prose, *(c.source for c in master.cells)) for each in _statements(text)}
        earlier = (each.cell.source for each in cells[:position] if each.cell.type == "code")
        own = [statement for text in earlier for statement in _statements(text) if statement not in given]
        stub.defined_elsewhere = [name for name in names if any(_binds(statement, name) for statement in own)]


def _statements(source: str) -> list[str]:
    """The top-level statements, without their comments and spacing."""
    return [" ".join(text.split()) for text in _STATEMENT_START.split(_COMMENT.sub("", source))]


def _binds(statement: str, name: str) -> bool:
    return bool(re.match(rf"(?:def|class) {name}\b|{name} ?=|from \S+ import .*\b{name}\b", statement))


def _recognise(submitted: list[SubmittedCell], master: MasterNotebook, places: dict[str, int], spare: set[int]) -> int:
    """Finds cells without metadata by text, what they define or id, and returns the count; then guesses by place."""

    def claim(cell: MasterCell, candidates: list[int]) -> None:
        taken = set(places.values()) | spare
        if cell.name not in places and (free := [index for index in candidates if index not in taken]):
            places[cell.name] = free[0]

    everywhere = range(len(submitted))
    for cell in master.cells:
        if not cell.solution:
            given = (cell.released or cell.source).strip()
            claim(cell, [i for i in everywhere if given and submitted[i].source.strip() == given])
    for cell in master.cells:
        if cell.solution and (names := set(_DEFINITION.findall(cell.source))):
            defining = [i for i in reversed(everywhere) if names & set(_DEFINITION.findall(submitted[i].source))]
            claim(cell, sorted(defining, key=lambda i: submitted[i].source == cell.source))
    # Ids come after the text, as some tools renumber them.
    own = [i for i in everywhere if submitted[i].source.strip() not in master.prose]
    for cell in master.cells:
        claim(
            cell,
            [i for i in own if cell.cell_id and (submitted[i].id, submitted[i].type) == (cell.cell_id, cell.cell_type)],
        )
    certain = len(places)
    for position, cell in enumerate(master.cells):
        if cell.name in places:
            continue
        start = next((places[c.name] for c in reversed(master.cells[:position]) if c.name in places), -1)
        end = next((places[c.name] for c in master.cells[position + 1 :] if c.name in places), len(submitted))
        between = [i for i in own if start < i < end and submitted[i].type == cell.cell_type]
        if cell.solution:
            claim(cell, between)
        else:  # a test or locked cell that was edited as well as stripped
            claim(cell, [i for i in between if _alike(submitted[i].source, cell.released or cell.source)])
    return certain


def _alike(one: str, other: str) -> bool:
    words, given = set(_WORD.findall(one[:20_000])), set(_WORD.findall(other))
    return not _DEFINITION.search(one) and len(words & given) > 0.8 * len(words | given)


def _arranged(
    submitted: list[SubmittedCell], master: MasterNotebook, places: dict[str, int], spare: set[int]
) -> Iterator[AlignedCell]:
    """The instructor's cells in the instructor's order, each after the student's own cells that came before it."""
    names = {index: name for name, index in places.items()}
    preceding: dict[str, list[AlignedCell]] = {}
    loose: list[AlignedCell] = []
    for index, cell in enumerate(submitted):
        if index in names:
            preceding[names[index]], loose = loose, []
        elif index not in spare:
            loose.append(AlignedCell(cell))
    cells = master.cells if master.ordered else sorted(master.cells, key=lambda c: places.get(c.name, len(submitted)))
    for position, given in enumerate(cells):
        if given.name in places:
            yield from preceding[given.name]
            cell = submitted[places[given.name]]
        else:
            cell = SubmittedCell(given.cell_type, given.source)
            if given.is_test:
                # The answer that a deleted test needs may be in any of the student's cells up to the next of ours.
                following = next((preceding[c.name] for c in cells[position:] if c.name in places), loose)
                yield from following
                following.clear()
        source = given.source if given.locked else cell.source
        # A student who could tag a test as not to be run would get its points.
        skipped = given.skipped if given.locked or given.is_test else cell.skipped
        yield AlignedCell(SubmittedCell(given.cell_type, source, cell.id, given.name, cell.attachments, skipped), given)
    yield from loose
