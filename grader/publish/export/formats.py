"""The formats that `export` writes. This module imports nothing heavy, because `gabarito --help` loads it."""

from typing import NamedTuple


class Format(NamedTuple):
    ending: str  # of the file's name
    options: tuple[str, ...] = ()  # the parameters of `export` that it takes
    whole_term: bool = False  # whether it can also be written without an assignment


EXPORT_FORMATS = {
    "csv": Format(".csv", ("scale", "missing_as_zero", "decimal_comma"), whole_term=True),
    "moodle": Format("-moodle.csv", ("worksheet", "missing_as_zero"), whole_term=True),
    "canvas": Format("-canvas.csv", ("worksheet", "column", "missing_as_zero"), whole_term=True),
    "moodle-feedback": Format("-moodle-feedback.zip", ("worksheet",)),
    "canvas-feedback": Format("-canvas-feedback.zip"),
    "moodle-handouts": Format("-moodle-handouts.zip", ("worksheet",)),
    "junit": Format("-junit.xml"),
    "gradescope": Format("-gradescope.zip", ("unconfined",)),
}
