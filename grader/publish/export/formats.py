"""The formats that `export` writes. This module imports nothing heavy, because `gabarito --help` loads it."""

from typing import NamedTuple


class Format(NamedTuple):
    ending: str  # of the file's name
    options: tuple[str, ...] = ()  # the parameters of `export` that it takes
    whole_term: bool = False  # whether it can also be written without an assignment
    advice: str = ""  # what to know before uploading it
    private: bool = False  # whether only its owner may read the file


_MOODLE = (
    "Upload this before any feedback zip. Moodle skips a student who has had a grade, feedback or a handout since the "
    "worksheet was downloaded: download it again, and export with --worksheet."
)
_MOODLE_ZIP = (
    "Once this is uploaded, Moodle skips these students in any worksheet downloaded before. Upload the grades first, "
    "or download the worksheet again afterwards."
)
_CANVAS = (
    "Canvas imports every column. If any grade has changed there since the gradebook was exported, export it again "
    "and give it with --worksheet."
)
_QUIZ = (
    "In Moodle, open Question bank > Import and choose Moodle XML format. In a quiz, add one random question from each "
    "category, and set its maximum mark to the points in the category's name. Keep the behaviour 'Deferred feedback'. "
    "Moodle shows keys and solutions after each attempt, unless you change the quiz's review options."
)
_LINKS = "Whoever has a link is signed in as that student. Send each student only their own."
_GRADEBOOK = ("worksheet", "missing_as_zero", "hidden_there")
_MARKS = "Give each marker a copy. Take each back with `gabarito collect`."

EXPORT_FORMATS = {
    "csv": Format(".csv", ("scale", "missing_as_zero", "decimal_comma", "translated"), whole_term=True),
    "moodle": Format("-moodle.csv", _GRADEBOOK, whole_term=True, advice=_MOODLE),
    "canvas": Format("-canvas.csv", (*_GRADEBOOK, "column"), whole_term=True, advice=_CANVAS),
    "moodle-feedback": Format("-moodle-feedback.zip", ("worksheet",), advice=_MOODLE_ZIP),
    "canvas-feedback": Format("-canvas-feedback.zip"),
    "moodle-handouts": Format("-moodle-handouts.zip", ("worksheet",), advice=_MOODLE_ZIP),
    "moodle-quiz": Format("-moodle-quiz.xml", ("variants", "moodle_only"), advice=_QUIZ, private=True),
    "links": Format("-links.csv", whole_term=True, advice=_LINKS, private=True),
    "marks": Format("-marks.csv", ("decimal_comma",), advice=_MARKS),
    "readings": Format("-readings.xlsx", advice="Fill in its first column, and give it to `gabarito collect`."),
    "junit": Format("-junit.xml"),
    "gradescope": Format("-gradescope.zip", ("unconfined",)),
}
