"""What a course should say after any sequence of steps. It imports nothing of Gabarito's."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

EXERCISE, BLOCK, ESSAY = ITEMS = ("split_diagnostic", "true_false", "essay_error_rate")
LATE_SHARE = 0.25
SHARE_EARNED = {
    EXERCISE: {"right": 1, "blank": 0},
    BLOCK: {"right": 1, "wrong": 0, "blank": -0.2},
    ESSAY: {"One view.": None, "Another view.": None, "blank": 0},  # None waits for a marker
}


@dataclass(frozen=True)
class Upload:
    at: datetime  # as the platform shows it, with no zone
    answers: tuple[str, ...]  # for each of ITEMS

    def answer(self, item):
        return self.answers[ITEMS.index(item)]


@dataclass(frozen=True)
class Basis:
    """All that a result depends on. When it changes, the student has no total until the next grading."""

    upload: Upload
    timed: str  # the zone in which `collect` last wrote its time; empty if it has none
    replaces_timed: bool  # it has no time, and an earlier attempt has one
    points: tuple[float, ...]
    extra_file: bool


@dataclass
class Person:
    id: str
    recognised: bool = True  # False until `--assign` says whose their uploads are
    extension: datetime | None = None
    override: float | None = None
    collected: dict[Upload, bool] = field(default_factory=dict)  # whether a worksheet gave its time
    graded: Basis | None = None
    rules_when_graded: tuple = (False, None)
    marks: dict = field(default_factory=dict)  # by item and answer: the share of the points, or None if cleared
    last_mark: dict = field(default_factory=dict)  # by item, for whichever answer
    comments: dict = field(default_factory=dict)  # by the essay's answer

    @property
    def counting(self):
        return max(self.collected, key=lambda upload: upload.at, default=None) if self.recognised else None

    def mark(self, item, share):
        """Marks the answer that was graded last, which is the one that a marker sees."""
        self.marks[item, self.graded.upload.answer(item)] = self.last_mark[item] = share

    def share(self, item):
        answer = self.graded.upload.answer(item)
        if (item, answer) not in self.marks and self.last_mark.get(item) is not None:
            return None
        mark = self.marks.get((item, answer))
        return SHARE_EARNED[item][answer] if mark is None else mark

    def total_under(self, late, override):
        """Of the work that was graded last."""
        shares, points = [self.share(item) for item in ITEMS], self.graded.points
        if override is not None or None in shares:
            return override
        earned = sum(share * most for share, most in zip(shares, points, strict=True))
        if self.graded.replaces_timed and earned > 1e-9:
            return None  # It may have been late, and nobody knows.
        return max(earned - late * LATE_SHARE * sum(points), 0)


@dataclass
class Model:
    people: list[Person]
    due: datetime
    points: dict = field(default_factory=lambda: {EXERCISE: 4, BLOCK: 2, ESSAY: 4})
    zone: str = "UTC"
    zone_when_collected: str = "UTC"
    release_keys: bool | datetime = False
    resubmission: bool = False
    extra_file: bool = False

    def moment(self, time):
        return time if time.tzinfo else time.replace(tzinfo=ZoneInfo(self.zone))

    def deadline(self, person):
        return max(self.moment(self.due), self.moment(person.extension or self.due))

    def basis(self, person):
        if not (upload := person.counting):
            return None
        timed = self.zone_when_collected if person.collected[upload] else ""
        replaces_timed = not timed and any(person.collected.values())
        return Basis(upload, timed, replaces_timed, tuple(self.points.values()), self.extra_file)

    def is_current(self, person):
        return person.graded is not None and person.graded == self.basis(person)

    def rules(self, person):
        late = bool(person.graded.timed) and self.moment(person.graded.upload.at) > self.deadline(person)
        return late, person.override

    def total(self, person):
        return person.total_under(*self.rules(person)) if self.is_current(person) else person.override

    def can_hand_in(self, person):
        return self.deadline(person) > datetime.now(UTC)

    def may_see_keys(self, person):
        release = self.release_keys
        released = release if isinstance(release, bool) else self.moment(release) < datetime.now(UTC)
        return released and not self.can_hand_in(person)

    def may_see_scores(self, person):
        return self.may_see_keys(person) or not (self.resubmission or self.can_hand_in(person))
