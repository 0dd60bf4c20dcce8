"""`gabarito_check` in a running notebook."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from gabarito.exercises.standalone.checks import Lines, check_example, check_fields, report, run_example
from gabarito.exercises.standalone.fields import Forms, read_answer, read_fields
from gabarito.exercises.standalone.imports import refused_imports
from gabarito.exercises.standalone.marks import ANSWER_MARK, MARK_WORDS, definition_of, mend_marks, split_at_marks


class NotebookChecks:
    def __init__(self, data: str, phrases: dict[str, str]) -> None:
        self.data = json.loads(data)
        self.items = self.data.get("items", {})
        self.phrases = phrases
        print(phrases["ready"])

    def __call__(self, id: str) -> None:
        lines, remarks = self._check(id)
        # nbgrader's Validate fails a cell that writes to stderr, and passes any other.
        fails_validation = os.environ.get("NBGRADER_VALIDATING") and not all(well for well, _ in lines)
        print(report(lines), *remarks, sep="\n", file=sys.stderr if fails_validation else sys.stdout)

    def _check(self, id: str) -> tuple[Lines, list[str]]:
        shell = __import__("IPython").get_ipython()
        check = self.items.get(id)
        # The grader reads the cell's text, not the variables, and so must the check.
        history = shell.history_manager.input_hist_raw[::-1]
        if check is None:
            return [(False, self.phrases["no_student"])], []
        if "forms" in check:
            return self._read(id, check["forms"], history), [self.phrases["only_form"]]
        if self._is_defined_on_mark(id, check["function"], history):
            return [(False, self.phrases["on_mark"].format(name=check["function"]))], []
        function = shell.user_ns.get(check["function"])
        own = next(filter(None, (self._answer_in(source, id) for source in history)), "")
        others = (source for source in history if "gabarito: begin" not in source)
        refused = refused_imports(function, own, others, shell.user_ns, self.data["importable"])
        lines = self._try(function, check) + [(False, self.phrases["refused"].format(name=m)) for m in refused]
        return lines, [self.phrases[check.get("remark", "only_examples")]]

    def _answer_in(self, source: str, id: str) -> str:
        """The part of a cell that is marked as this question's answer."""
        expected = {other: check.get("forms") or [check.get("function")] for other, check in self.items.items()}
        pieces = split_at_marks(mend_marks(source, expected))
        return "".join(piece for piece in pieces if (mark := ANSWER_MARK.search(piece)) and mark[1] == id)

    def _read(self, id: str, forms: Forms, history: list[str]) -> Lines:
        marked = filter(None, (self._answer_in(source, id) for source in history))
        unmarked = (source for source in history if MARK_WORDS not in source and forms.keys() & read_fields(source))
        reading = read_answer(next(marked, None) or next(unmarked, ""), forms)
        stray = reading.stray[:5] if reading.needs_marker(forms) else []
        lines = check_fields(reading.typed, forms, self.phrases)
        return lines + [(False, self.phrases["stray"].format(text=text[:60])) for text in stray]

    def _is_defined_on_mark(self, id: str, function: str, history: list[str]) -> bool:
        latest = next((source for source in history if self._answer_in(source, id)), "")
        return any(definition_of(function).search(line.partition(MARK_WORDS)[2]) for line in latest.splitlines())

    def _try(self, function: Callable[..., Any] | None, check: dict[str, Any]) -> Lines:
        lines = []
        for example in check["examples"]:
            outcome: Any
            try:
                if function is None:
                    raise NotImplementedError
                outcome = run_example(function, check, example)
            except NotImplementedError:
                return [(False, self.phrases["unwritten"].format(name=check["function"]))]
            except Exception as raised:
                outcome = f"{type(raised).__name__}: {raised}"
            lines.append(check_example(check, example, outcome, self.phrases))
        return lines
