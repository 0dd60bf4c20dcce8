"""`course.toml`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Meta, Struct, field

from gabarito.errors import InputError
from gabarito.exercises.errors import read_toml
from gabarito.exercises.notation import Notation
from gabarito.exercises.places import Place
from gabarito.exercises.text import check_backslashes
from gabarito.templates import DEFAULT_LANGUAGE, LANGUAGES
from gabarito.templates.causes import nearest

Positive = Annotated[float, Meta(gt=0, le=1e6)]
NonNegative = Annotated[float, Meta(ge=0, le=1e6)]


class StrictTable(Struct, forbid_unknown_fields=True, kw_only=True):
    """A TOML table in which a mistyped name is an error."""


class Limits(StrictTable):
    """What one task, or one top-level statement, may use."""

    cpu_seconds: Positive = 5
    wall_seconds: Positive = 10  # time spent waiting, as in `sleep`; a busy machine does not count
    memory_mb: Positive = 1024

    def shortened(self, share: float) -> "Limits":
        return Limits(
            cpu_seconds=self.cpu_seconds * share, wall_seconds=self.wall_seconds * share, memory_mb=self.memory_mb
        )


class LateStep(StrictTable):
    after_hours: NonNegative
    percent: Annotated[float, Meta(ge=0, le=100)]  # of the assignment's maximum


class Late(StrictTable):
    grace_minutes: NonNegative = 0
    steps: list[LateStep] = []


class TermCategory(StrictTable):
    name: Annotated[str, Meta(min_length=1)]
    assignments: Annotated[list[str], Meta(min_length=1)]
    weight: NonNegative
    drop_lowest: Annotated[int, Meta(ge=0)] = 0
    bonus: bool = False  # Its weight adds to the total, and not to the maximum.


class Settings(StrictTable):
    format: Literal[1] = 1
    title: str = ""
    language: str = DEFAULT_LANGUAGE
    timezone: str = "UTC"
    unit: Literal["nats", "bits"] = "nats"
    true_false_policy: Literal["block_penalty", "per_blank"] = "block_penalty"
    private_statements_only: bool = False
    libraries: Sequence[str] = ("numpy", "pandas", "scipy", "scikit-learn", "matplotlib")
    readable_folders: Sequence[str] = ()  # outside an assignment's own folder, such as shared data sets
    header: str = ""  # Markdown at the top of every paper exam
    notation: dict[str, str] = {}
    limits: Limits = field(default_factory=Limits)
    late: Late = field(default_factory=Late)
    term: Sequence[TermCategory] = ()
    nbgrader_opens: dict[str, Any] = {}  # when the server shows each plain nbgrader assignment

    def __post_init__(self) -> None:
        check_backslashes([self.header], "header")
        Notation(self.notation)  # It refuses what is not a symbol.

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


def read_settings(path: Path) -> Settings:
    settings = read_toml(path, Settings)
    if settings.language not in LANGUAGES:
        suggestion = nearest(settings.language, LANGUAGES)
        raise InputError(f"{Place(path) / 'language'}: unknown language '{settings.language}'. {suggestion}")
    try:
        ZoneInfo(settings.timezone)
    except (KeyError, ValueError, OSError):
        suggestion = nearest(settings.timezone, available_timezones()) or 'Write one such as "America/Sao_Paulo".'
        raise InputError(f"{Place(path) / 'timezone'}: unknown time zone '{settings.timezone}'. {suggestion}") from None
    return settings
