"""How the class judged each true/false statement. One that the stronger half mostly misses may have a wrong key."""

import math
from dataclasses import dataclass
from statistics import median

from markupsafe import Markup

from gabarito.grader.publish.report.responses import Response, grouped
from gabarito.question_bank import BLOCK_SIZE, Statement
from gabarito.templates.html import to_inline_html

# A key is suspect when, were it right, strong students or the whole class would miss it this often with a
# chance under SIGNIFICANCE. The stronger half must not mostly agree with it.
SIGNIFICANCE = 0.01
LEAST_MISS_RATE = 0.25  # assumed of strong students on a fair but hard statement


@dataclass
class StatementFigures:
    entry: str
    id: str
    text: Markup
    computed: bool
    key: bool
    judged: int
    missed: int
    strong_judged: int
    strong_missed: int
    suspect: bool
    checkable: bool  # whether enough students judged it for even their all missing it to make it a suspect

    @property
    def miss_rate(self) -> float:
        return self.missed / self.judged


@dataclass
class _Judgement:
    response: Response
    statement: Statement
    language: str
    key: bool
    missed: bool
    strength: float  # the student's share of everything but this statement


def statement_figures(responses: list[Response]) -> list[StatementFigures]:
    """Suspect keys first, then the most missed. Blanks and annulled statements are left out."""
    judgements = [judgement for response in responses for judgement in _judgements(response)]
    if not judgements:
        return []
    middle = median(each.strength for each in judgements)
    strong_misses = [each.missed for each in judgements if each.strength >= middle]
    usual_for_strong, usual = _fair_rate(strong_misses), _fair_rate([each.missed for each in judgements])
    figures = []
    for (entry, id), own in grouped(judgements, lambda each: (each.response.entry, each.statement.id)).items():
        first, strong = own[0], [each.missed for each in own if each.strength >= middle]
        by_strong = 2 * sum(strong) > len(strong) and _too_many(strong, usual_for_strong)
        by_all = 2 * sum(strong) >= len(strong) and _too_many([each.missed for each in own], usual)
        figures.append(
            StatementFigures(
                entry=entry,
                id=id,
                text=to_inline_html(first.statement.text(first.language)),
                computed=first.statement.computed,
                key=first.key,
                judged=len(own),
                missed=sum(each.missed for each in own),
                strong_judged=len(strong),
                strong_missed=sum(strong),
                suspect=by_strong or by_all,
                checkable=by_strong or _too_many([True] * len(own), usual),
            )
        )
    return sorted(figures, key=lambda each: (not each.suspect, -each.miss_rate, each.id))


def _judgements(response: Response) -> list[_Judgement]:
    block = response.question
    if not block or block.slot.settings.annul:
        return []
    judged = block.judged_statements(response.result)
    right, weight = sum(agrees for *_, agrees in judged), response.result.max_score or 1

    def strength(agrees: bool) -> float:
        siblings = weight * (right - agrees) / (BLOCK_SIZE - 1)
        return round((response.other_score + siblings) / (response.other_max + weight), 9)

    return [
        _Judgement(response, statement, block.language, key, not agrees, strength(agrees))
        for statement, key, agrees in judged
    ]


def _fair_rate(misses: list[bool]) -> float:
    """How often a fair but hard statement is missed. Pure guessing misses half, and no fair one is missed more."""
    return min(max(sum(misses) / len(misses), LEAST_MISS_RATE), 0.5)


def _too_many(misses: list[bool], fair_rate: float) -> bool:
    return 2 * sum(misses) > len(misses) and _tail(sum(misses), len(misses), fair_rate) < SIGNIFICANCE


def _tail(least: int, trials: int, chance: float) -> float:
    """The binomial probability of `least` or more."""
    return sum(
        math.exp(math.log(math.comb(trials, hits)) + hits * math.log(chance) + (trials - hits) * math.log1p(-chance))
        for hits in range(least, trials + 1)
    )
