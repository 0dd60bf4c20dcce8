"""The formats that `export` writes. This module imports nothing heavy, because `gabarito --help` loads it."""

from typing import NamedTuple


class Format(NamedTuple):
    ending: str  # of the file's name
    options: tuple[str, ...] = ()  # the parameters of `export` that it takes
    whole_term: bool = False  # whether it can also be written without an assignment
    advice: str = ""  # the cause that says what to know before uploading it
    private: bool = False  # whether only its owner may read the file
    has_totals: bool = False


_GRADEBOOK = ("worksheet", "missing_as_zero", "hidden_there")

EXPORT_FORMATS = {
    "csv": Format(
        ".csv", ("scale", "missing_as_zero", "decimal_comma", "translated"), whole_term=True, has_totals=True
    ),
    "moodle": Format("-moodle.csv", _GRADEBOOK, whole_term=True, advice="advice_moodle", has_totals=True),
    "canvas": Format("-canvas.csv", (*_GRADEBOOK, "column"), whole_term=True, advice="advice_canvas", has_totals=True),
    "moodle-feedback": Format("-moodle-feedback.zip", ("worksheet",), advice="advice_moodle_zip", has_totals=True),
    "canvas-feedback": Format("-canvas-feedback.zip", has_totals=True),
    "moodle-handouts": Format("-moodle-handouts.zip", ("worksheet",), advice="advice_moodle_zip"),
    "moodle-quiz": Format("-moodle-quiz.xml", ("variants", "moodle_only"), advice="advice_quiz", private=True),
    "links": Format("-links.csv", whole_term=True, advice="advice_links", private=True),
    "marks": Format("-marks.csv", ("decimal_comma",), advice="advice_marks"),
    "readings": Format("-readings.xlsx", advice="advice_readings"),
    "junit": Format("-junit.xml", has_totals=True),
    "gradescope": Format("-gradescope.zip", ("unconfined",)),
}
