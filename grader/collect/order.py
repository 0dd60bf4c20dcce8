"""Which of a student's attempts is the latest, in whatever order the downloads were collected."""

from collections.abc import Sequence

from gabarito.grader.collect.ledger import CollectedAttempt


def latest(attempts: Sequence[CollectedAttempt]) -> CollectedAttempt:
    """Moodle's times and Canvas's file numbers decide between attempts that have them, and dates decide the rest."""
    last_time = max((each.submitted_at for each in attempts if each.submitted_at), default=None)
    candidates = [each for each in attempts if each.submitted_at in (None, last_time)]
    last_number = max(each.attachment for each in candidates)
    candidates = [each for each in candidates if each.attachment in (0, last_number)]
    return max(reversed(candidates), key=lambda each: (_last_seen(each), each.run, len(each.label)))


def _last_seen(attempt: CollectedAttempt) -> float:
    """A platform dates a zip's files when it is downloaded. What an earlier download held cannot be newer."""
    return max(attempt.modified, attempt.submitted_at.timestamp() if attempt.submitted_at else 0)
