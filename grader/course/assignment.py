"""`assignments/<name>.toml`: the items, the deadline and the instructor's corrections."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.exercises.places import Place
from gabarito.exercises.text import Text
from gabarito.grader.course.passages import Passage, passage
from gabarito.grader.course.settings import Late, Limits, NonNegative, Positive, Settings, StrictTable
from gabarito.templates.causes import cause

_ID = re.compile(r"[a-zA-Z0-9_-]{1,48}")  # nbgrader's alphabet, with room for a suffix in a cell's id


class ItemSettings(StrictTable):
    use: str = ""
    text: Passage = ""  # in place of `use`: something to read, with no number and no points
    id: str = ""
    points: NonNegative = 1
    bonus: bool = False
    draw: Annotated[int, msgspec.Meta(ge=1)] | None = None
    pool: list[str] = msgspec.field(default_factory=list, name="from")
    topic: str = ""
    computed: Annotated[int, msgspec.Meta(ge=0, le=4)] | None = None
    unit: Literal["nats", "bits"] | None = None
    shuffle: bool | None = None
    answer_lines: Annotated[int, msgspec.Meta(ge=2)] | None = None  # on paper, for an essay or a task
    annul: bool = False
    annul_statements: list[str] = []
    keys: dict[str, bool] = {}
    cpu_seconds: Positive | None = None
    wall_seconds: Positive | None = None
    memory_mb: Positive | None = None

    def annuls(self, statement: str, pair: str) -> bool:
        return statement in self.annul_statements or pair in self.annul_statements


class Override(StrictTable):
    student: str
    score: NonNegative
    reason: Annotated[str, msgspec.Meta(min_length=1)]
    item: str | None = None  # the total, when absent


class _File(StrictTable):
    title: str | dict[str, str] = ""
    header: Passage | None = None
    instructions: Passage = ""
    due: Any = None
    opens: Any = None
    attempts: Annotated[int, msgspec.Meta(ge=1)] | None = None
    time_limit_minutes: Positive | None = None
    extra_minutes: dict[str, Positive] = {}
    release_keys: Any = False
    resubmission: bool = False
    reveal_reused: bool = False
    allow_library_shortcuts: bool = False
    late: Late | None = None
    extensions: dict[str, Any] = {}
    groups: list[list[str]] = []
    weight: NonNegative | None = None
    excused: list[str] = []
    replaces: str = ""
    override: list[Override] = []
    item: list[ItemSettings] = []


@dataclass(frozen=True)
class Slot:
    """A place in the assignment, with a grade of its own. Drawing k of n items makes k slots."""

    id: str
    settings: ItemSettings
    limits: Limits
    position: int = 0  # among the slots of its draw
    entry: int = 0  # which [[item]] of the file it comes from

    @property
    def points(self) -> float:
        return self.settings.points

    @property
    def uses(self) -> list[str]:
        return self.settings.pool or [self.settings.use]


@dataclass(frozen=True)
class Assignment:
    """An assignment of a course. Get one with `course.assignment(name)`."""

    name: str
    path: Path
    title: str
    course_settings: Settings
    slots: list[Slot] = field(default_factory=list)
    due: datetime | None = None
    release_keys: bool | datetime = False
    resubmission: bool = False
    reveal_reused: bool = False
    allow_library_shortcuts: bool = False
    late: Late = field(default_factory=Late)
    extensions: dict[str, datetime] = field(default_factory=dict)
    groups: list[list[str]] = field(default_factory=list)
    overrides: list[Override] = field(default_factory=list)
    weight: float | None = None  # in the term; by default its points
    excused: list[str] = field(default_factory=list)
    replaces: str = ""  # the assignment that this one is a make-up for
    is_served: bool = False  # The course has a server, which offers this assignment.
    # Only the server applies these four.
    opens: datetime | None = None
    attempts: int | None = None
    time_limit_minutes: float | None = None
    extra_minutes: dict[str, float] = field(default_factory=dict)  # by student
    # Markdown that is the same for every student.
    header: str = ""  # only on paper
    instructions: str = ""
    texts: dict[str, str] = field(default_factory=dict)  # by the id of the slot that follows, or "" at the end

    def passages(self) -> list[tuple[Place, str]]:
        """Its own Markdown, each piece after the place from which to look for it."""
        place = Place(self.path)
        # The assignment's file is in a folder beside `course.toml`.
        shared = Place(self.path.parent.parent / "course.toml") if self.header == self.course_settings.header else place
        own = [(shared / "header", self.header), (place / "instructions", self.instructions)]
        return [(at, text) for at, text in (*own, *((place / "item", each) for each in self.texts.values())) if text]

    def place_of(self, slot: Slot) -> Place:
        return Place(self.path) / "item" / slot.entry

    @property
    def is_generated(self) -> bool:
        """Whether Gabarito makes its notebook from a TOML file. Otherwise it is a plain nbgrader assignment."""
        return bool(self.slots)

    @property
    def uses(self) -> list[str]:
        """The ids of the items that its students may get."""
        return list(dict.fromkeys(use for slot in self.slots for use in slot.uses))

    @property
    def named_students(self) -> list[str]:
        """The ids in its extensions, extra time, excuses, groups and overrides."""
        grouped = (id for group in self.groups for id in group)
        overridden = (override.student for override in self.overrides)
        return [*self.extensions, *self.extra_minutes, *self.excused, *grouped, *overridden]

    @property
    def language(self) -> str:
        return self.course_settings.language

    @property
    def bonus_items(self) -> tuple[str, ...]:
        """The ids of the items whose points add to a total, and not to its maximum."""
        return tuple(slot.id for slot in self.slots if slot.settings.bonus)

    def is_required_of(self, student: str) -> bool:
        """Whether handing in nothing is a fault of theirs."""
        bonus = any(each.bonus and self.name in each.assignments for each in self.course_settings.term)
        return not (self.replaces or bonus or student in self.excused)

    def due_for(self, students: list[str]) -> datetime | None:
        """The deadline of a student or a group: the latest of the class's and their extensions."""
        return self.due and max([self.due, *(self.extensions[id] for id in students if id in self.extensions)])

    def minutes_for(self, students: list[str]) -> float | None:
        """The time limit of a student or a group, with the most extra time that any of them has."""
        extra = max((self.extra_minutes.get(id, 0) for id in students), default=0)
        return self.time_limit_minutes and self.time_limit_minutes + extra

    def without_personal_data(self) -> "Assignment":
        """What judging needs, for sending to another machine."""
        return replace(self, extensions={}, extra_minutes={}, groups=[], overrides=[], excused=[])


def read_assignment(path: Path, course: Settings) -> Assignment:
    file, place = read_toml(path, _File, {"course.toml": Settings, "an item's table in items/": Text}), Place(path)
    if not re.fullmatch(r"\w[\w.-]*", path.stem):
        raise InputError(f"{path}: name an assignment with letters, digits, '_', '-' and '.' only.")
    slots, texts = _slots_and_texts(file.item, course, place / "item")
    if not slots:
        raise InputError(f'{path}: no items. Add [[item]] with use = "..."; `gabarito list` shows the catalogue.')
    if any(slot.settings.bonus for slot in slots) and not any(s.points for s in slots if not s.settings.bonus):
        raise InputError(
            f"{path}: every item is a bonus, so a grade would be out of 0. Take `bonus` off the items, and put the "
            "assignment in a [[term]] of course.toml that has `bonus = true`."
        )
    if file.replaces and file.weight is not None:
        raise InputError(f"{place / 'weight'}: a make-up has the weight of '{file.replaces}'. Remove its own `weight`.")
    names = Counter(name for slot in slots for name in (slot.id, f"{slot.id}_check"))
    if repeated := [name for name, count in names.items() if count > 1]:
        where = place / "item" / max(slot.entry for slot in slots if repeated[0] in (slot.id, f"{slot.id}_check"))
        raise where.fault(cause("faults.repeated_item", id=repeated[0]))

    def moment(value: Any, *keys: str) -> datetime:
        return _moment(value, course.zone, Place(path, keys))

    if file.extensions and file.due is None:
        raise (place / "extensions").fault(cause("faults.no_due"))
    if file.extra_minutes and not file.time_limit_minutes:
        raise (place / "extra_minutes").fault(cause("faults.no_time_limit"))
    titles = file.title if isinstance(file.title, dict) else {course.language: file.title}
    release = file.release_keys
    opens = opening(file.opens, course.zone, place / "opens")
    if opens and file.due is not None and opens >= moment(file.due, "due"):
        raise place.fault(cause("faults.opens_late"))
    return Assignment(
        name=path.stem,
        path=path,
        title=titles.get(course.language) or next(iter(titles.values()), "") or path.stem,
        course_settings=course,
        slots=slots,
        due=None if file.due is None else moment(file.due, "due"),
        release_keys=release if isinstance(release, bool) else moment(release, "release_keys"),
        resubmission=file.resubmission,
        reveal_reused=file.reveal_reused,
        allow_library_shortcuts=file.allow_library_shortcuts,
        late=file.late or course.late,
        extensions={id: moment(value, "extensions", id) for id, value in file.extensions.items()},
        groups=file.groups,
        overrides=file.override,
        weight=file.weight,
        excused=file.excused,
        replaces=file.replaces,
        opens=opens,
        attempts=file.attempts,
        time_limit_minutes=file.time_limit_minutes,
        extra_minutes=file.extra_minutes,
        header=course.header if file.header is None else passage(file.header, course.language, place / "header"),
        instructions=passage(file.instructions, course.language, place / "instructions"),
        texts=texts,
    )


def _slots_and_texts(items: list[ItemSettings], course: Settings, place: Place) -> tuple[list[Slot], dict[str, str]]:
    slots: list[Slot] = []
    texts: dict[str, list[str]] = {"": []}
    for entry, item in enumerate(items):
        if not item.text:
            own = [replace(slot, entry=entry) for slot in _slots(item, course, place / entry)]
            slots += own
            texts[own[0].id], texts[""] = texts[""], []
        elif item == ItemSettings(text=item.text):
            texts[""].append(passage(item.text, course.language, place / entry / "text"))
        else:
            raise InputError(
                f"{place / entry / 'text'}: `text` is only read, and takes no other setting. Give it an [[item]] of "
                "its own. To ask a question, write an item: `gabarito new essay NAME` starts one."
            )
    return slots, {id: "\n\n".join(pieces) for id, pieces in texts.items() if pieces}


def _slots(item: ItemSettings, course: Settings, where: Place) -> list[Slot]:
    own = {name: value for name in Limits.__struct_fields__ if (value := getattr(item, name))}
    limits = msgspec.structs.replace(course.limits, **own)
    id = item.id or item.use
    if bool(item.use) == bool(item.pool) or bool(item.pool) != bool(item.draw) or not id:
        raise where.fault(cause("faults.use_or_draw"))
    if not _ID.fullmatch(id):
        raise InputError(f"{where}: the id '{id}' must be at most 48 of the characters a-z, A-Z, 0-9, '_' and '-'.")
    if not item.draw:
        return [Slot(id, item, limits)]
    if item.draw > len(item.pool) or len(set(item.pool)) < len(item.pool):
        raise InputError(f"{where}: `from` must list {item.draw} or more different items.")
    return [Slot(f"{id}_{position + 1}", item, limits, position) for position in range(item.draw)]


def opening(value: Any, zone: ZoneInfo, where: Place) -> datetime | None:
    """A date alone opens when that day begins."""
    if value is None:
        return None
    moment = _moment(value, zone, where)
    return moment.replace(hour=0, minute=0, second=0) if len(str(value).strip()) <= 10 else moment


def _moment(value: Any, zone: ZoneInfo, where: Place) -> datetime:
    """A date alone means the end of that day, and a time with no offset is in the course's zone."""
    try:
        if isinstance(value, str):
            value = (date if len(value.strip()) <= 10 else datetime).fromisoformat(value.strip())
        moment = value if isinstance(value, datetime) else datetime.combine(value, time(23, 59, 59))
    except (TypeError, ValueError):
        raise where.fault(cause("faults.year_first", value=repr(value))) from None
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
