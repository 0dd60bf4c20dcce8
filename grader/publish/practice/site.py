"""Writes the site: an index, a page for each exercise and true/false topic, and the simulators."""

from dataclasses import dataclass, field
from pathlib import Path

from gabarito.errors import InputError
from gabarito.exercises.faults import describe
from gabarito.exercises.fixed import FixedBlock
from gabarito.exercises.notation import Notation
from gabarito.exercises.variants import Exercise
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import write_file
from gabarito.grader.course.settings import Settings
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.publish.graded import Graded, can_be_practised, graded_by
from gabarito.grader.publish.practice.drills import (
    Drill,
    block_drill,
    exercise_drill,
    fixed_block_drill,
    ungraded_variants,
)
from gabarito.grader.publish.practice.simulators import simulators
from gabarito.question_bank.practice_bank import PracticeBank
from gabarito.templates.html import page
from gabarito.templates.phrases import phrases_of

INDEX = "index.html"
# By this line a later run knows which pages are its own to replace and delete.
SIGNATURE = '<meta name="generator" content="gabarito practice">'
# This line says that a course decided what the page leaves out.
CHECKED = '<meta name="gabarito-checked" content="against a course">'


@dataclass
class Site:
    exercises: dict[str, list[Drill]] = field(default_factory=dict)  # by topic
    blocks: list[Drill] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # exercises and topics of which the course grades too much
    withheld_titles: list[str] = field(default_factory=list)  # the same, as students know them
    courses: list[Path] = field(default_factory=list)  # those whose graded work is left out


def write_site(
    folder: Path, course: Course | None, *, language: str | None = None, variants: int = 12, private: bool = False
) -> Site:
    courses = _courses_of(folder, course)
    settings = courses[0].settings if courses else Settings()
    language = language or settings.language
    store = ItemStore(courses[0].items_folder if courses and private else None).for_course(settings)
    notation = Notation(settings.notation)
    site = _draw(store, graded_by(courses), language, settings.unit, variants, notation)
    site.courses = [each.root for each in courses]
    shared = {"course": settings.title, "signature": SIGNATURE + (CHECKED if courses else "")}
    simulations = simulators(language)
    topics = [(topic_title(topic, language), drills) for topic, drills in site.exercises.items()]
    pages = {INDEX: page("practice_index.html", language, topics=topics, site=site, simulators=simulations, **shared)}
    every = [*(drill for _, drills in topics for drill in drills), *site.blocks]
    written = on_all_cores(lambda drill: page("practice_drill.html", language, drill=drill, **shared), every, batch=4)
    pages.update(zip((drill.file for drill in every), written, strict=True))
    for simulator in simulations:
        pages[simulator.file] = page(
            "practice_simulator.html", language, simulator=simulator, notated=notation.apply, **shared
        )
    _replace(folder, pages)
    return site


def topic_title(topic: str, language: str) -> str:
    """A course's own topic goes by its id."""
    return phrases_of("topics").get(topic, {}).get(language) or topic.replace("_", " ").capitalize()


def _courses_of(folder: Path, given: Course | None) -> list[Course]:
    """The given course and the one in which the folder lies, since the students of either may get the site."""
    courses = {course.root: course for course in (given, Course.around(folder)) if course}
    index = folder / INDEX
    if not courses and index.is_file() and CHECKED.encode() in index.read_bytes():
        raise InputError(
            f"{folder}: this site leaves out what a course grades, and there is no course here to say what that is. "
            "Run the command inside that course, or choose another folder."
        )
    return list(courses.values())


def _draw(store: ItemStore, graded: Graded, language: str, unit: str, count: int, notation: Notation) -> Site:
    def drill_of(item: Exercise) -> Drill | None:
        try:
            variants = ungraded_variants(item, unit, graded, count)
            return exercise_drill(item, variants, language) if variants else None
        except Exception as error:
            raise InputError(f"the item '{item.id}' failed: {describe(error, item)}") from None

    site = Site({topic: [] for topic in phrases_of("topics")})  # in teaching order
    items = store.catalogue.items()
    site.blocks = [
        fixed_block_drill(item, language)
        for item in items
        if isinstance(item, FixedBlock) and item.id not in graded.items
    ]
    exercises = [item for item in items if can_be_practised(item)]
    for item, drill in zip(exercises, on_all_cores(drill_of, exercises, batch=1), strict=True):
        if drill:
            site.exercises.setdefault(item.topic, []).append(drill)
        else:
            site.withheld.append(item.id)
            site.withheld_titles.append(item.text(language).title)
    site.exercises = {topic: drills for topic, drills in site.exercises.items() if drills}
    bank = PracticeBank(store.bank.private_paths).in_notation(notation)
    for topic in bank.topics():
        if drill := block_drill(bank, topic, language, graded, count):
            site.blocks.append(drill)
        else:
            site.withheld.append(f"true_false ({topic})")
            site.withheld_titles.append(bank.title(topic, language))
    return site


def _replace(folder: Path, pages: dict[str, str]) -> None:
    ours = {path.name for path in folder.glob("*.html") if path.is_file() and SIGNATURE.encode() in path.read_bytes()}
    if foreign := [name for name in pages if name not in ours and (folder / name).exists()]:
        raise InputError(f"{folder / foreign[0]}: not written by this command. Move it, or choose another folder.")
    # An old page may show what the course has since come to grade.
    for name in ours - pages.keys():
        (folder / name).unlink()
    for name, content in pages.items():
        write_file(folder / name, content)
