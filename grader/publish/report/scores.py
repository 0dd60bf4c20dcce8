"""Classical test theory: how totals are spread, how each item behaved, and how far a total can be trusted."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from gabarito.grader.keep.standings import Standing
from gabarito.grader.publish.report.responses import Response, grouped, items_being_marked

BINS = 10
FEWEST_FOR_CORRELATION = 10
HARD_BELOW = 0.5
WEAK_BELOW = 0.15


@dataclass
class Distribution:
    count: int
    provisional: int  # totals that are left out, because something in them waits for a person
    without: list[str]  # items that are left out of every total, because they are still being marked
    max_score: float
    mean: float
    median: float
    deviation: float
    bins: list[int]  # by tenth of the maximum


@dataclass
class ItemFigures:
    id: str
    drawn: str  # which of a pool's items this is, if it comes from one
    title: Markup | str
    count: int
    blank: int
    waiting: int
    mean_share: float | None  # the difficulty index: low is hard
    discrimination: float | None  # the correlation with the score on the other items

    @property
    def hard(self) -> bool:
        return self.mean_share is not None and self.mean_share < HARD_BELOW

    @property
    def weak(self) -> bool:
        return self.discrimination is not None and self.discrimination < WEAK_BELOW


@dataclass
class Reliability:
    alpha: float
    error: float  # the standard error of measurement, in points
    items: int
    students: int


def distribution(everybody: list[Standing]) -> Distribution | None:
    scored = [each for each in everybody if each.status in ("graded", "to_mark")]
    without = items_being_marked(everybody) if any(each.state == "to_mark" for each in scored) else set()
    if not (known := [total for each in scored if (total := _total(each, without))]):
        return None
    totals, most = np.array([score for score, _ in known]), max(most for _, most in known)
    tenths = np.minimum(np.round(totals / (most or 1) * BINS, 9).astype(int), BINS - 1)
    return Distribution(
        count=len(known),
        provisional=len(scored) - len(known),
        without=sorted(without),
        max_score=most,
        mean=float(totals.mean()),
        median=float(np.median(totals)),
        deviation=float(totals.std(ddof=min(1, len(totals) - 1))),
        bins=np.bincount(tenths, minlength=BINS).tolist(),
    )


def _total(standing: Standing, without: set[str]) -> tuple[float, float] | None:
    """A score and its maximum, or None if that would count unmarked work as zero."""
    if not without:
        return None if standing.total is None else (standing.total, standing.max_score)
    items = [item for item in standing.items if item.result.id not in without]
    if not items or any(item.score is None for item in items):
        return None
    return max(sum(item.score or 0 for item in items), 0), sum(item.out_of for item in items)


def item_figures(responses: list[Response]) -> list[ItemFigures]:
    figures = []
    for entry, of_entry in grouped(responses, lambda each: each.entry).items():
        for use, own in sorted(grouped(of_entry, lambda each: each.result.use).items()):
            scored = [(each.share, each.other_share) for each in own if each.share is not None]
            shares, others = np.array(scored).reshape(-1, 2).T
            figures.append(
                ItemFigures(
                    id=entry,
                    drawn=use if own[0].question and own[0].question.slot.settings.draw else "",
                    title=own[0].title,
                    count=len(own),
                    blank=sum(each.blank for each in own),
                    waiting=sum(each.score is None for each in own),
                    mean_share=float(shares.mean()) if scored else None,
                    discrimination=_correlation(shares, others),
                )
            )
    return figures


def reliability(responses: list[Response]) -> Reliability | None:
    """Cronbach's alpha over the items that nearly everybody has a score on, and the students who have them all."""
    students = grouped(responses, lambda each: each.student)
    by_item = grouped((each for each in responses if each.share is not None), lambda each: each.result.id)
    columns = [{each.student: each.score for each in own} for own in by_item.values()]
    columns = [column for column in columns if len(column) >= 0.9 * len(students)]
    rows = [[column[id] for column in columns] for id in students if all(id in column for column in columns)]
    if len(columns) < 2 or len(rows) < FEWEST_FOR_CORRELATION:
        return None
    scores, count = np.array(rows), len(columns)
    variance = scores.sum(axis=1).var(ddof=1)
    if variance < 1e-12:
        return None
    alpha = float(count / (count - 1) * (1 - scores.var(axis=0, ddof=1).sum() / variance))
    return Reliability(alpha, float(np.sqrt(variance * np.clip(1 - alpha, 0, 1))), count, len(rows))


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    if len(first) < FEWEST_FOR_CORRELATION or min(first.std(), second.std()) < 1e-9:
        return None
    return float(np.corrcoef(first, second)[0, 1])
