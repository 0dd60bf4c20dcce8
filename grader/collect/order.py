"""Which of a student's attempts is the latest, in whatever order the downloads were collected."""

from collections.abc import Sequence

from gabarito.grader.collect.ledger import CollectedAttempt

# Files that were copied or unpacked together differ in date by moments, which says nothing about their age.
_SAME_DATE_SECONDS = 60


def latest(attempts: Sequence[CollectedAttempt]) -> CollectedAttempt:
    """Where nothing shows which is the latest, one with a time is kept, and else the last that was collected."""
    return max(
        reversed(possibly_latest(attempts)),
        key=lambda each: (bool(each.submitted_at), each.run, each.modified, len(each.label)),
    )


def possibly_latest(attempts: Sequence[CollectedAttempt]) -> list[CollectedAttempt]:
    """Moodle's times and Canvas's file numbers decide between attempts that have them, and dates decide the rest."""
    last_time = max((each.submitted_at for each in attempts if each.submitted_at), default=None)
    left = [each for each in attempts if each.submitted_at in (None, last_time)]
    last_number = max(each.attachment for each in left)
    left = [each for each in left if each.attachment in (0, last_number)]
    last_date = max(map(_last_seen, left))
    return [each for each in left if last_date - _last_seen(each) < _SAME_DATE_SECONDS]


def _last_seen(attempt: CollectedAttempt) -> float:
    """A platform dates a zip's files when it is downloaded. What an earlier download held cannot be newer."""
    return max(attempt.modified, attempt.submitted_at.timestamp() if attempt.submitted_at else 0)
