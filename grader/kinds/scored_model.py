"""Scored models: the student's function trains and predicts, and a metric on hidden rows gives the credit.

The hidden labels stay in the judge. The hidden rows' features do reach the student's code, so nothing that this code
can word is kept from that call: errors are told from a second call on the handout's own rows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import msgspec

from gabarito.errors import InputError
from gabarito.exercises.scored_models import Rows, ScoredModel
from gabarito.exercises.standalone.predictions import Column, NoPredictions, as_column, constant_guess
from gabarito.exercises.tasks import Raised
from gabarito.exercises.validation import Findings, seed_number
from gabarito.grader.course.assignment import Assignment, ItemSettings, Slot
from gabarito.grader.course.libraries import importable_modules
from gabarito.grader.course.result import ItemResult, Notice, TaskResult, notice
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.program import Calls, Program, Version
from gabarito.grader.kinds.code import VERDICT_WHEN_STOPPED, CodeQuestion
from gabarito.grader.kinds.explanation import Explanation
from gabarito.grader.kinds.store import ItemStore
from gabarito.grader.kinds.work import Work
from gabarito.templates.markup import number
from gabarito.templates.phrases import say

_RECORDED_ROWS = 10


class _Trial(NamedTuple):
    version: Version
    result: ItemResult
    raised: bool


@dataclass
class ScoredModelQuestion(CodeQuestion):
    kind = "scored_model"
    score_reveals_key = True  # By changing a few predictions at a time, one could read the labels off the metric.
    item: ScoredModel

    @classmethod
    def check_slot(cls, slot: Slot, use: str, assignment: Assignment, store: ItemStore) -> None:
        super().check_slot(slot, use, assignment, store)
        if "pandas" not in importable_modules(*assignment.course_settings.libraries):
            raise InputError(f"'{use}' hands its data out as a table: add pandas to `libraries` in course.toml.")

    @classmethod
    def files(cls, use: str, store: ItemStore) -> dict[str, bytes]:
        item = cast(ScoredModel, store.catalogue.get(use))
        return {item.file_name: item.tables.file}

    @classmethod
    def stress(cls, settings: ItemSettings, store: ItemStore, seeds: int) -> Findings:
        findings = super().stress(settings, store, 1)
        if not findings.problems:
            item = cast(ScoredModel, store.catalogue.get(settings.use))
            findings.gather(_threshold_problems(item, seeds), item)
        findings.seeds = seeds
        return findings

    def given(self) -> dict[str, Any]:
        training, hidden, _ = self.item.tables
        first = training.at(slice(_RECORDED_ROWS))
        return {"columns": list(first.features), "first": first, "rows": [len(training.labels), len(hidden.labels)]}

    @property
    def limits(self) -> Limits:
        return self.limits_of_at_least(self.item.cpu_seconds)

    def statement(self) -> str:
        return (
            f"{self.paper_statement()}\n\n{self._say('handout.training_file')}\n\n```python run\n{self._loading()}\n```"
        )

    def paper_statement(self) -> str:
        return "\n\n".join([self.item.statement(self.language), self._say("handout.model_rules")])

    def solution(self) -> str:
        return self.item.solution(self.language)

    def visible_check(self) -> dict[str, Any]:
        item = self.item
        return {
            "function": self.use,
            "way": "predict",
            "remark": "only_training_rows",
            "limits": msgspec.to_builtins(self.limits),
            "examples": [{"call": f"{self.use}({', '.join(item.parameters)})"}],
            "file": item.file_name,
            "label": item.tables.training.labels.name,
            "predicts": item.predicts,
            "metric": item.metric,
            "metric_name": self._metric_name(),
        }

    def model_cells(self) -> list[str]:
        return [self._loading(), *super().model_cells()]

    def judge_definitions(self, work: Work, program: Program, versions: list[Version]) -> ItemResult:
        trials: list[_Trial] = []
        for version in versions:
            # Training is slow, so a definition is read a second way only if it could not be measured the first.
            if not any(each.version.cell == version.cell and each.result.verdict != "error" for each in trials):
                trials.append(self._try(program, version))
            if trials[-1].result.verdict == "correct":
                break
        version, result, raised = max(trials, key=lambda trial: (trial.result.score, trial.result.task is not None))
        result.answer = program.source_of(version)
        if raised:
            self._describe_error(result, program, version)
        return result

    def explain(self, result: ItemResult, *, show_keys: bool, show_score: bool) -> Explanation:
        explanation = super().explain(result, show_keys=show_keys, show_score=show_score)
        explanation.details = {
            "raised": result.task and result.task.raised,
            "measured": self._measured(result) if show_score else "",
        }
        explanation.advice = "run_check" if result.verdict == "error" else "validate_model"
        return explanation

    def explain_briefly(self, result: ItemResult) -> list[str]:
        raised = result.task and result.task.raised
        # A platform shows these lines together with the score, which tells as much as the metric does.
        return [
            line for line in (self._measured(result), raised and f"{self._say('feedback.raised')} {raised}") if line
        ]

    def _call(self, program: Program, version: Version, training: Rows, features: Any) -> Calls:
        return program.call(version, [(self.item.predicts, *training, features)], self.limits, way="predict")

    def _try(self, program: Program, version: Version) -> _Trial:
        hidden = self.item.tables.hidden.at(self.item.sample_of(self.origin.seed))
        calls = self._call(program, version, self.item.tables.training, hidden.features)
        program.close()  # The call may have saved the hidden rows in a file, for a later call to print.
        if calls.stopped:
            result = self.result(0, VERDICT_WHEN_STOPPED[calls.stopped])
            result.notices = [notice(calls.stopped, self.language, limits=self.limits)]
            return _Trial(version, result, False)
        if isinstance(outcome := calls.outcomes[0], Raised):
            return _Trial(version, self.result(0, "error"), True)
        return _Trial(version, self._scored(outcome.column, hidden.labels), False)

    def _scored(self, column: Column | None, labels: Any) -> ItemResult:
        try:
            value, unusable = self.item.measure(column, labels)
        except NoPredictions as reason:
            result = self.result(0, "error")
            result.notices = [Notice("no_predictions", self._say(f"check.{reason}"))]
            return result
        result = self.result(self.item.share(value))
        result.task = TaskResult(metric=value if math.isfinite(value) else None)
        if unusable:
            text = f"{self._say('check.some_unusable')} {self._say(f'check.not_{self.item.predicts}')}"
            result.notices = [Notice("unusable_predictions", text)]
        return result

    def _describe_error(self, result: ItemResult, program: Program, version: Version) -> None:
        """Calls the function as the visible check does, so that the error can quote only rows of the handout."""
        training = self.item.tables.training
        cut = len(training.labels) * 3 // 4
        calls = self._call(program, version, training.at(slice(cut)), training.at(slice(cut, None)).features)
        errors = [each.message for each in calls.outcomes if isinstance(each, Raised)]
        result.notices += self.obstacles(program, calls, errors)
        if errors:
            result.task = TaskResult(raised=errors[0])
        else:
            result.notices.append(notice("fails_on_hidden_rows", self.language, item=self.use))
        if errors and program.notices(self.language):  # It may need what a statement that we left out had computed.
            result.hold("needs_left_out", self.language)

    def _loading(self) -> str:
        (features, labels, _), item = self.item.parameters, self.item
        reads = f"{features} = pd.read_csv({item.file_name!r}, low_memory=False)"
        return f"import pandas as pd\n\n{reads}\n{labels} = {features}.pop({item.tables.training.labels.name!r})"

    def _metric_name(self) -> str:
        words = self.item.text(self.language).words
        return words.get("metric") or say(f"metrics.{self.item.metric or 'own'}", self.language)

    def _measured(self, result: ItemResult) -> str:
        if not result.task or result.task.metric is None:
            return ""
        return self._say("feedback.measured", value=number(result.task.metric, self.language, 4))

    def _say(self, phrase: str, **values: Any) -> str:
        item = self.item
        values |= {"zero_at": item.zero_at, "full_at": item.full_at, "predicts": item.predicts, "file": item.file_name}
        values |= {"names": item.parameters, "seconds": self.limits.cpu_seconds, "metric": self._metric_name()}
        return say(phrase, self.language, positive=str(item.tables.training.labels.max()), **values)


def _threshold_problems(item: ScoredModel, seeds: int) -> Iterator[str]:
    """The model solution is trained once, and measured on each seed's sample of the hidden rows."""
    training, hidden, _ = item.tables
    predicted = item.model()(*(each.copy() for each in (*training, hidden.features)))
    column = as_column(predicted, item.predicts)
    if column is None or len(column) != len(hidden.labels):
        yield "the model solution does not return one prediction for each row"
        return
    guess = as_column([constant_guess(training.labels, item.predicts)], item.predicts) or []

    def values(predictions: Sequence[Any]) -> Iterator[float]:
        for places in (item.sample_of(seed_number(index)) for index in range(seeds)):
            yield item.measure([predictions[place] for place in places], hidden.labels.iloc[places])[0]

    sign = math.copysign(1, item.full_at - item.zero_at)
    if item.share(worst := min(values(column), key=lambda value: sign * value)) < 1:
        yield f"the model solution reaches only {worst:.4g} for some students: ease full_at = {item.full_at:g}"
    if item.share(best := max(values(guess * len(column)), key=lambda value: sign * value)) > 0:
        yield f"a constant guess reaches {best:.4g} and earns credit: tighten zero_at = {item.zero_at:g}"
