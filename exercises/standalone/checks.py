"""The visible checks: can each typed answer be read, and does each function pass its examples?"""

import json
from collections.abc import Callable
from typing import Any

from gabarito.exercises.standalone.answers import Unreadable, parse, read_fields
from gabarito.exercises.standalone.values import brief, close, plain

Lines = list[tuple[bool, str]]  # whether all is well, and what to tell the student


def check_fields(typed: dict[str, str], forms: dict[str, Any], phrases: dict[str, str]) -> Lines:
    lines = []
    for name, form in forms.items():
        try:
            value = parse(typed.get(name, ""), form)
        except Unreadable:
            options = ", ".join(f'"{names[int(phrases["column"])]}"' for names in form.get("options", {}).values())
            wanted = phrases[form["kind"]].format(length=form.get("length"), options=options)
            lines.append((False, phrases["unreadable"].format(name=name, text=typed[name][:60], wanted=wanted)))
            continue
        shown = _as_understood(value, form, phrases)
        lines.append((value is not None, phrases["blank" if value is None else "read"].format(name=name, value=shown)))
    return lines


def _as_understood(value: Any, form: dict[str, Any], phrases: dict[str, str]) -> str:
    if isinstance(value, bool):
        return phrases["true" if value else "false"]
    if isinstance(value, float):
        return f"{value:.7g}".replace(".", phrases["point"])
    if isinstance(value, list | tuple):
        return (" <= " if form["kind"] == "split" else "; ").join(_as_understood(each, form, phrases) for each in value)
    return str(form["options"][value][int(phrases["column"])] if value in form.get("options", ()) else value)


def run_example(function: Callable[..., Any], check: dict[str, Any], example: dict[str, Any]) -> list[Any]:
    """The function's result, and the part of it that is compared."""
    import numpy

    def arguments() -> dict[str, Any]:
        return {name: eval(source, {"np": numpy}) for name, source in example["arguments"].items()}

    result = plain(function(*arguments().values()))
    try:
        return [result, plain(eval(check["probe"], {"np": numpy, "result": result, **arguments()}))]
    except Exception:  # a result of another shape
        return [result, None]


def check_example(
    check: dict[str, Any], example: dict[str, Any], outcome: Any, phrases: dict[str, str]
) -> tuple[bool, str]:
    """Judges what `run_example` returned, or else the text of what it raised."""
    call = f"{check['function']}({', '.join(example['arguments'].values())})"
    if not isinstance(outcome, list) or len(outcome) != 2:
        return False, phrases["raised"].format(call=call, error=outcome)
    if close(outcome[1], example["probed"], check["tolerance"]):
        return True, call
    got = brief(outcome[0])[:500] + (phrases["no_return"] if outcome[0] is None else "")
    return False, phrases["differs"].format(call=call, got=got, expected=brief(example["answer"]))


def report(lines: Lines) -> str:
    return "\n".join(f"{'✓' if well else '✗'} {text}" for well, text in lines)


class NotebookChecks:
    """`gabarito_check` in a running notebook."""

    def __init__(self, data: str, phrases: dict[str, str]) -> None:
        self.data = json.loads(data)
        self.items = self.data.get("items", {})
        self.phrases = phrases
        print(phrases["ready"])

    def __call__(self, id: str) -> None:
        shell = __import__("IPython").get_ipython()
        check = self.items.get(id)
        if check is None:
            print(self.phrases["no_student"])
        elif "forms" in check:
            lines = check_fields(self._typed(id, check["forms"], shell), check["forms"], self.phrases)
            print(report(lines), self.phrases["only_form"], sep="\n")
        else:
            print(
                report(self._try(shell.user_ns.get(check["function"]), check)), self.phrases["only_examples"], sep="\n"
            )

    @staticmethod
    def _typed(id: str, forms: dict[str, Any], shell: Any) -> dict[str, str]:
        # The grader reads the cell's text, not the variables, and so must the check.
        history = shell.history_manager.input_hist_raw[::-1]
        marked = (source for source in history if f"gabarito: answer {id}\n" in source)
        unmarked = (source for source in history if "gabarito: " not in source and forms.keys() & read_fields(source))
        return read_fields(next(marked, None) or next(unmarked, ""))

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
